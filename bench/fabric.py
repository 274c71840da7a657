"""Times `rdmawatch fabric` against `ibqueryerrors --data` on one simulated subnet, and weighs its daemon.

Usage: /usr/bin/python3 bench/fabric.py TOPOLOGY, after scripts/test.sh. TOPOLOGY is ibnetdiscover's output, and
RDMAWATCH_BINARY names the binary. The exit status is 1 if a target is missed.
"""

# The lab is not typed throughout.
# mypy: allow-untyped-calls

import argparse
import contextlib
import gzip
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from lab import tools  # noqa: E402
from lab.fabric import FabricDaemon  # noqa: E402
from lab.ibsim import Subnet  # noqa: E402
from lab.wait import wait_until  # noqa: E402

SWEEP_SPEEDUP, FIRST_SWEEP_SPEEDUP, MEMORY_MB = 2.5, 1.0, 200


class Served(NamedTuple):
    sweeps: list[float]
    ports: int
    scrape_bytes: int
    peak_mb: float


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


def serve(subnet: Subnet, runs: int, interval: float) -> Served:
    """Scrapes after each sweep, plain and packed. The first sweep is left out, since it is no repeat."""
    config = {"fabric": {"sweep_interval": f"{round(interval * 1000)}ms"}}
    durations: dict[float, float] = {}
    with contextlib.closing(FabricDaemon(subnet, config=config)) as daemon:
        daemon.start()

        def enough() -> bool:
            gzip.decompress(daemon.get("/metrics", {"Accept-Encoding": "gzip"}).body)
            scrape = daemon.get("/metrics").body
            if value(scrape, "unread_ports"):
                sys.exit("a sweep left ports unread, so its time would mean nothing")
            if (sweep := value(scrape, "sweeps_total")) > 1:
                durations[sweep] = value(scrape, "sweep_duration_seconds")
            return len(durations) >= runs

        wait_until(enough, f"{runs} sweeps", timeout=600, pause=interval * 0.75)
        scrape = daemon.get("/metrics").body
        assert daemon.process
        status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    peak_kib = int(re.findall(r"VmHWM:\s*(\d+)", status)[0])
    return Served(list(durations.values()), scrape.count(b"\nrdmawatch_fabric_port_symbol_errors_total{"), len(scrape),
                  peak_kib * 1024 / 1e6)


def spread(times: list[float]) -> str:
    return f"{statistics.median(times):.3f} s ({min(times):.3f} to {max(times):.3f})"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topology", type=Path)
    parser.add_argument("--runs", type=int, default=5, help="measurements of each kind; the median counts")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")

    stock, first = [], []
    # The daemon prints its log when it is closed.
    with contextlib.closing(Subnet(args.topology)) as subnet, contextlib.redirect_stdout(sys.stderr):
        subnet.start_manager()
        # In turns, so that a change in the machine's load falls on both. ibqueryerrors exits with 1 if it saw errors.
        for _ in range(args.runs):
            stock.append(seconds(subnet, tools.installed("ibqueryerrors"), "--data", statuses=(0, 1)))
            first.append(seconds(subnet, tools.binary(), "fabric", "counters", "--json"))
        served = serve(subnet, args.runs, interval=max(0.2, 2 * statistics.median(stock)))

    print(f"{served.ports} linked ports; a scrape has {served.scrape_bytes / 1e6:.1f} MB; medians of {args.runs}")
    print(f"{'ibqueryerrors --data':24}{spread(stock)}")
    met = []
    for title, times, target in [("repeat sweep", served.sweeps, SWEEP_SPEEDUP),
                                 ("discovery and a sweep", first, FIRST_SWEEP_SPEEDUP)]:
        ratio = statistics.median(stock) / statistics.median(times)
        met.append(ratio >= target)
        print(f"{title:24}{spread(times)}, {ratio:.2f} times as fast; target {target}: {verdict(met[-1])}")
    met.append(served.peak_mb < MEMORY_MB)
    print(f"{'daemon, while scraped':24}{served.peak_mb:.0f} MB at its peak; target {MEMORY_MB}: {verdict(met[-1])}")
    return 0 if all(met) else 1


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


if __name__ == "__main__":
    sys.exit(main())
