"""Runs `rdmawatch serve` beside node_exporter on one generated sysfs tree, and prints each measure as a ratio.

Usage: /usr/bin/python3 bench/node.py [--vm], after scripts/test.sh. RDMAWATCH_BINARY names the binary, which should be
optimised. It takes about two minutes. The exit status is 1 if a target is missed.
"""

# The lab is not typed throughout.
# mypy: allow-untyped-calls

import argparse
import contextlib
import gzip
import random
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from lab import driver_calls, tools, usage  # noqa: E402
from lab.daemon import Daemon  # noqa: E402
from lab.driver import Card, Driver  # noqa: E402
from lab.exposition import Exposition  # noqa: E402
from lab.gpu_node import GpuNode  # noqa: E402
from lab.host import Host  # noqa: E402
from lab.node_exporter import start_node_exporter  # noqa: E402
from lab.sysfs import Sysfs  # noqa: E402
from lab.vm import Guest  # noqa: E402

SCRAPE_INTERVAL = 15
# Ten times the ports may cost this much more: linear, and a fifth for noise.
LINEAR = 12
LINK_DOWN_SECONDS = 0.1
READY_SECONDS = 0.1


class Report:
    def __init__(self) -> None:
        self.missed = False
        print(f"{'':46}{'measured':>11}{'against':>11}{'ratio':>8}{'target':>8}")

    def row(self, title: str, own: float, other: float, target: float | None, detail: str = "") -> None:
        line = f"{title:46}{own:11.4g}{other:11.4g}" + (f"{own / other:8.3f}" if other else " " * 8)
        if target is not None:
            met = own <= other * target
            self.missed |= not met
            line += f"{target:8.3f}  {'met' if met else 'MISSED'}"
        print(line, flush=True)
        if detail:
            print(f"    {detail}", flush=True)


