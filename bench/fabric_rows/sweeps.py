"""Times a sweep beside `ibqueryerrors --data`, a bare loop and an earlier release, and weighs the scraped daemon."""

# The lab is not typed throughout.
# mypy: allow-untyped-calls

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from fabric_rows.common import Row, run, serving, start_scrape, value
from lab import tools, usage
from lab.ibsim import Subnet

SWEEP_SPEEDUP, MEMORY_MB, HEALTHY_SECONDS = 2, 250, 0.1
# Two runs of one binary differ by about this much.
NOISE = 1.05


def seconds(subnet: Subnet, *command: object, statuses: tuple[int, ...] = (0,)) -> float:
    started = time.monotonic()
    run(subnet, *command, statuses=statuses, output=subprocess.DEVNULL)
    return time.monotonic() - started


def linked_ports(subnet: Subnet) -> bytes:
    """As the bare loop reads them."""
    links = json.loads(run(subnet, tools.binary(), "fabric", "links", "--json"))["links"]
    return "".join(f"{link[end]['lid']} {link[end]['port']}\n" for link in links for end in "ab").encode()


def repeat_sweep(subnet: Subnet, interval: float, binary: Path | None = None) -> float:
    """The second sweep of a new daemon. Nothing else runs meanwhile, since a scrape would take a core from it."""
    with serving(subnet, interval, binary) as daemon:
        time.sleep(1.5 * interval)
        scrape = daemon.get("/metrics").body
    if value(scrape, "unread_ports") or value(scrape, "sweeps_total") < 2:
        sys.exit("a sweep was late or left ports unread, so its time would mean nothing")
    return value(scrape, "sweep_duration_seconds")


def scraped(subnet: Subnet, runs: int, interval: float) -> Iterator[Row]:
    """Scrapes after each sweep, packed and plain, and asks for /-/healthy all the while."""
    waits = []
    with serving(subnet, interval) as daemon:
        for _ in range(runs):
            time.sleep(interval)
            for packed in True, False:
                scrape = start_scrape(daemon, packed)
                while scrape.poll() is None:
                    started = time.monotonic()
                    assert daemon.get("/-/healthy").status == 200
                    waits.append(time.monotonic() - started)
                    time.sleep(0.005)
                if scrape.returncode != 0:
                    sys.exit("a scrape failed")
        size = len(daemon.get("/metrics").body)
        assert daemon.process
        peak = usage.peak_mb(daemon.process.pid)
    yield Row("daemon, while scraped", f"{peak:.0f} MB at its peak; a scrape has {size / 1e6:.1f} MB", str(MEMORY_MB),
              peak < MEMORY_MB)
    yield Row("/-/healthy meanwhile", f"{max(waits) * 1e3:.0f} ms at worst", f"{HEALTHY_SECONDS * 1e3:.0f}",
              max(waits) <= HEALTHY_SECONDS)


def spread(times: list[float]) -> str:
    return f"{statistics.median(times):.3f} s ({min(times):.3f} to {max(times):.3f})"


def measure(subnet: Subnet, runs: int, against: Path | None) -> Iterator[Row]:
    # The layer's own work would be timed too.
    subnet.layer = None
    ports = linked_ports(subnet)
    stock: list[float] = []
    first, floor, own, earlier = [], [], [], []
    # In turns, so that a change in the machine's load falls on all. ibqueryerrors exits with 1 if it saw errors.
    for _ in range(runs):
        stock.append(seconds(subnet, tools.installed("ibqueryerrors"), "--data", statuses=(0, 1)))
        first.append(seconds(subnet, tools.binary(), "fabric", "counters", "--json"))
        floor.append(float(run(subnet, tools.BUILD / "bare_loop", feed=ports).split()[-1]))
        interval = max(0.5, 2 * stock[0])
        own.append(repeat_sweep(subnet, interval))
        if against:
            earlier.append(repeat_sweep(subnet, interval, against.resolve()))

    def speed(times: list[float]) -> float:
        return statistics.median(stock) / statistics.median(times)

    yield Row("sweeps", f"{len(ports.splitlines())} linked ports; medians of {runs}")
    yield Row("ibqueryerrors --data", spread(stock))
    yield Row("discovery and a sweep", f"{spread(first)}, {speed(first):.2f} times as fast")
    yield Row("repeat sweep", f"{spread(own)}, {speed(own):.2f} times as fast", str(SWEEP_SPEEDUP),
              speed(own) >= SWEEP_SPEEDUP)
    yield Row("a bare pipelined loop", f"{spread(floor)}; a repeat sweep takes {speed(floor) / speed(own):.2f} of it")
    if earlier:
        ratio = speed(earlier) / speed(own)
        yield Row("the earlier release's", f"{spread(earlier)}; this takes {ratio:.2f} of it", f"1, within {NOISE}",
                  ratio <= NOISE)
    yield from scraped(subnet, runs, interval)
