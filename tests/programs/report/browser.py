#!/usr/bin/env python3
"""Opens a local page in headless Chromium, and prints the value of each JavaScript expression.

It fails if the page logs anything or asks for anything but itself. Chromium is driven through a pipe.
"""

import argparse
import base64
import json
import os
import pathlib
import subprocess
import sys
import tempfile

FLAGS = """--headless --no-sandbox --no-zygote --disable-gpu --disable-dev-shm-usage --no-first-run --hide-scrollbars
    --disable-background-networking --disable-component-update --disable-sync --disable-extensions --no-pings
    --disable-breakpad --no-proxy-server --remote-debugging-pipe""".split() + ["--host-resolver-rules=MAP * ~NOTFOUND"]
HELPERS = """
    var all = selector => [...document.querySelectorAll(selector)];
    var texts = selector => all(selector).map(element => element.textContent.trim());
"""


class Browser:
    def __init__(self, profile):
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *FLAGS,
             f"--user-data-dir={profile}", "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, env=os.environ | {"HOME": profile})
        self.unread = b""
        self.events = []
        self.session = {}
        self.count = 0

    def receive(self):
        while b"\0" not in self.unread:
            self.unread += self.process.stdout.read(1 << 20) or sys.exit("Chromium ended, or is not installed")
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def ask(self, method, **parameters):
        self.count += 1
        request = {"id": self.count, "method": method, "params": parameters} | self.session
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.count:
            pass
        return answer["result"] if "result" in answer else sys.exit(f"{method}: {answer['error']}")

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def await_event(self, method, is_wanted):
        while not (wanted := list(filter(is_wanted, self.seen(method)))):
            self.receive()
        return wanted[0]

    def open(self, url, options):
        self.ask("Target.setDiscoverTargets", discover=True)
        tab = self.await_event("Target.targetCreated", lambda event: event["targetInfo"]["type"] == "page")
        self.session = self.ask("Target.attachToTarget", targetId=tab["targetInfo"]["targetId"], flatten=True)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.ask(f"{domain}.enable")
        self.ask("Emulation.setDeviceMetricsOverride", width=options.width, height=options.height or 800,
                 deviceScaleFactor=1, mobile=False)
        self.ask("Emulation.setEmulatedMedia", media=options.media,
                 features=[{"name": "prefers-color-scheme", "value": options.scheme}])
        self.ask("Page.setLifecycleEventsEnabled", enabled=True)
        loader = self.ask("Page.navigate", url=url)["loaderId"]
        self.await_event("Page.lifecycleEvent", lambda event: (event["name"], event["loaderId"]) == ("load", loader))
        self.evaluate(HELPERS)

    def evaluate(self, expression):
        answer = self.ask("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in answer:
            sys.exit(f"{expression}: {answer['result'].get('description')}")
        return answer["result"].get("value")

    def press(self, key):
        for kind in ("keyDown", "keyUp"):
            self.ask("Input.dispatchKeyEvent", type=kind, key=key, text="\r" * (key == "Enter"),
                     windowsVirtualKeyCode={"Tab": 9, "Enter": 13}[key])

    def screenshot(self, options):
        height = options.height or self.evaluate("document.documentElement.scrollHeight")
        clip = {"x": 0, "y": 0, "width": options.width, "height": height, "scale": 1}
        return base64.b64decode(self.ask("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"])

    def complaints(self, url):
        requests = [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")]
        return ([f"it asked for {other}" for other in requests if other != url and not other.startswith("data:")]
                + [event["entry"]["text"] for event in self.seen("Log.entryAdded")]
                + self.seen("Runtime.consoleAPICalled") + self.seen("Runtime.exceptionThrown"))

    def close(self):
        self.process.stdin.close()
        self.process.wait()


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=pathlib.Path)
    parser.add_argument("expressions", nargs="*", help="or Tab or Enter, to press that key")
    parser.add_argument("--width", type=int, default=1200)
    parser.add_argument("--height", type=int, help="of the screenshot; by default, that of the page")
    parser.add_argument("--scheme", choices=["light", "dark"], default="light")
    parser.add_argument("--media", choices=["screen", "print"], default="screen")
    parser.add_argument("--screenshot", type=pathlib.Path)
    return parser.parse_intermixed_args()


def visit(browser, options):
    url = options.page.resolve(strict=True).as_uri()
    browser.open(url, options)
    for expression in options.expressions:
        if expression in ("Tab", "Enter"):
            browser.press(expression)
        else:
            value = browser.evaluate(expression)
            print(value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False))
    if options.screenshot:
        options.screenshot.write_bytes(browser.screenshot(options))
    return browser.complaints(url)


def main():
    options = parse_options()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(profile)
        try:
            complaints = visit(browser, options)
        finally:
            browser.close()
    sys.exit("\n".join(map(str, complaints)) or 0)


main()
