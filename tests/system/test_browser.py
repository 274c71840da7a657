"""The status page in headless Chromium, driven over its DevTools pipe."""

import base64
import contextlib
import itertools
import json
import os
import socket
from pathlib import Path

import pytest

from lab import tools
from lab.daemon import Daemon
from lab.host import Host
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
        for domain in ("Page", "Network", "Log"):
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

    def open(self, daemon, scheme="light", width=1200):
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        # The page before would otherwise go on refreshing itself.
        for url in ("about:blank", f"http://127.0.0.1:{daemon.port}/"):
            self._events.clear()
            self.call("Page.navigate", url=url)
            while not self.events("Page.loadEventFired"):
                self._receive()
        return url

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"]["value"]

    def close(self):
        # At the end of its pipe it shuts down together with its child processes.
        self._socket.close()
        self.process.wait()


@pytest.fixture(scope="module")
def browser():
    with contextlib.closing(Host()) as host, contextlib.closing(Browser(host)) as opened:
        yield opened


@pytest.fixture(scope="module")
def demo():
    with contextlib.closing(Host()) as host, contextlib.closing(Daemon(host, "--demo")) as daemon:
        yield daemon.start()


@pytest.mark.parametrize("scheme, width", [("light", 1200), ("dark", 1200), ("light", 390)])
def test_it_renders_legibly_from_one_request(demo, browser, scheme, width):
    url = browser.open(demo, scheme, width)
    if folder := os.environ.get("RDMAWATCH_SCREENSHOTS"):
        picture = browser.call("Page.captureScreenshot", captureBeyondViewport=True)["data"]
        Path(folder, f"status-{scheme}-{width}.png").write_bytes(base64.b64decode(picture))

    assert browser.evaluate("document.body.innerText").startswith("simulated-node: warning")
    assert browser.evaluate("[...document.querySelectorAll('svg')].filter(e => e.getBBox().height > 0).length") == 8
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    contrast, background = browser.evaluate(COLOURS)
    assert contrast >= 4.5 and (background > 0.5) == (scheme == "light")
    requests = {event["request"]["url"] for event in browser.events("Network.requestWillBeSent")}
    assert requests - {f"{url}favicon.ico"} == {url}
    # What the page's own policy blocks is logged instead of requested.
    assert [event for event in browser.events("Log.entryAdded") if "favicon" not in str(event)] == []


def test_markup_in_a_device_name_is_shown_as_text(sysfs, serve, browser):
    name = "<img src=x><b id=\"made\">&amp;'"
    port = sysfs.add_device(name).port()
    daemon = serve({"rules": {"RdmaPortDown": {"for": "0s"}}})
    port.set_up(False)
    wait_until(lambda: daemon.scrape().alerts("RdmaPortDown"), "the alert")
    browser.open(daemon)
    assert f"RdmaPortDown on {name}/1" in browser.evaluate("document.body.innerText")
    assert browser.evaluate("document.querySelectorAll('img, #made').length") == 0
