"""Real packet loss between two soft-RoCE devices."""

import pytest

from lab.soft_roce import PERFTEST_PORT
from lab.wait import wait_until

pytestmark = pytest.mark.only_on_kernel("6.12")

LOSS_RULES = ("RdmaPacketLoss", "RdmaRetransmits")
# Emulation on a busy host moves too few packets for the default floor. Every other threshold is the default.
CONFIG = {"devices": {"include": ["rxe*"]}, "rules": {rule: {"min_packet_rate": 10} for rule in LOSS_RULES}}
# Of four packets each: 1 % of them is well over the 100 events that the rules ask for.
MESSAGES = 5000


@pytest.fixture
def daemon(guest, soft_roce, start_daemon):
    return start_daemon(guest, config=CONFIG, interval="1s", user="nobody")


def diagnose(daemon, device):
    (port,) = daemon.ask("diagnose", f"{device}/1", "--json", check=False).json()["ports"]
    return port


def test_one_percent_loss_fires_and_is_named_and_the_same_traffic_without_it_is_not(guest, soft_roce, daemon):
    before = daemon.scrape().value("port_receive_packets_total", device="rxe1")
    soft_roce.write_traffic(MESSAGES)
    daemon.wait_for_polls("driver_counters", "rxe0", count=2)
    scrape = daemon.wait_for_polls("driver_counters", "rxe1", count=1)
    assert scrape.value("port_receive_packets_total", device="rxe1") - before >= 4 * MESSAGES
    assert daemon.log_lines("firing:") == []
    assert "loss" not in [diagnose(daemon, device)["class"] for device in ["rxe0", "rxe1"]]

    guest.modprobe("sch_netem")
    guest.run("tc qdisc add dev ve0 root netem loss 1%")
    try:
        soft_roce.write_traffic(MESSAGES)
    finally:
        guest.run("tc qdisc del dev ve0 root")
    scrape = daemon.wait_until(lambda s: all(s.alerts(rule) for rule in LOSS_RULES), "both alerts")
    assert sorted((alert["rule"], alert["device"], alert["severity"]) for alert in scrape.alerts()) == [
        ("RdmaPacketLoss", "rxe1", "warning"), ("RdmaRetransmits", "rxe0", "warning")]
    for device in ["rxe0", "rxe1"]:
        diagnosis = diagnose(daemon, device)
        assert (diagnosis["class"], diagnosis["physical"]) == ("loss", False), diagnosis


def test_diagnose_warns_while_ud_queue_pairs_are_in_use(guest, daemon):
    def warned(device):
        return any("UD" in warning for warning in diagnose(daemon, device)["warnings"])

    # Every port has a management queue pair of a similar type, which must not count.
    daemon.wait_for_polls("resources", "rxe1", count=1)
    assert not warned("rxe1")
    # It makes its queue pair, and then waits for a client that never comes.
    server = guest.start(["ibv_ud_pingpong", "-d", "rxe1", "-g", 1, "-s", 512, "-p", PERFTEST_PORT])
    try:
        wait_until(lambda: warned("rxe1"), "the warning", timeout=60, pause=0.5)
        assert not warned("rxe0")
    finally:
        server.kill()
    wait_until(lambda: not warned("rxe1"), "the warning to go", pause=0.5)
