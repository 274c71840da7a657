"""Plays an incident on the demo's cluster, and then takes orders. scripts/demo-cluster.sh starts this."""

# mypy: allow-untyped-calls

import argparse
import contextlib
import itertools
import os
import select
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from lab.demo_cluster import Cable, Cluster, Node  # noqa: E402

ENDING_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
SCRAPE_SECONDS = 15
ORDERS = """\
Type here to change the cluster:
  repair              replace every bad cable, and switch on all that is off
  cut gpu2 mlx5_0     pull a cable
  flap gpu2 mlx5_0    drop its link for a moment
  dirty gpu2 mlx5_0   let it damage symbols
  crash gpu2          stop a node dead
  off leaf1           switch off leaf1, spine1 or spine2
  job gpu1 gpu2       start a job on these nodes
  cancel 4712         end a job, with no fault
  help, quit          Ctrl-C also ends the demo, and removes all of it"""


class Mistake(Exception):
    """In what the user has typed."""


def say(text: str) -> None:
    print(f"{time.strftime('%H:%M:%S')} {text}", flush=True)


class Demo:
    def __init__(self, cluster: Cluster, speed: int) -> None:
        self._cluster, self._scrape = cluster, SCRAPE_SECONDS / speed
        self._prometheus = f"http://127.0.0.1:{cluster.site.prometheus.port}"
        self._job_ids = itertools.count(4711)
        self._last_tick, self._notifications_shown = time.monotonic(), 0

    def play(self) -> None:
        self.begin()
        self.break_job()
        self.help()

    def begin(self) -> None:
        cluster = self._cluster
        print(f"Prometheus    {self._prometheus}   (the data source for your Grafana)\n"
              f"Alertmanager  http://127.0.0.1:{cluster.site.alertmanager.port}\n", flush=True)
        self._start_job(["gpu1", "gpu2", "gpu3", "gpu4"])
        self._start_job(["gpu5", "gpu6"])
        self.wait_for(f"count(rdmawatch_workload_info) == {len(cluster.cables)} and count(rdmawatch_fabric_up == 1)")
        self.wait(2 * self._scrape)

    def break_job(self) -> None:
        cable = self._cable("gpu3", "mlx5_1")
        say("The cable of gpu3 mlx5_1 begins to damage symbols.")
        cable.dirty = True
        self.wait(2 * self._scrape)
        say("Its link drops.")
        self._flap(cable)
        self.wait_for('rdmawatch_workload_end_timestamp_seconds{hpc_job="4711"}')
        self.wait(2 * self._scrape)

    def take_orders(self) -> None:
        for line in self._typed_lines():
            if line.split() == ["quit"]:
                return
            try:
                self.obey(line.split())
            except Mistake as mistake:
                say(str(mistake))

    def help(self) -> None:
        daemons = {"mgmt": self._cluster.fabric} | {name: node.daemon for name, node in self._cluster.nodes.items()}
        pages = "\n".join(f"  {name}  http://127.0.0.1:{daemon.port}/" for name, daemon in daemons.items())
        print(f"""
The daemons' pages; that of mgmt shows the fabric:
{pages}

Try these in another terminal. './on gpu3' alone opens a shell on that node.
  cd {self._cluster.folder}
  ./on mgmt rdmawatch fleet incident --job 4711
  ./on mgmt rdmawatch fleet status
  ./on mgmt rdmawatch fleet cables
  ./on mgmt rdmawatch check
  ./on gpu3 rdmawatch diagnose
  ./on gpu3 rdmawatch maintenance start mlx5_1/1 --for 1h --reason 'cable swap'
Type 'repair' here, and then there:
  ./on gpu3 rdmawatch verify mlx5_1/1 --for 1s --clear
  ./on gpu3 rdmawatch maintenance end

{ORDERS}
""", flush=True)

    def obey(self, words: list[str]) -> None:
        cluster = self._cluster
        match words:
            case []:
                return
            case ["help"]:
                return self.help()
            case ["job", *names] if names:
                return self._start_job(names)
            case ["repair"]:
                cluster.pull_dirty_cables()
                self.wait(self._scrape)
                cluster.repair()
            case ["cut", node, device]:
                cluster.set_cut(self._cable(node, device), True)
            case ["flap", node, device]:
                self._flap(self._cable(node, device))
            case ["dirty", node, device]:
                self._cable(node, device).dirty = True
            case ["crash", node]:
                cluster.crash(self._node(node))
            case ["off", switch] if switch in cluster.switches:
                cluster.kill_switch(switch)
            case ["cancel", job]:
                if all(node.job != job for node in cluster.nodes.values()):
                    raise Mistake(f"Job {job} is not running.")
                cluster.end_job(job)
            case _:
                raise Mistake("That is no order; 'help' lists them.")
        say(f"Done: {' '.join(words)}.")

    def _node(self, name: str) -> Node:
        if name not in self._cluster.nodes:
            raise Mistake(f"The nodes are {', '.join(self._cluster.nodes)}.")
        return self._cluster.nodes[name]

    def _cable(self, node: str, device: str) -> Cable:
        cables = self._node(node).cables
        if device not in cables:
            raise Mistake(f"The devices are {', '.join(cables)}.")
        return cables[device]

    def _start_job(self, names: list[str]) -> None:
        nodes = [self._node(name) for name in names]
        for node in nodes:
            if node.job:
                raise Mistake(f"{node.name} is busy with job {node.job}.")
        job = str(next(self._job_ids))
        for node in nodes:
            node.run(job)
        say(f"Job {job} starts on {', '.join(names)}.")

    def _flap(self, cable: Cable) -> None:
        self._cluster.set_cut(cable, True)
        self.wait(max(1.0, self._scrape))
        self._cluster.set_cut(cable, False)

    def tick(self) -> None:
        now = time.monotonic()
        self._cluster.pass_time(now - self._last_tick)
        self._last_tick = now
        for job in sorted(self._cluster.broken_jobs()):
            self._cluster.end_job(job, timed_out=True)
            say(f"Job {job} dies.")
        for notification in self._cluster.site.webhook.notifications[self._notifications_shown:]:
            self._notifications_shown += 1
            alerts = {"{alertname} on {place}".format(**labels, place=labels.get("instance", "the cluster"))
                      for labels in (alert["labels"] for alert in notification["alerts"])}
            say(f"Alertmanager: {notification['path'][1:]}, {notification['status']}: {', '.join(sorted(alerts))}")

    def wait(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            time.sleep(0.5)
            self.tick()

    def wait_for(self, expression: str) -> None:
        deadline = time.monotonic() + 120
        while not self._cluster.site.prometheus.query(expression):
            assert time.monotonic() < deadline, f"Prometheus never had {expression}"
            self.wait(0.5)

    def _typed_lines(self) -> Iterator[str]:
        """The cluster runs on while nothing is typed, and after the input has ended."""
        inputs, pending = [0], b""
        while True:
            if select.select(inputs, [], [], 0.5)[0]:
                typed = os.read(0, 4096)
                inputs = inputs if typed else []
                *lines, pending = (pending + typed).split(b"\n")
                yield from (line.decode(errors="replace") for line in lines)
            self.tick()


def ignore_signals() -> None:
    for number in ENDING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def end(*_: object) -> None:
    # A second Ctrl-C must not cut the clean-up short.
    ignore_signals()
    sys.exit(0)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/demo-cluster.sh", description="See docs/demo.md.")
    parser.add_argument("--speed", type=int, choices=(1, 3, 5, 15), default=5,
                        help="divides every interval and delay; with 1 the shipped files run unchanged (default: 5)")
    speed = parser.parse_args().speed
    for number in ENDING_SIGNALS:
        signal.signal(number, end)
    print(f"Starting a simulated cluster on 127.0.0.1, with its intervals and delays divided by {speed}.", flush=True)
    with contextlib.ExitStack() as stack:
        try:
            demo = Demo(Cluster(stack, speed), speed)
            demo.play()
            demo.take_orders()
        except (pytest.skip.Exception, pytest.fail.Exception) as lack:
            # How the lab says that a program is missing.
            sys.exit(str(lack).removeprefix("NOT RUN: "))
        finally:
            ignore_signals()


if __name__ == "__main__":
    main()
