#!/usr/bin/env python3
"""Usage: pages.py [--refresh] PAGE... Runs each page's commands in one shell, and compares their output with it.

In a `console` block, a line that starts with "$ " is a command. An `sql` block is a query on run.db, with its answer in
the comments that end it. `<!-- $ COMMAND -->` runs unseen and must succeed, and `<!-- varies: REGEX -->` adds to the
text that may differ from run to run. With --refresh, output that differs is written into the page.
"""

import dataclasses
import difflib
import os
import pathlib
import re
import shlex
import signal
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[3]
END = "\x1e"
VARYING = [r"0x[0-9a-f]{8,}", r"run-\d{8}-\d{6}-[0-9a-f]{8}", r"cases\.\w{6}", r"build [0-9a-f]{8}", r"(?:pid|thread) \d+",
           r"\b\d+(?:\.\d+)? (?:ms|s|GB/s|MB/s)\b", r"\b\d+\.\d{6}\b"]


@dataclasses.dataclass
class Step:
    command: str
    start: int  # its output is lines[start:end]
    end: int
    prefix: str = ""
    hidden: bool = False


def console_steps(lines, start, end):
    prompts = [number for number in range(start, end) if lines[number].startswith("$ ")]
    return [Step(lines[number][2:], number + 1, after) for number, after in zip(prompts, prompts[1:] + [end])]


def sql_steps(lines, start, end):
    answer = next((number for number in range(start, end) if lines[number].startswith("-- ")), end)
    return [Step("sqlite3 -header -column run.db " + shlex.quote("\n".join(lines[start:answer])), answer, end, "-- ")]


def read_steps(lines):
    steps = []
    for number, line in enumerate(lines):
        if hidden := re.fullmatch(r"<!-- \$ (.*) -->", line):
            steps.append(Step(hidden[1], number, number, hidden=True))
        elif reader := {"```console": console_steps, "```sql": sql_steps}.get(line):
            steps += reader(lines, number + 1, lines.index("```", number))
    return steps


def run_steps(steps):
    """Each step's output, with no trace of this machine."""
    script = ""
    for step in steps:
        script += f"{{ {step.command}\n}} || exit\n" if step.hidden else f"{step.command}\n"
        script += f"(status=$?; printf {END}; exit $status)\n"
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as log:
        scratch = os.path.realpath(scratch)
        with subprocess.Popen(["bash", "-c", script], cwd=ROOT, env=os.environ | {"TMPDIR": scratch}, stdout=log,
                              stderr=log, stdin=subprocess.DEVNULL, start_new_session=True) as shell:
            try:
                shell.wait(timeout=100)
            finally:
                if shell.returncode is None:
                    os.killpg(shell.pid, signal.SIGTERM)
        log.seek(0)
        text = log.read()
    text = text.replace(os.path.realpath(os.environ.get("BUILD", ROOT / "build")), "/opt/p2ptrace/build")
    *outputs, rest = re.sub(r"(pid \d+ on )\S+", r"\1node0", text.replace(scratch, "/tmp")).split(END)
    if len(outputs) < len(steps):
        sys.exit(f"{steps[len(outputs)].command}: failed\n{rest}")
    return outputs


def essence(lines, varying):
    """Where lines break depends on the lengths of what varies."""
    return re.sub("|".join(varying), "*", " ".join(" ".join(lines).split()))


def follow(page, refresh):
    """Returns whether the page is right."""
    text = page.read_text()
    lines = text.splitlines()
    varying = re.findall(r"^<!-- varies: (.*) -->$", text, re.MULTILINE) + VARYING
    steps = read_steps(lines)
    if not steps:
        sys.exit(f"{page} has no commands")
    right = True
    for step, output in reversed(list(zip(steps, run_steps(steps)))):
        shown = lines[step.start:step.end]
        real = [(step.prefix + line).rstrip() for line in output.splitlines()]
        if not step.hidden and essence(shown, varying) != essence(real, varying):
            right = False
            print("\n".join(difflib.unified_diff(shown, real, f"{page}:{step.start}", step.command, lineterm="")))
            lines[step.start:step.end] = real
    if refresh and not right:
        page.write_text("\n".join(lines) + "\n")
    return right


def main(arguments):
    refresh = arguments[:1] == ["--refresh"]
    right = [follow(pathlib.Path(page), refresh) for page in arguments[refresh:]]
    if not refresh and not all(right):
        sys.exit("The output has changed. If that is right, run `make refresh-manual`.")


main(sys.argv[1:])
