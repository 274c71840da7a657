"""Weighs the HTML report, and times it in headless Chromium."""

# The lab is not typed throughout.
# mypy: allow-untyped-calls

import contextlib
import statistics
import sys
import time
from collections.abc import Iterator

from fabric_rows.common import Row
from lab import tools
from lab.browser import Browser
from lab.ibsim import Subnet
from lab.real_ports import RealPorts

MOST_MB, MOST_SECONDS = 3, 2


def measure(subnet: Subnet, runs: int) -> Iterator[Row]:
    ports = RealPorts(subnet)
    ports.phy.spread(seed=1)
    file = subnet.host.scratch() / "report.html"
    subnet.host.run([*subnet.launcher(), tools.binary(), "fabric", "scan", "--phy", "-o", file], check=False,
                    timeout=600)
    megabytes = file.stat().st_size / 1e6
    yield Row("the report, with serials", f"{megabytes:.2f} MB", str(MOST_MB), megabytes < MOST_MB)
    switch = [node for node in ports.nodes.values() if node.is_switch][-1]
    times = []
    with contextlib.closing(Browser(subnet.host)) as browser:
        for _ in range(runs):
            started = time.monotonic()
            browser.open(file)
            if not browser.search(switch.description.strip()):
                sys.exit("the search found nothing")
            times.append(time.monotonic() - started)
    yield Row("opening and searching it", f"{statistics.median(times):.2f} s, at worst {max(times):.2f} s",
              str(MOST_SECONDS), max(times) < MOST_SECONDS)
