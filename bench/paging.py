"""Plays the paging stories in real time, with the shipped files and the daemons' defaults, and counts the pages.

Usage: /usr/bin/python3 bench/paging.py [--nodes N], after scripts/test.sh. It takes a quarter of an hour, and mostly
waits. RDMAWATCH_BINARY names the binary. The exit status is 1 if a story gives other pages, or a target is missed.
"""

# The lab is not typed throughout.
# mypy: allow-untyped-calls

import argparse
import contextlib
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from lab.paging_stories import STORIES, play_all  # noqa: E402

SECONDS_TO_PAGE = {"lone_dead_port": 240}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=16, help="the nodes on a leaf")
    args = parser.parse_args()
    if args.nodes < 3:
        parser.error("--nodes must be at least 3")

    # A daemon prints its log when it is closed.
    with contextlib.redirect_stdout(sys.stderr):
        played = play_all(speed=1, nodes=args.nodes)
    met = True
    for name, future in played.items():
        if error := future.exception():
            faults = [f"the story broke off: {error!r}"]
            print(name)
        else:
            outcome = future.result()
            faults, seconds = outcome.faults(STORIES[name]), outcome.seconds_to_page
            if seconds and seconds > SECONDS_TO_PAGE.get(name, seconds):
                faults.append(f"the target is {SECONDS_TO_PAGE[name]} s")
            print(f"{name:42}pages: {len(outcome.pages)}" + (f", the first after {seconds:.0f} s" if seconds else ""))
            print("".join(f"    {page}\n" for page in outcome.pages), end="")
        print("".join(f"    MISSED: {fault}\n" for fault in faults), end="")
        met &= not faults
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
