"""Headless Chromium, driven through the DevTools protocol on a pair of pipes."""

import base64
import contextlib
import json
import os
import select
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 30
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--no-first-run",
    "--disable-dev-shm-usage",
    # The sandbox cannot start as root or in a container, and only weft's pages are opened.
    "--no-sandbox",
    # Nothing but loopback is ever reached.
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# The protocol is on descriptors 3 and 4.
MOVE_PIPES = 'exec "$@" 3<&0 4>&1 </dev/null >&2'

Json = Any


class BrowserError(Exception):
    pass


class Browser:
    """One tab. `problems` collects console errors and exceptions, and `requests` each URL."""

    def __init__(self, home: Path) -> None:
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        if not program:
            raise BrowserError("chromium is not on PATH; `scripts/install-packages test` adds it")
        flags = [*FLAGS, f"--user-data-dir={home / 'profile'}"]
        self.log = home / "chromium.txt"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                ["sh", "-c", MOVE_PIPES, "sh", program, *flags, "about:blank"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
                env={**os.environ, "HOME": str(home)},
            )
        self.problems: list[str] = []
        self.requests: list[str] = []
        self.unread = bytearray()
        self.calls = self.loads = 0
        self.session: dict[str, str] = {}

    def __enter__(self) -> "Browser":
        try:
            self.start_tab()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        """It ends with all of its processes when its pipe is closed."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.communicate(timeout=20)
        self.process.kill()
        self.process.wait()

    def start_tab(self) -> None:
        self.session = {}
        tab = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=tab, flatten=True)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.set_screen()

    @contextlib.contextmanager
    def new_tab(self) -> Iterator[None]:
        first = self.session
        self.start_tab()
        try:
            yield
        finally:
            self.call("Page.close")
            self.session = first

    def receive(self) -> Json:
        assert self.process.stdout
        while (end := self.unread.find(b"\0")) < 0:
            ready = select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0]
            if not ready or not (more := self.process.stdout.read(1 << 20)):
                raise BrowserError(f"Chromium does not answer:\n{self.log.read_text()[-2000:]}")
            self.unread += more
        message = json.loads(self.unread[:end])
        del self.unread[: end + 1]
        self.note_event(message.get("method"), message.get("params"))
        return message

    def note_event(self, name: str | None, event: Json) -> None:
        if name == "Page.loadEventFired":
            self.loads += 1
        elif name == "Network.requestWillBeSent":
            self.requests.append(event["request"]["url"])
        elif name == "Log.entryAdded" and event["entry"]["level"] in ("warning", "error"):
            self.problems.append(f"{event['entry']['text']} {event['entry'].get('url', '')}")
        elif name in (
            "Runtime.exceptionThrown",
            "Runtime.consoleAPICalled",
            "Page.javascriptDialogOpening",
        ):
            self.problems.append(json.dumps(event))

    def call(self, method: str, **parameters: Json) -> Json:
        assert self.process.stdin
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.calls:
            pass
        if "error" in reply:
            raise BrowserError(f"{method}: {reply['error']}")
        return reply["result"]

    def set_screen(self, width: int = 1280, height: int = 900, dark: bool = False) -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.call("Emulation.setEmulatedMedia", features=[scheme])

    def open(self, url: str) -> None:
        """Loads the page afresh, even if only its fragment differs from the last one's."""
        for step in "about:blank", url:
            before = self.loads
            if failure := self.call("Page.navigate", url=step).get("errorText"):
                raise BrowserError(f"{step}: {failure}")
            while self.loads == before:
                self.receive()

    def evaluate(self, script: str) -> Json:
        reply = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        if "exceptionDetails" in reply:
            raise BrowserError(f"{script}: {reply['exceptionDetails']}")
        return reply["result"].get("value")

    def wait_for(self, script: str) -> Json:
        """The first true value of the script, which may fail while a page is loading."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with contextlib.suppress(BrowserError):
                if (value := self.evaluate(script)) or value == {}:  # an element
                    return value
            time.sleep(0.01)
        raise BrowserError(f"still false: {script}\n{self.problems}\n{self.text('body')}")

    def text(self, selector: str) -> str:
        """What the reader sees in the first element that matches."""
        return str(self.evaluate(f"{query(selector)}?.innerText ?? ''"))

    def wait_for_text(self, selector: str, text: str) -> None:
        self.wait_for(f"{shown(selector, text)} != null")

    def await_paint(self) -> None:
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def mouse(self, kind: str, x: float, y: float) -> None:
        """`kind` is Moved, Pressed or Released."""
        button = {} if kind == "Moved" else {"button": "left", "clickCount": 1}
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **button)

    def box(self, selector: str, text: str = "") -> dict[str, float]:
        """Scrolls to the element, and returns its x, y, width and height in the window."""
        element = shown(selector, text)
        self.wait_for(f"{element}.scrollIntoView({{block: 'center'}}) ?? true")
        return dict(self.evaluate(f"{element}.getBoundingClientRect().toJSON()"))

    def click(self, selector: str, text: str = "") -> None:
        box = self.box(selector, text)
        for kind in "Pressed", "Released":
            self.mouse(kind, box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def press(self, *keys: str) -> None:
        """Each is a character, or a name such as Tab or ArrowLeft."""
        for key in keys:
            text = key if len(key) == 1 else "\r" if key == "Enter" else ""
            code = {"Tab": 9, "Enter": 13, "ArrowDown": 40}.get(key, 0)
            for kind in "keyDown", "keyUp":
                self.call(
                    "Input.dispatchKeyEvent",
                    type=kind,
                    key=key,
                    text=text,
                    windowsVirtualKeyCode=code,
                )

    def screenshot(self, path: Path) -> None:
        self.await_paint()
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))


def query(selector: str) -> str:
    return f"document.querySelector({json.dumps(selector)})"


def shown(selector: str, text: str) -> str:
    """A script for the first visible element that matches and holds the text."""
    return (
        f"Array.from(document.querySelectorAll({json.dumps(selector)}))"
        f".find(each => each.checkVisibility() && each.innerText.includes({json.dumps(text)}))"
    )