class Server:
    """Scraped over one raw connection, since http.client takes longer than the answer that it would be timing."""

    def __init__(self, pid: int, port: int) -> None:
        self.pid = pid
        self._socket = socket.create_connection(("127.0.0.1", port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._buffer, self._head, self._size = bytearray(32 << 20), b"", 0
        # A connection that has asked nothing is soon dropped.
        self.scrape()

    def scrape(self, packed: bool = False) -> float:
        """The seconds until the last byte."""
        request = b"GET /metrics HTTP/1.1\r\nHost: a\r\n%s\r\n" % (b"Accept-Encoding: gzip\r\n" * packed)
        view, self._size = memoryview(self._buffer), 0
        started = time.perf_counter()
        self._socket.sendall(request)
        while (end := self._buffer.find(b"\r\n\r\n", 0, self._size)) < 0:
            self._receive(view)
        self._head = bytes(view[:end + 4])
        length = re.search(rb"Content-Length: (\d+)", self._head)
        while not (self._size >= end + 4 + int(length[1]) if length
                   else self._buffer.endswith(b"\r\n0\r\n\r\n", 0, self._size)):
            self._receive(view)
        elapsed = time.perf_counter() - started
        if not self._head.startswith(b"HTTP/1.1 200") or (b"Content-Encoding: gzip" in self._head) != packed:
            sys.exit(f"an unexpected answer: {self._head!r}")
        return elapsed

    def answer(self) -> bytes:
        return bytes(self._buffer[:self._size])

    def exposition(self) -> Exposition:
        body = self.answer()[len(self._head):]
        if b"chunked" in self._head:
            rest, body = body, b""
            while size := int((parts := rest.split(b"\r\n", 1))[0], 16):
                body, rest = body + parts[1][:size], parts[1][size + 2:]
        return Exposition(gzip.decompress(body) if b"Content-Encoding: gzip" in self._head else body)

    def counters(self) -> int:
        """How many of the tree's counters the last scrape held."""
        return sum("port" in sample.labels and sample.name.endswith(("_total", "_driver_stat"))
                   for sample in self.exposition().samples)

    def _receive(self, view: memoryview) -> None:
        if not (count := self._socket.recv_into(view[self._size:])):
            sys.exit("the server hung up")
        self._size += count


@contextlib.contextmanager
def tree(ports: int) -> Iterator[GpuNode]:
    """In memory, as sysfs is, if there is room."""
    roomy = shutil.disk_usage("/dev/shm").free > 1e9
    with tempfile.TemporaryDirectory(prefix="rdmawatch-", dir="/dev/shm" if roomy else None) as folder:
        yield GpuNode(Sysfs(Path(folder)), ports)


@contextlib.contextmanager
def rdmawatch(host: Host, node: GpuNode, intervals: dict[str, float]) -> Iterator[Server]:
    pairs = ", ".join(f"{source}: {round(seconds * 1000)}ms" for source, seconds in intervals.items())
    daemon = Daemon(host, "--sysfs-root", node.root, config=f"intervals: {{{pairs}}}").start()
    yield Server(daemon.process.pid, daemon.port)
    daemon.stop()


@contextlib.contextmanager
def node_exporter(host: Host, node: GpuNode) -> Iterator[Server]:
    process, port = start_node_exporter(host, node.root)
    yield Server(process.pid, port)
    process.kill()


def after_change(report: Report, host: Host, node: GpuNode) -> None:
    interval, last = 0.05, f"mlx5_{len(node.ports) - 1}"
    with rdmawatch(host, node, {"counters": interval}) as own, node_exporter(host, node) as peer:
        for packed in (False, True):
            ours, theirs = [], []
            for _ in range(100):
                node.carry_traffic()
                # Each is scraped after a rest, so that neither has the warmer caches.
                time.sleep(1.5 * interval)
                theirs.append(peer.scrape(packed))
                time.sleep(1.5 * interval)
                elapsed = own.scrape(packed)
                if own.exposition().value("port_transmit_packets_total", device=last) == node.packets:
                    ours.append(elapsed)
            if len(ours) < len(theirs) / 2:
                sys.exit("most scrapes did not show the new readings")
            report.row(f"scrape after a change, {'gzip' if packed else 'plain'}, ms", median(ours) * 1e3,
                       median(theirs) * 1e3, 0.4)


def cpu_while_scraped(servers: list[Server], interval: float, rounds: int,
                      node: GpuNode | None = None) -> tuple[list[float], list[float]]:
    """Each server's CPU seconds for one interval, and its fastest scrape. Like Prometheus, it asks for gzip."""
    for server in servers:
        server.scrape(packed=True)
    meters, started = [usage.CpuMeter(server.pid) for server in servers], time.monotonic()
    times = []
    for done in range(rounds):
        if node:
            node.carry_traffic()
        time.sleep(max(0, started + (done + 0.9) * interval - time.monotonic()))
        times.append([server.scrape(packed=True) for server in servers])
    time.sleep(max(0, started + rounds * interval - time.monotonic()))
    elapsed = time.monotonic() - started
    return [meter.seconds() * interval / elapsed for meter in meters], [min(column) for column in zip(*times)]


def at_rest(report: Report, host: Host, node: GpuNode, minutes: int) -> None:
    with rdmawatch(host, node, {}) as own, node_exporter(host, node) as peer:
        # Until Go's heap has its working size, and the first baseline is stored.
        cpu_while_scraped([own, peer], 0.1, 30)
        (own_cpu, peer_cpu), _ = cpu_while_scraped([own, peer], SCRAPE_INTERVAL, minutes * 60 // SCRAPE_INTERVAL, node)
        report.row("anonymous memory, MB", usage.anonymous_mb(own.pid), usage.anonymous_mb(peer.pid), 0.5)
        report.row("resident memory, MB", usage.resident_mb(own.pid), usage.resident_mb(peer.pid), 0.85)
        report.row("CPU at the defaults, % of a core", own_cpu / SCRAPE_INTERVAL * 100,
                   peer_cpu / SCRAPE_INTERVAL * 100, None, f"for {own.counters()} counters, against {peer.counters()}")


def ready(report: Report, host: Host, node: GpuNode) -> None:
    """From the start of the command to its end, which is what a job waits for."""
    daemon, times = Daemon(host, "--sysfs-root", node.root, config="boot_grace: 0s").start(), []
    for _ in range(100):
        node.carry_traffic()
        time.sleep(0.05)
        started = time.perf_counter()
        subprocess.run([host.rdmawatch, "check", "--ready", "--socket", daemon.socket], check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    daemon.stop()
    report.row("check --ready, slowest of 100, ms", max(times) * 1e3, READY_SECONDS * 1e3, 1,
               f"the median is {median(times) * 1e3:.1f} ms")


def scaling(report: Report, host: Host) -> None:
    sizes, interval = (9, 90, 900), 2.0
    with contextlib.ExitStack() as stack:
        nodes = [stack.enter_context(tree(ports)) for ports in sizes]
        servers = [stack.enter_context(rdmawatch(host, node, {"state": interval, "counters": interval}))
                   for node in nodes]
        time.sleep(interval)
        cpu, scrapes = cpu_while_scraped(servers, interval, 5)
        memory = [usage.resident_mb(server.pid) for server in servers]
        if len({server.counters() / ports for server, ports in zip(servers, sizes)}) != 1:
            sys.exit("a daemon did not serve every port's counters")
    for title, values in [("CPU to read and serve, ms", [seconds * 1e3 for seconds in cpu]),
                          ("best scrape, ms", [seconds * 1e3 for seconds in scrapes]), ("memory, MB", memory)]:
        for step in (1, 2):
            report.row(f"{sizes[step]} ports against {sizes[step - 1]}: {title}", values[step], values[step - 1],
                       LINEAR)


class Transcript(list[str]):
    """Stands in for a guest, and keeps what a card would have told the driver."""

    def write(self, path: str, command: bytes) -> None:
        self.append(command.hex())


def link_down(guest: Guest, daemon: Daemon, card: Card, events: bool, interval: float) -> list[float]:
    """Timed inside the guest. A netdev announces the loss of its carrier; an InfiniBand port has none."""
    def set_link(target: Card, up: bool) -> None:
        if events:
            target.set_link(up)
        else:
            target.port().set_state(*(("ACTIVE", "LinkUp") if up else ("DOWN", "Polling")), lid=0x1a, sm_lid=3)

    timer, commands = guest.copy_in(tools.ROOT / "tests/lab/guest/time_link_down.py"), Transcript()
    set_link(Card(commands, card.name, card.address, card.guid), False)
    times = []
    for _ in range(7):
        # The kernel announces link changes at most once a second, and the drop must fall anywhere between two polls.
        time.sleep(1.1 + random.uniform(0, interval))
        times.append(float(guest.run(["python3", "-I", "-S", timer, daemon.port, card.name, *commands]).text))
        set_link(card, True)
        daemon.wait_for_value("port_up", 1, device=card.name)
    return times


def in_vm(report: Report, host: Host) -> None:
    guest, defaults = Guest(host, "6.12"), driver_calls.default_intervals(host)
    driver = Driver(guest)
    infiniband, ethernet = cards = driver_calls.add_cards(driver)
    daemon = Daemon(guest, config="{}", user="nobody").start()
    times = link_down(guest, daemon, ethernet, True, defaults["state"])
    report.row("link down with events, median, ms", median(times) * 1e3, LINK_DOWN_SECONDS * 1e3, 1,
               f"{min(times) * 1e3:.0f} to {max(times) * 1e3:.0f} ms")
    times = link_down(guest, daemon, infiniband, False, defaults["state"])
    # After the wait for the next poll comes the same work as after an event.
    report.row("link down without events, slowest, ms", max(times) * 1e3, defaults["state"] * 1e3,
               1 + LINK_DOWN_SECONDS / defaults["state"])
    for cost in driver_calls.measure(daemon, cards, defaults):
        report.row(f"driver calls: {cost.title}", cost.calls.total(), cost.budget, 1,
                   ", ".join(f"{operation} {count}" for operation, count in cost.calls.most_common()))
        if cost.budget:
            report.row("    without those that the kernel adds", driver_calls.requested(cost.calls).total(),
                       cost.budget, 1)
    switchdev = driver_calls.add_switchdev(driver)
    plain, whole = (calls.total() for calls in driver_calls.calls_a_minute(daemon, [ethernet, switchdev], defaults))
    report.row("driver calls: 12-port switchdev, a minute", whole, plain * len(driver_calls.SWITCHDEV_CABLES), 1,
               "against as many plain ports as it has cables")
    daemon.stop()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vm", action="store_true", help="also time a link's drop and count driver calls, in QEMU")
    parser.add_argument("--minutes", type=int, default=1, help="how long to measure CPU; 5 takes in a history step")
    parser.add_argument("--only", choices=["latency", "ready", "rest", "scaling", "vm"], help="one group of rows")
    args = parser.parse_args()
    if args.minutes < 1:
        parser.error("--minutes must be at least 1")
    groups = [args.only] if args.only else ["latency", "ready", "rest", "scaling", *["vm"] * args.vm]

    with contextlib.closing(Host()) as host, tree(9) as node:
        report = Report()
        if "latency" in groups:
            after_change(report, host, node)
        if "ready" in groups:
            ready(report, host, node)
        if "rest" in groups:
            at_rest(report, host, node, args.minutes)
        if "scaling" in groups:
            scaling(report, host)
        if "vm" in groups:
            in_vm(report, host)
    return int(report.missed)


if __name__ == "__main__":
    sys.exit(main())
