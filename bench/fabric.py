"""Measures `rdmawatch fabric` on one simulated subnet: sweeps, a link drop, NVIDIA's registers and the report.

Usage: /usr/bin/python3 bench/fabric.py TOPOLOGY [--against BINARY] [--only GROUP], after scripts/test.sh. TOPOLOGY is
ibnetdiscover's output, and RDMAWATCH_BINARY names the binary. The exit status is 1 if a target is missed.
"""

import argparse
import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from fabric_rows import link_drop, registers, report, sweeps  # noqa: E402
from fabric_rows.common import Row  # noqa: E402
from lab.ibsim import Manager, Subnet  # noqa: E402

GROUPS = "sweeps", "link_drop", "registers", "report"


def measure(group: str, manager: Manager, args: argparse.Namespace) -> Iterator[Row]:
    if group == "sweeps":
        return sweeps.measure(manager.subnet, args.runs, args.against)
    if group == "link_drop":
        return link_drop.measure(manager.subnet, manager)
    if group == "report":
        return report.measure(manager.subnet, args.runs)
    return registers.measure(manager.subnet, args.runs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topology", type=Path)
    parser.add_argument("--runs", type=int, default=5, help="how often to time a sweep or to scrape; the median counts")
    parser.add_argument("--against", type=Path, help="an earlier release, whose repeat sweep must be no faster")
    parser.add_argument("--only", choices=GROUPS, help="one group of rows")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")

    table, met = sys.stdout, True
    # The daemon prints its log when it is closed.
    with contextlib.closing(Subnet(args.topology)) as subnet, contextlib.redirect_stdout(sys.stderr):
        manager = subnet.start_manager()
        for group in [args.only] if args.only else GROUPS:
            for row in measure(group, manager, args):
                print(row, file=table, flush=True)
                met &= row.met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
