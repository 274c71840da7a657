"""Headless Chromium, driven over its DevTools pipe."""

import base64
import itertools
import json
import os
import socket
from pathlib import Path

from lab import tools
from lab.wait import wait_until

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe"]
# The lowest contrast ratio of any text, as WCAG defines it, and the brightness of the background.
COLOURS = """(() => {
  const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(c => ((c / 255 + .055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [.2126, .7152, .0722][i], 0) + .05;
  const back = light(getComputedStyle(document.body).backgroundColor);
  const texts = [...document.querySelectorAll('body *')].map(e => light(getComputedStyle(e).color));
  return [Math.min(...texts.map(text => Math.max(text / back, back / text))), back];
})()"""
CUT_OFF = """[...document.querySelectorAll('table, article, section')]
  .filter(e => e.scrollWidth > e.clientWidth + 4).map(e => e.innerText.slice(0, 40))"""


class Browser:
    def __init__(self, host):
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(120)
        self._numbers, self._received, self._events, self._session = itertools.count(1), b"", [], {}
        # Chromium does not start as root with its sandbox on.
        flags = [*FLAGS, f"--user-data-dir={host.scratch()}"] + ["--no-sandbox"] * (os.geteuid() == 0)
        with theirs:
            # It reads commands from descriptor 3 and answers on 4.
            self.process = host.start(["bash", "-c", f'exec "$@" 3<&{theirs.fileno()} 4<&3', "bash",
                                       tools.installed("chromium"), *flags], pass_fds=[theirs.fileno()])
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(f"{domain}.enable")

    def _receive(self):
        while b"\0" not in self._received:
            more = self._socket.recv(1 << 16)
            assert more, self.process.output()
            self._received += more
        message, self._received = self._received.split(b"\0", 1)
        self._events.append(json.loads(message))
        return self._events[-1]

    def call(self, method, **parameters):
        request = {"id": next(self._numbers), "method": method, "params": parameters, **self._session}
        self._socket.sendall(json.dumps(request).encode() + b"\0")
        while (reply := self._receive()).get("id") != request["id"]:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def events(self, method):
        return [event["params"] for event in self._events if event.get("method") == method]

    def open(self, target, scheme="light", width=1200, scripts=True, zone="UTC"):
        """`target` is a daemon or a file."""
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.call("Emulation.setTimezoneOverride", timezoneId=zone)
        url = target.as_uri() if isinstance(target, Path) else f"http://127.0.0.1:{target.port}/"
        # The page before would otherwise go on refreshing itself.
        self.go_to("about:blank")
        self.go_to(url)
        return url

    def go_to(self, url):
        self._events.clear()
        self.call("Page.navigate", url=url)
        while not self.events("Page.loadEventFired"):
            self._receive()

    def go_back(self):
        history = self.call("Page.getNavigationHistory")
        self.call("Page.navigateToHistoryEntry", entryId=history["entries"][history["currentIndex"] - 1]["id"])

    def texts(self, selector):
        """What a reader sees of each element."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".map(e => (e.innerText ?? e.textContent).replace(/\\s+/g, ' ').trim())")

    def text(self, selector="body"):
        return " ".join(self.texts(selector))

    def wait_for(self, selector, words):
        wait_until(lambda: words in self.text(selector), f"{selector} to say {words!r}", timeout=60, pause=0.2)

    def search(self, words):
        self.evaluate("(search => { search.focus(); search.select(); return 0; })(document.querySelector('input'))")
        self.call("Input.insertText", text=words)
        return self.texts("#found tbody tr")

    def assert_legible(self, name, scheme, width):
        """It also saves a picture in the folder RDMAWATCH_SCREENSHOTS."""
        if folder := os.environ.get("RDMAWATCH_SCREENSHOTS"):
            picture = self.call("Page.captureScreenshot", captureBeyondViewport=True)["data"]
            Path(folder, f"{name}-{scheme}-{width}.png").write_bytes(base64.b64decode(picture))
        assert self.evaluate("document.documentElement.scrollWidth") <= width
        assert self.evaluate(CUT_OFF) == []
        contrast, background = self.evaluate(COLOURS)
        assert contrast >= 4.5 and (background > 0.5) == (scheme == "light")
        requests = {event["request"]["url"] for event in self.events("Network.requestWillBeSent")}
        assert {url for url in requests if not url.startswith("data:")} == {self.evaluate("location.href")}
        # What the page's own policy blocks is logged instead of requested.
        assert self.events("Log.entryAdded") + self.events("Runtime.exceptionThrown") == []

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"]["value"]

    def close(self):
        # At the end of its pipe it shuts down together with its child processes.
        self._socket.close()
        self.process.wait()
