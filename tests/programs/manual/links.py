#!/usr/bin/env python3
"""Usage: links.py PAGE... Prints each relative link whose file or heading does not exist, and fails if there is one."""

import pathlib
import re
import sys


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if "://" not in link and not (target.exists() and (not anchor or anchor in anchors(target))):
            yield f"{page}: {link}"


broken = [link for page in sys.argv[1:] for link in broken_links(pathlib.Path(page))]
sys.exit("\n".join(broken) or None)
