"""Counts the SMPs that the daemon sends because a host's link drops, and because it returns."""

# The lab is not typed throughout.
# mypy: allow-untyped-calls

import sys
import time
from collections.abc import Iterator

from fabric_rows.common import Row, serving, value
from lab.ibsim import Manager, Subnet
from lab.real_ports import RealPorts
from lab.wait import wait_until

MOST_SMPS = 100
SWEEP_SECONDS = 4
CHANGES = ("a host's link drops", "Unlink", "is gone"), ("and returns", "ReLink", "has appeared")
# SMPs a second, on average. A survey of a large subnet is far above it, and the polls of the master are far below.
BUSY_RATE = 20


def wait_for_calm(ports: RealPorts, span: float) -> tuple[int, int]:
    """Waits for a span without a survey. Returns the SMPs since `forget`, and those of that span."""
    for _ in range(10):
        start = time.monotonic()
        time.sleep(span)
        times = [request.time for request in ports.requests(kind="smp")]
        in_span = sum(start <= sent < start + span for sent in times)
        if in_span < BUSY_RATE * span:
            return sum(sent < start + span for sent in times), in_span
    sys.exit("the daemon does not calm down")


def last_host(ports: RealPorts) -> tuple[str, int]:
    """Its switch and the port there. The daemon and the manager run on the first."""
    hosts = [node for node in ports.nodes.values()
             if not node.is_switch and not node.description.endswith("Aggregation Node")]
    return next(iter(hosts[-1].peers.values()))


def measure(subnet: Subnet, manager: Manager) -> Iterator[Row]:
    ports = RealPorts(subnet)
    switch, port = last_host(ports)
    with serving(subnet, SWEEP_SECONDS) as daemon:
        # The daemon may put a survey off for ten sweeps, or for three times as long as the last one took.
        survey = value(daemon.get("/metrics").body, "discovery_duration_seconds")
        span = max(10 * SWEEP_SECONDS, 3 * survey) + SWEEP_SECONDS
        calm_rate = wait_for_calm(ports, span)[1] / span
        yield Row("a calm daemon", f"{calm_rate:.2f} SMPs a second, with a sweep every {SWEEP_SECONDS} s")
        for title, command, event in CHANGES:
            ports.forget()
            started = time.monotonic()
            with manager.reconfiguring():
                subnet.console(f'{command} "{switch}"[{port}]')
            wait_until(lambda: daemon.log_lines(event), f"the daemon to log that the link {event}", timeout=120)
            gross, _ = wait_for_calm(ports, span)
            seconds = max(request.time for request in ports.requests(kind="smp")[:gross]) - started
            net = max(0, gross - calm_rate * seconds)
            yield Row(title, f"{net:.0f} SMPs more than when calm; {gross} in all in {seconds:.0f} s, and "
                      f"{ports.count(kind='sa')} queries of the SA", str(MOST_SMPS), net < MOST_SMPS)
