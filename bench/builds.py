"""Compares the binary under test with another build, by the ratios to node_exporter that bench/node.py gives for each.

Usage: /usr/bin/python3 bench/builds.py OTHER_BINARY. The exit status is 1 if a ratio is over a fifth worse.
"""

import os
import subprocess
import sys
from pathlib import Path

TITLE_WIDTH = 46
TOLERANCE = 1.2


def ratios(group: str, environment: dict[str, str]) -> dict[str, float]:
    # Its status says whether its own targets are met, which is not the question here.
    done = subprocess.run([sys.executable, Path(__file__).with_name("node.py"), "--only", group],
                          env=os.environ | environment, stdout=subprocess.PIPE, text=True, check=False)
    rows = [(line[:TITLE_WIDTH].strip(), line[TITLE_WIDTH:].split()) for line in done.stdout.splitlines()
            if not line.startswith(" ")]
    if not rows:
        sys.exit(f"bench/node.py measured nothing for {group}")
    return {title: float(own) / float(peer) for title, (own, peer, *_) in rows}


def main(other: str) -> int:
    worst = 0.0
    print(f"{'ratio to node_exporter':{TITLE_WIDTH}}{'this':>8}{'other':>8}{'this / other':>14}")
    for group in ("latency", "rest"):
        own, others = ratios(group, {}), ratios(group, {"RDMAWATCH_BINARY": other})
        for title, theirs in others.items():
            worst = max(worst, own[title] / theirs)
            print(f"{title:{TITLE_WIDTH}}{own[title]:8.3f}{theirs:8.3f}{own[title] / theirs:14.2f}", flush=True)
    return int(worst > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
