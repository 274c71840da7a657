"""What the groups share: a row of the table, and a daemon to measure."""

# The lab is not typed throughout.
# mypy: allow-untyped-calls

import contextlib
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from lab import tools
from lab.fabric import FabricDaemon
from lab.ibsim import Subnet


class Row(NamedTuple):
    title: str
    text: str
    target: str = ""
    met: bool = True

    def __str__(self) -> str:
        verdict = f"; target {self.target}: {'met' if self.met else 'MISSED'}" if self.target else ""
        return f"{self.title:26}{self.text}{verdict}"


def run(subnet: Subnet, *command: object, statuses: tuple[int, ...] = (0,), feed: bytes = b"",
        output: int = subprocess.PIPE) -> bytes:
    done = subprocess.run([*subnet.launcher(), *map(str, command)], input=feed, stdout=output, stderr=subprocess.PIPE,
                          timeout=600)
    if done.returncode not in statuses:
        sys.exit(f"{command[0]} exited with status {done.returncode}: {done.stderr[-2000:].decode(errors='replace')}")
    return done.stdout


def value(scrape: bytes, metric: str) -> float:
    match = re.search(rb"\nrdmawatch_fabric_%s (\S+)" % metric.encode(), scrape)
    if match is None:
        sys.exit(f"the daemon does not export rdmawatch_fabric_{metric}")
    return float(match[1])


def config(interval: float, **fabric: object) -> dict[str, object]:
    return {"fabric": fabric | {"sweep_interval": f"{round(interval * 1000)}ms"}}


@contextlib.contextmanager
def serving(subnet: Subnet, interval: float, binary: Path | None = None) -> Iterator[FabricDaemon]:
    with contextlib.closing(FabricDaemon(subnet, config=config(interval))) as daemon:
        with mock.patch.dict(os.environ, RDMAWATCH_BINARY=str(binary or tools.binary())):
            daemon.start()
        yield daemon


def start_scrape(daemon: FabricDaemon, packed: bool) -> subprocess.Popen[bytes]:
    """In a process of its own, so that this one is free meanwhile."""
    return subprocess.Popen([tools.installed("curl"), "-sSf", "-o", "/dev/null", *["--compressed"] * packed,
                             f"http://127.0.0.1:{daemon.port}/metrics"])
