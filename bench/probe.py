"""Puts `rdmawatch probe` beside `ib_send_lat` and `ib_write_bw`, over soft-RoCE in one VM.

Usage: /usr/bin/python3 bench/probe.py, after scripts/test.sh. RDMAWATCH_BINARY names the binary. The VM is emulated, so
only the ratios mean anything.
"""

# The lab is not typed throughout.
# mypy: allow-untyped-calls

import argparse
import contextlib
import functools
import math
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from lab import kernel, probe  # noqa: E402
from lab.host import Host  # noqa: E402
from lab.soft_roce import SoftRoce  # noqa: E402
from lab.vm import Guest  # noqa: E402

ROUND_TRIPS, PROBE_BYTES = 500, 16
SECONDS, MESSAGES, MESSAGE_BYTES = 3, 600, 65536


def perftest_figure(rig: SoftRoce, column: int, size: int, tool: str, *options: object) -> float:
    # When a busy host spoils perftest's calibration of its clock, it prints inf or 0.
    for _ in range(5):
        report: str = rig.perftest(tool, "-s", size, *options)
        for row in map(str.split, report.splitlines()):
            if row[:1] == [str(size)] and 0 < float(row[column]) < math.inf:
                return float(row[column])
    sys.exit(f"{tool} printed no result:\n{report}")


def stock_round_trip(rig: SoftRoce, transport: str) -> float:
    # Its t_typical is the median of half a round trip.
    return 2 * perftest_figure(rig, 4, PROBE_BYTES, "ib_send_lat", "-c", transport.upper(), "-n", ROUND_TRIPS)


def own_round_trip(rig: SoftRoce, transport: str) -> float:
    (result,) = probe.measure(rig.guest, "latency", "--transport", transport, "--count", ROUND_TRIPS)["transports"]
    return float(result["p50"]) * 1e6


def stock_bandwidth(rig: SoftRoce, queue_pairs: int) -> float:
    mebibytes = perftest_figure(rig, 3, MESSAGE_BYTES, "ib_write_bw", "-q", queue_pairs, "-n", MESSAGES // queue_pairs)
    return mebibytes * 2**20 * 8 / 1e6


def own_bandwidth(rig: SoftRoce, queue_pairs: int) -> float:
    report = probe.measure(rig.guest, "bandwidth", "--queue-pairs", queue_pairs, "--size", MESSAGE_BYTES,
                           "--duration", f"{SECONDS}s")
    return float(report["bits_per_second"]) / 1e6


def compare(title: str, own: Callable[[], float], stock: Callable[[], float], runs: int) -> None:
    # In turns, so that a change in the machine's load falls on both.
    ours, theirs = zip(*((own(), stock()) for _ in range(runs)))
    ratios = [a / b for a, b in zip(ours, theirs)]
    print(f"{title:32}{statistics.median(ours):10.0f}{statistics.median(theirs):10.0f}"
          f"{statistics.median(ratios):8.2f} ({min(ratios):.2f} to {max(ratios):.2f})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="measurements of each kind; the median counts")
    parser.add_argument("--kernel", choices=kernel.SERIES, default="6.12")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")

    with contextlib.closing(Host()) as host:
        # Both ends of ib_send_lat spin, and on one core would measure the scheduler.
        rig = SoftRoce(Guest(host, args.kernel, cores=2))
        print(f"{f'medians of {args.runs}':32}{'probe':>10}{'perftest':>10}{'ratio':>8}")
        for transport in ("rc", "ud"):
            compare(f"{transport.upper()} round trip, µs", functools.partial(own_round_trip, rig, transport),
                    functools.partial(stock_round_trip, rig, transport), args.runs)
        for count in (1, 4):
            compare(f"Mb/s, queue pairs: {count}", functools.partial(own_bandwidth, rig, count),
                    functools.partial(stock_bandwidth, rig, count), args.runs)


if __name__ == "__main__":
    main()
