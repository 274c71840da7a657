"""Runs `rdmawatch serve` at 50 ms intervals under device churn, reloads and scrapes, and watches for a leak.

Usage: /usr/bin/python3 bench/soak.py [--minutes 20], after scripts/test.sh. RDMAWATCH_BINARY names the binary, which
should have no sanitizer. The exit status is 1 unless memory, descriptors and threads stay flat after the warm-up.
"""

# The lab is not typed throughout.
# mypy: allow-untyped-calls

import argparse
import contextlib
import itertools
import random
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from lab import driver_calls, usage  # noqa: E402
from lab.daemon import Daemon  # noqa: E402
from lab.gpu_node import GpuNode  # noqa: E402
from lab.host import Host  # noqa: E402
from lab.sysfs import Sysfs  # noqa: E402

STEP_SECONDS, SAMPLES, SAMPLES_A_LINE = 0.25, 200, 5
PAGES = ("/", "/api/v1/status", "/api/v1/counters", "/api/v1/check", "/api/v1/diagnose", "/api/v1/events",
         "/api/v1/history", "/api/v1/baselines/diff", "/nothing")


class Usage(NamedTuple):
    memory_mb: float
    descriptors: float
    threads: float


# What may come without a leak: the heap fragments, a read is under way, a busy host earns a worker.
ALLOWED_GROWTH = Usage(memory_mb=1, descriptors=2, threads=1)


class Workload:
    """Four cards that stay, and four slots whose cards come, go, change names and lose their links."""

    def __init__(self, host: Host, seed: int) -> None:
        self._random, self._sysfs = random.Random(seed), Sysfs(host.scratch())
        self._node = GpuNode(self._sysfs, ports=4)
        self._slots = [self._sysfs.add_function() for _ in range(4)]
        self._names: dict[int, str] = {}
        self._serials = itertools.count()
        self._intervals = dict.fromkeys(driver_calls.default_intervals(host), "50ms")
        self.daemon = Daemon(host, "--sysfs-root", self._sysfs.root, config=self._config())
        self.done: Counter[str] = Counter()

    def step(self) -> None:
        self._node.carry_traffic()
        for action, chance in [(self.scrape, 1), (self.page, 0.5), (self.churn, 0.5), (self.reload, 0.1),
                               (self.baseline, 0.02)]:
            if self._random.random() < chance:
                action()
                self.done[action.__name__] += 1

    def expect_fresh_readings(self) -> None:
        """A daemon that had stopped polling would be flat too."""
        self.daemon.wait_for_value("port_transmit_packets_total", self._node.packets, device="mlx5_3")

    def scrape(self) -> None:
        assert self.daemon.get("/metrics", self._random.choice([{}, {"Accept-Encoding": "gzip"}])).status == 200

    def page(self) -> None:
        path = self._random.choice(PAGES)
        response = self.daemon.get(path)
        assert response.status == (404 if path == "/nothing" else 200), f"{path}: {response}"

    def churn(self) -> None:
        # No name comes twice, so that whatever is kept by name shows as growth.
        slot, fresh = self._random.randrange(len(self._slots)), f"guest{next(self._serials)}"
        name, change = self._names.get(slot), self._random.choice(["remove", "rename", "link", "errors"])
        if name is None:
            self._sysfs.add_device(fresh, self._random.choice(["InfiniBand", "Ethernet"]), function=self._slots[slot])
            self._names[slot] = fresh
        elif change == "remove":
            self._sysfs.remove_device(self._names.pop(slot))
        elif change == "rename":
            self._sysfs.rename_device(name, fresh)
            self._names[slot] = fresh
        elif change == "link":
            self._sysfs.device(name).port().set_up(self._random.random() < 0.5)
        else:
            self._sysfs.device(name).port().add("counters/symbol_error", 500)

    def reload(self) -> None:
        self.daemon.reload("intervals: [broken" if self._random.random() < 0.2 else self._config())

    def baseline(self) -> None:
        self.daemon.ask("baseline", "save", f"soak{self._random.randrange(3)}", "--replace", "--use")

    def _config(self) -> dict[str, object]:
        return {"intervals": self._intervals, "compat": self._random.choice([[], ["node_exporter"]]),
                "rules": {rule: {"for": "0s", "clear_after": "0s"} for rule in ("RdmaPortDown", "RdmaDeviceMissing")}}


def soak(workload: Workload, seconds: float) -> list[Usage]:
    pid, started, samples = workload.daemon.start().process.pid, time.monotonic(), []
    print(f"{'seconds':>8}{'memory, MB':>12}{'descriptors':>13}{'threads':>9}")
    for number in range(1, SAMPLES + 1):
        while time.monotonic() < started + seconds * number / SAMPLES:
            workload.step()
            time.sleep(STEP_SECONDS)
        workload.expect_fresh_readings()
        samples.append(now := Usage(usage.resident_mb(pid), usage.descriptors(pid), usage.threads(pid)))
        if number % SAMPLES_A_LINE == 0:
            print(f"{time.monotonic() - started:8.0f}{now.memory_mb:12.2f}{now.descriptors:13}{now.threads:9}",
                  flush=True)
    workload.daemon.stop()
    return samples


def is_flat(samples: list[Usage]) -> bool:
    """The first quarter is the warm-up; the last is compared with the second."""
    quarter, flat = len(samples) // 4, True
    for name, values, allowed in zip(Usage._fields, zip(*samples), ALLOWED_GROWTH):
        early, late = median(values[quarter:2 * quarter]), median(values[-quarter:])
        flat &= (held := late - early <= allowed)
        print(f"{name}: from {early:.4g} to {late:.4g}; may grow by {allowed}: {'flat' if held else 'GROWS'}")
    return flat


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=1, help="of the order of events")
    args = parser.parse_args()
    if not args.minutes > 0:
        parser.error("--minutes must be above 0")

    with contextlib.closing(Host()) as host:
        workload = Workload(host, args.seed)
        try:
            samples = soak(workload, args.minutes * 60)
        except (AssertionError, OSError):
            print(*workload.daemon.log_lines()[-30:], sep="\n", file=sys.stderr)
            raise
    print(", ".join(f"{count} {action}s" for action, count in workload.done.items()))
    return 0 if is_flat(samples) else 1


if __name__ == "__main__":
    sys.exit(main())
