"""Times the fleet commands on a real Prometheus that holds a week of 1,000 nodes and their fabric.

Usage: /usr/bin/python3 bench/fleet.py [--keep], after scripts/test.sh. It needs Debian's python3-crc32c and time.
RDMAWATCH_BINARY names the binary. The exit status is 1 if a target is missed or an answer is wrong.
"""

# The lab is not typed throughout.
# mypy: allow-untyped-calls

import argparse
import contextlib
import functools
import random
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from fabric_rows.common import Row  # noqa: E402
from lab import tools  # noqa: E402
from lab.remote_write import Receiver  # noqa: E402
from lab.exposition import Exposition  # noqa: E402
from lab.host import Host  # noqa: E402
from lab.usage import CpuMeter  # noqa: E402
from tsdb_blocks import Labels, Shape, write_blocks  # noqa: E402

NODES, ON_A_LEAF, RAILS = 1000, 32, 4
NODE_STEP, FABRIC_STEP = 15, 30
HOUR, DAY = 3600, 86400
BLOCK = 18 * HOUR  # the longest that the default retention gives
NOW = int(time.time()) // 60 * 60
JOBS_END = NOW - 600
# By job: its nodes, of which the eighth loses a link 20 s before the end.
JOBS = {"64": range(64), "640": range(320, 960)}
NEVER_ASKED = re.compile("baseline|module_(?!info)|source_(errors|duration)|pcie_(link|card|slot)|temperature|resources"
                         "|pfc_enabled|ets_|.*cast_packets|(priority|phy)_.*_(bytes|packets)")
ASKED_OF_A_WEEK = re.compile("(build|device|module|neighbor|fabric_(node|link|cable))_info|(fabric_)?(up|port_up|"
                             "port_rate.*|(port|phy)_(link_down|symbol|receive_errors|crc|phy_effective).*)")
BUSY = re.compile(".*(_bytes|_packets|wait_ticks|pause_frames_.*|cnp_(sent|handled)|requests_received)_total")
FABRIC_COUNTERS = ("link_downed symbol_errors receive_errors phy_effective_errors link_error_recoveries "
                   "local_link_integrity_errors excessive_buffer_overrun_errors transmit_discards").split()


@functools.cache
def level(step: int, value: float, then: float = 0, at: float = float("inf")) -> Shape:
    return Shape(step, lambda second: value if second < at else then)


@functools.cache
def growing(step: int, each_second: float, since: int = NOW - 8 * DAY) -> Shape:
    return Shape(step, lambda second: int(max(second - since, 0) * each_second))


