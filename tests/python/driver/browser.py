"""Drives a headless Chromium through its DevTools pipe. It can resolve no host name."""

import contextlib
import json
import shutil
import subprocess

import pytest

OPTIONS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # The sandbox refuses to start as root, and in most containers.
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
LIFETIME_SECONDS = 120


class Tab:
    def __init__(self, process):
        self._process, self._unread, self._session = process, b"", {}
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Log", "Network", "Runtime"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while "id" not in (reply := self._receive()):
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.events_of("Page.loadEventFired"):
            self._receive()

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def events_of(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def _receive(self):
        while b"\0" not in self._unread:
            more = self._process.stdout.read1()
            assert more, "the browser has ended"
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        if "method" in (message := json.loads(text)):
            self.events.append(message)
        return message


@contextlib.contextmanager
def open_tab(profile_folder):
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed. `make test-large` installs it")
    # It reads commands from descriptor 3, and answers on 4.
    wired = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
    browser = ["timeout", str(LIFETIME_SECONDS), "chromium", f"--user-data-dir={profile_folder}"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*wired, *browser, *OPTIONS], **pipes) as process:
        try:
            yield Tab(process)
        finally:
            process.terminate()
