"""A real Prometheus or VictoriaMetrics that scrapes nothing, and is given its past by remote write."""

import struct
import urllib.request

from lab.prometheus import PROMETHEUS, port_of, program
from lab.wait import wait_until

# What Prometheus writes when a series is gone from a scrape.
STALE = struct.pack("<Q", 0x7ff0000000000002)


def _number(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _number(value >> 7)


def _field(number, data):
    return bytes([number << 3 | 2]) + _number(len(data)) + data


def encode(points):
    """Pairs of seconds and a value, oldest first. The value None ends the series until the next."""
    return b"".join(_field(2, b"\x09" + (STALE if value is None else struct.pack("<d", value))
                           + b"\x10" + _number(round(1000 * time))) for time, value in points)


class Receiver:
    """Runs until its host is closed. `folder` may hold blocks."""

    def __init__(self, host, *flags, release=PROMETHEUS, folder=None):
        self._victoria, data = "victoria" in release, folder or host.scratch()
        if self._victoria:
            command = [program(release, "victoria-metrics"), f"-storageDataPath={data}", "-search.latencyOffset=0s",
                       "-httpListenAddr=127.0.0.1:0"]
        else:
            # Blocks this long keep the head open to old samples, and are never compacted.
            command = [program(release, "prometheus"), "--config.file=/dev/null", f"--storage.tsdb.path={data}",
                       "--storage.tsdb.min-block-duration=30d", "--storage.tsdb.max-block-duration=30d",
                       "--web.enable-remote-write-receiver", "--web.listen-address=127.0.0.1:0"]
        self.process = host.start([*command, *flags])
        self.port = port_of(host, self.process)
        self.url = f"http://127.0.0.1:{self.port}"
        wait_until(lambda: self._victoria or "Server is ready" in self.process.output(), "the server", timeout=60)

    def write(self, series, url=None, headers=None, context=None):
        """Pairs of labels and what `encode` gave."""
        message = b"".join(
            _field(1, b"".join(_field(1, _field(1, name.encode()) + _field(2, value.encode()))
                               for name, value in sorted(labels.items())) + samples) for labels, samples in series)
        # Snappy's form of one literal.
        body = _number(len(message)) + b"\xfc" + struct.pack("<I", len(message) - 1) + message
        headers = {"Content-Type": "application/x-protobuf", "Content-Encoding": "snappy", **(headers or {})}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                             urllib.request.HTTPSHandler(context=context))
        opener.open(urllib.request.Request(f"{url or self.url}/api/v1/write", body, headers), timeout=60).close()
        if self._victoria:
            opener.open(f"{self.url}/internal/force_flush", timeout=60).close()
