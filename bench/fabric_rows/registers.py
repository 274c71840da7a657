"""Times a pass over NVIDIA's registers on slow switches, and weighs the daemon that reads them."""

# The lab is not typed throughout.
# mypy: allow-untyped-calls

import collections
import csv
import re
import sys
import time
from collections.abc import Iterator

from fabric_rows.common import Row, config, run, serving, start_scrape
from lab import tools, usage
from lab.ibsim import Subnet
from lab.real_ports import RealPorts
from lab.wait import wait_until

LATENCY, PASS_SECONDS, MEMORY_MB, SERIES = 0.005, 60, 350, 10
SWEEP_SECONDS = 5


def timed_pass(subnet: Subnet, ports: RealPorts) -> tuple[Row, int]:
    """From the first request of NVIDIA's class to the last. Also returns how many ports have a cable."""
    with (ports.delay(LATENCY, switches=True, kind="vendor", one_at_a_time=True),
          ports.delay(LATENCY, switches=True, kind="performance", one_at_a_time=True)):
        started = time.monotonic()
        listing = run(subnet, tools.binary(), "fabric", "cables", "--csv")
        in_all = time.monotonic() - started
    cables = list(csv.DictReader(listing.decode().splitlines()))
    if not cables or any(cable["status"] != "ok" for cable in cables):
        sys.exit("some cables were not read, or not found healthy, so the time would mean nothing")
    times = [request.time for request in ports.requests(kind="vendor")]
    seconds = max(times) - min(times) + LATENCY
    text = (f"{seconds:.1f} s for {len(times)} requests about {len(cables)} cables, with {LATENCY * 1e3:.0f} ms at "
            f"each switch; {in_all:.1f} s with discovery and output")
    return Row("a pass of the registers", text, str(PASS_SECONDS), seconds < PASS_SECONDS), 2 * len(cables)


def series_by_port(scrape: bytes) -> collections.Counter[bytes]:
    return collections.Counter(re.findall(rb'\nrdmawatch_fabric_\w+\{(guid="\w+",port="\d+")', scrape))


def weighed(subnet: Subnet, runs: int, cabled_ports: int) -> Iterator[Row]:
    with serving(subnet, SWEEP_SECONDS) as daemon:
        plain = series_by_port(daemon.get("/metrics").body)
        daemon.reload(config(SWEEP_SECONDS, phy=True))
        wait_until(lambda: daemon.get("/metrics").body.count(b"\nrdmawatch_fabric_port_phy_line_bytes_total{")
                   == cabled_ports, "a pass over all ports", timeout=600, pause=SWEEP_SECONDS)
        for _ in range(runs):
            time.sleep(SWEEP_SECONDS)
            if any(start_scrape(daemon, packed).wait() != 0 for packed in (True, False)):
                sys.exit("a scrape failed")
        scrape = daemon.get("/metrics").body
        assert daemon.process
        peak = usage.peak_mb(daemon.process.pid)
    added = series_by_port(scrape) - plain
    if len(added) != cabled_ports:
        sys.exit(f"{len(added)} ports got more series, but {cabled_ports} have a cable")
    yield Row("daemon, with phy", f"{peak:.0f} MB at its peak; a scrape has {len(scrape) / 1e6:.1f} MB", str(MEMORY_MB),
              peak < MEMORY_MB)
    yield Row("series that phy adds", f"{max(added.values())} for a port at most", str(SERIES),
              max(added.values()) <= SERIES)


def measure(subnet: Subnet, runs: int) -> Iterator[Row]:
    ports = RealPorts(subnet)
    # Below the limits of every chip at HDR.
    ports.phy.spread(seed=1, raw_at_most=4e-8)
    row, cabled_ports = timed_pass(subnet, ports)
    yield row
    yield from weighed(subnet, runs, cabled_ports)
