"""Times `rdmawatch fabric` against `ibqueryerrors --data` on one simulated subnet, and weighs its daemon.

Usage: /usr/bin/python3 bench/fabric.py TOPOLOGY [--against BINARY], after scripts/test.sh. TOPOLOGY is ibnetdiscover's
output, and RDMAWATCH_BINARY names the binary. The exit status is 1 if a target is missed.
"""

# The lab is not typed throughout.
# mypy: allow-untyped-calls

import argparse
import contextlib
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from lab import tools, usage  # noqa: E402
from lab.fabric import FabricDaemon  # noqa: E402
from lab.ibsim import Subnet  # noqa: E402

SWEEP_SPEEDUP, MEMORY_MB, HEALTHY_SECONDS = 2, 250, 0.1
# Two runs of one binary differ by about this much.
NOISE = 1.05


class Scraped(NamedTuple):
    ports: int
    scrape_bytes: int
    peak_mb: float
    slowest_health_check: float


def seconds(subnet: Subnet, *command: object, statuses: tuple[int, ...] = (0,)) -> float:
    started = time.monotonic()
    done = subprocess.run([*subnet.launcher(), *map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                          timeout=600)
    elapsed = time.monotonic() - started
    if done.returncode not in statuses:
        sys.exit(f"{command[0]} exited with status {done.returncode}: {done.stderr[-2000:].decode(errors='replace')}")
    return elapsed


def value(scrape: bytes, metric: str) -> float:
    match = re.search(rb"\nrdmawatch_fabric_%s (\S+)" % metric.encode(), scrape)
    if match is None:
        sys.exit(f"the daemon does not export rdmawatch_fabric_{metric}")
    return float(match[1])


@contextlib.contextmanager
def serving(subnet: Subnet, binary: Path, interval: float) -> Iterator[FabricDaemon]:
    config = {"fabric": {"sweep_interval": f"{round(interval * 1000)}ms"}}
    with contextlib.closing(FabricDaemon(subnet, config=config)) as daemon:
        with mock.patch.dict(os.environ, RDMAWATCH_BINARY=str(binary)):
            daemon.start()
        yield daemon


def repeat_sweep(subnet: Subnet, binary: Path, interval: float) -> float:
    """The second sweep of a new daemon. Nothing else runs meanwhile, since a scrape would take a core from it."""
    with serving(subnet, binary, interval) as daemon:
        time.sleep(1.5 * interval)
        scrape = daemon.get("/metrics").body
    if value(scrape, "unread_ports") or value(scrape, "sweeps_total") < 2:
        sys.exit("a sweep was late or left ports unread, so its time would mean nothing")
    return value(scrape, "sweep_duration_seconds")


def scraped(subnet: Subnet, runs: int, interval: float) -> Scraped:
    """Scrapes after each sweep, packed and plain, and asks for /-/healthy all the while."""
    waits = []
    with serving(subnet, tools.binary(), interval) as daemon:
        for _ in range(runs):
            time.sleep(interval)
            for options in "--compressed", "":
                # In a process of its own, so that this one is free to time the health checks.
                scrape = subprocess.Popen([tools.installed("curl"), "-sSf", "-o", "/dev/null", *options.split(),
                                           f"http://127.0.0.1:{daemon.port}/metrics"])
                while scrape.poll() is None:
                    started = time.monotonic()
                    assert daemon.get("/-/healthy").status == 200
                    waits.append(time.monotonic() - started)
                    time.sleep(0.005)
                if scrape.returncode != 0:
                    sys.exit("a scrape failed")
        body = daemon.get("/metrics").body
        assert daemon.process
        return Scraped(body.count(b"\nrdmawatch_fabric_port_symbol_errors_total{"), len(body),
                       usage.peak_mb(daemon.process.pid), max(waits))


def spread(times: list[float]) -> str:
    return f"{statistics.median(times):.3f} s ({min(times):.3f} to {max(times):.3f})"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topology", type=Path)
    parser.add_argument("--runs", type=int, default=5, help="measurements of each kind; the median counts")
    parser.add_argument("--against", type=Path, help="an earlier release, whose repeat sweep must be no faster")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")

    stock: list[float] = []
    first, own, earlier = [], [], []
    # The daemon prints its log when it is closed.
    with contextlib.closing(Subnet(args.topology)) as subnet, contextlib.redirect_stdout(sys.stderr):
        subnet.start_manager()
        # In turns, so that a change in the machine's load falls on all. ibqueryerrors exits with 1 if it saw errors.
        for _ in range(args.runs):
            stock.append(seconds(subnet, tools.installed("ibqueryerrors"), "--data", statuses=(0, 1)))
            first.append(seconds(subnet, tools.binary(), "fabric", "counters", "--json"))
            interval = max(0.5, 2 * stock[0])
            own.append(repeat_sweep(subnet, tools.binary(), interval))
            if args.against:
                earlier.append(repeat_sweep(subnet, args.against.resolve(), interval))
        daemon = scraped(subnet, args.runs, interval)

    def speed(times: list[float]) -> float:
        return statistics.median(stock) / statistics.median(times)

    met = []

    def row(title: str, text: str, target: str = "", reached: bool = True) -> None:
        met.append(reached)
        print(f"{title:26}{text}" + (f"; target {target}: {'met' if reached else 'MISSED'}" if target else ""))

    print(f"{daemon.ports} linked ports; a scrape has {daemon.scrape_bytes / 1e6:.1f} MB; medians of {args.runs}")
    row("ibqueryerrors --data", spread(stock))
    row("discovery and a sweep", f"{spread(first)}, {speed(first):.2f} times as fast")
    row("repeat sweep", f"{spread(own)}, {speed(own):.2f} times as fast", str(SWEEP_SPEEDUP),
        speed(own) >= SWEEP_SPEEDUP)
    if earlier:
        ratio = speed(earlier) / speed(own)
        row("the earlier release's", f"{spread(earlier)}; this takes {ratio:.2f} of it", f"1, within {NOISE}",
            ratio <= NOISE)
    row("daemon, while scraped", f"{daemon.peak_mb:.0f} MB at its peak", str(MEMORY_MB), daemon.peak_mb < MEMORY_MB)
    row("/-/healthy meanwhile", f"{daemon.slowest_health_check * 1e3:.0f} ms at worst", f"{HEALTHY_SECONDS * 1e3:.0f}",
        daemon.slowest_health_check <= HEALTHY_SECONDS)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