class Fleet:
    """Each node has the demo's series. One port in a hundred has errors, and one node in ten has rebooted."""

    def __init__(self, demo: Exposition) -> None:
        self.series: dict[Labels, Shape] = {}
        self._demo = [(name.removeprefix("rdmawatch_"), labels, value) for name, labels, value in demo.samples
                      if not NEVER_ASKED.match(name.removeprefix("rdmawatch_"))]
        self._chance = random.Random(1)
        self.bad_cables = {(f"gpu{nodes[7]:04} mlx5_0/1") for nodes in JOBS.values()}
        for node in range(NODES):
            self._add_node(node)
        self._add_fabric()

    def _add(self, metric: str, shape: Shape, /, **labels: str) -> None:
        self.series[tuple(sorted({"__name__": "rdmawatch_" + metric, **labels}.items()))] = shape

    def _errors(self, step: int, cable: str) -> Shape:
        if self._chance.random() >= 0.01:
            return level(step, 0)
        self.bad_cables.add(cable)
        # Not while the jobs run, whose first suspect is known.
        return level(step, 0, 500, NOW - self._chance.randrange(1, 7) * DAY - HOUR)

    @staticmethod
    def _adapter(node: int, device: str) -> str:
        return f"0x{node + 1:08x}{int(device[-1]):08x}"

    def _add_node(self, node: int) -> None:
        target = {"job": "rdmawatch", "instance": f"gpu{node:04}:19879"}
        drops = any(node == nodes[7] for nodes in JOBS.values())
        for name, labels, value in self._demo:
            shape, device = level(NODE_STEP, value), labels.get("device", "")
            if "node_guid" in labels:
                labels = labels | {"node_guid": self._adapter(node, device)}
            elif "neighbor" in labels:
                labels = labels | {"neighbor": f"roce{device[-1]}-{node // ON_A_LEAF}",
                                   "neighbor_port": f"Ethernet{node % ON_A_LEAF}"}
            elif name == "source_last_success_timestamp_seconds":
                shape = growing(NODE_STEP, 1, 0)
            elif BUSY.fullmatch(name):
                shape = growing(NODE_STEP, 1e9 if "bytes" in name else 1 if "pause" in name else 1e4)
            elif name == "port_symbol_errors_total":
                shape = self._errors(NODE_STEP, f"gpu{node:04} {device}/1")
            elif name == "port_link_downed_total" and drops and device == "mlx5_0":
                shape = level(NODE_STEP, 0, 1, JOBS_END - 20)
            elif name == "transport_retries_exceeded_total" and device == "mlx5_0":
                shape = level(NODE_STEP, 0, 1, JOBS_END - 5)
            self._add(name, shape, **labels, **target)

    def _add_fabric(self) -> None:
        target = {"job": "rdmawatch-fabric", "instance": "admin:19880"}
        one = level(FABRIC_STEP, 1)
        self._add("fabric_up", one, **target)
        self._add("build_info", one, **target)
        for near, far, rebooted in self._cables():
            cable = f"{near.name}/{near.port}"
            for end, peer in (near, far), (far, near):
                port = {"guid": end.guid, "port": str(end.port), **target}
                self._add("fabric_node_info", one, guid=end.guid, name=end.name, **target,
                          type="adapter" if " " in end.name else "switch")
                self._add("fabric_link_info", one, **port, name=end.name, peer_guid=peer.guid,
                          peer_port=str(peer.port), peer_name=peer.name)
                self._add("fabric_cable_info", one, **port, serial=f"SN{near.guid[2:]}{near.port}")
                self._add("fabric_port_up", one, **port)
                self._add("fabric_port_rate_bytes_per_second", level(FABRIC_STEP, 5e10), **port)
                shapes = {"symbol_errors": self._errors(FABRIC_STEP, cable),
                          "link_downed": level(FABRIC_STEP, 2, 2 + (rebooted and end is far), NOW - 3 * DAY)}
                for name in FABRIC_COUNTERS:
                    self._add(f"fabric_port_{name}_total", shapes.get(name, level(FABRIC_STEP, 0)), **port)

    class End(NamedTuple):
        guid: str
        name: str
        port: int

    def _cables(self) -> Iterator[tuple[End, End, bool]]:
        """Two levels of switches for each InfiniBand rail."""
        for rail in range(RAILS):
            for number in range(-(-NODES // ON_A_LEAF)):
                leaf = f"0xa{rail}{number:014x}", f"leaf{rail}-{number}"
                for port, node in enumerate(range(NODES)[number * ON_A_LEAF:][:ON_A_LEAF], 1):
                    yield (self.End(self._adapter(node, f"mlx5_{rail}"), f"gpu{node:04} mlx5_{rail}", 1),
                           self.End(*leaf, port), node % 10 == 0)
                for spine in range(ON_A_LEAF):
                    yield (self.End(*leaf, ON_A_LEAF + 1 + spine),
                           self.End(f"0xb{rail}{spine:014x}", f"spine{rail}-{spine}", number + 1), False)

    def jobs(self) -> dict[Labels, Shape]:
        return {(("__name__", "rdmawatch_workload_info"), ("device", f"mlx5_{card}"), ("hpc_job", job),
                 ("instance", f"gpu{node:04}:19879"), ("job", "rdmawatch"), ("port", "1")): level(NODE_STEP, 1)
                for job, nodes in JOBS.items() for node in nodes for card in range(8)}

    def write(self, folder: Path) -> None:
        """The last hour has every series, and goes on for long enough to ask what is wrong now."""
        recent = NOW - HOUR
        week = {labels: shape for labels, shape in self.series.items()
                if ASKED_OF_A_WEEK.fullmatch(labels[0][1].removeprefix("rdmawatch_"))}
        write_blocks(folder, week, [(start - BLOCK, start) for start in range(recent, NOW - 7 * DAY - HOUR, -BLOCK)])
        write_blocks(folder, self.series, [(recent, NOW + HOUR)])
        write_blocks(folder, self.jobs(), [(recent + 60, JOBS_END + 1)])
        print(f"{len(self.series)} series, of which {len(week)} last the week", flush=True)


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} s of CPU, with the server's), {self.megabytes:.0f} MB"


def measure(host: Host, server: Receiver, *command: str) -> tuple[Any, Cost]:
    meter = CpuMeter(server.process.pid)
    run = host.run([tools.installed("time"), "--format=%e %M %U %S", host.rdmawatch, "fleet", *command, "--json",
                    "--prometheus", server.url], timeout=900)
    seconds, kilobytes, *own = map(float, run.stderr.split()[-4:])
    return run.json(), Cost(seconds, kilobytes * 1024 / 1e6, meter.seconds() + sum(own))


def rows(host: Host, server: Receiver, fleet: Fleet) -> Iterator[Row]:
    for job, nodes in JOBS.items():
        report, cost = measure(host, server, "incident", "--job", job)
        suspect, scale = report["suspects"][0], len(nodes) // 64
        right = report["verdict"] == "network" and suspect["node"] == f"gpu{nodes[7]:04}"
        yield Row(f"incident, {len(report['nodes'])} nodes", f"{cost}: {suspect['message']}",
                  f"{3 * scale} s and {100 * scale} MB",
                  right and cost.seconds <= 3 * scale and cost.megabytes <= 100 * scale)
    report, cost = measure(host, server, "cables", "--worst", "1000")
    right = {cable["a"]["name"] for cable in report["cables"]} == fleet.bad_cables
    yield Row("cables, a week", f"{cost}: {'just' if right else 'NOT'} the {len(fleet.bad_cables)} bad cables", "30 s",
              right and cost.seconds <= 30)
    report, cost = measure(host, server, "status")
    yield Row("status", f"{cost}: {report['nodes']} nodes are {report['status']}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", action="store_true", help="measure nothing, but serve the data for an hour")
    args = parser.parse_args()

    with contextlib.closing(Host()) as host:
        fleet, folder = Fleet(Exposition(host.cli("metrics", "--demo", "healthy").stdout)), host.scratch()
        fleet.write(folder)
        server = Receiver(host, folder=folder)
        if args.keep:
            print(server.url, flush=True)
            time.sleep(HOUR)
            return 0
        met = True
        for row in rows(host, server, fleet):
            print(row, flush=True)
            met &= row.met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
