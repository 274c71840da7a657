"""Probes between two soft-RoCE devices."""

import signal
import time
from pathlib import Path

import pytest

from lab import probe
from lab.probe import FAR, NEAR
from lab.wait import wait_until

on_one_kernel = pytest.mark.only_on_kernel("6.12")

TRANSPORTS = ("rc", "ud")
CALLER = {"peers": [{"address": FAR, "from": NEAR}], "interval": "50ms"}
RESPONDER = {"respond": True}
AT_ONCE = {"window": "1s", "for": "0s", "clear_after": "0s"}
# Under the half second after which RC gives up.
DELAY = 0.3


@pytest.fixture
def rig(soft_roce):
    soft_roce.restore()
    yield soft_roce
    soft_roce.restore()


@pytest.fixture
def impaired(rig):
    """Goes before `start`, so that the qdisc comes and goes while no daemon probes."""
    with rig.netem() as impaired:
        yield impaired


@pytest.fixture
def start(guest, rig, start_daemon):
    def start(settings, **rules):
        config = {"devices": {"include": ["rxe*"]}, "probe": settings, "rules": rules}
        return start_daemon(guest, config=config, interval="1s", user="nobody")

    return start


def answers(scrape, transport, **labels):
    return sum(sample.value for sample in scrape.select(
        "probe_round_trip_seconds_count", transport=transport, **labels))


def wait_for_answers(daemon, count, **labels):
    """Return a scrape from when each transport has had so many more."""
    before = daemon.scrape()
    return daemon.wait_until(lambda s: all(answers(s, t, **labels) >= answers(before, t, **labels) + count
                                           for t in TRANSPORTS), f"{count} answers")


def growth(before, after, metric, transport):
    return after.value(metric, transport=transport) - before.value(metric, transport=transport)


def slower_than(seconds, before, after, transport):
    """How many round trips fell into buckets that lie wholly above `seconds`."""
    bound = min((le for le in after.label_values("probe_round_trip_seconds_bucket", "le") if float(le) >= seconds),
                key=float)
    return (growth(before, after, "probe_round_trip_seconds_count", transport)
            - after.value("probe_round_trip_seconds_bucket", transport=transport, le=bound)
            + before.value("probe_round_trip_seconds_bucket", transport=transport, le=bound))


def memory_regions(guest, process):
    threads = guest.run(["ls", f"/proc/{process.pid}/task"]).text.split()
    return [region for region in guest.run(["rdma", "-j", "resource", "show", "mr"]).json()
            if str(region.get("pid")) in threads]


@on_one_kernel
def test_delay_shows_in_the_round_trip_the_alert_and_diagnose(impaired, start):
    # The host's load moves the emulated round trip between 2 and 90 ms, and the usual goes on learning from it. So no
    # multiple of the usual tells the delay from the load, but a rise in milliseconds does.
    daemon = start(CALLER | RESPONDER | {"learn": "2s", "least_rise": "100ms"},
                   RdmaLatencyDeviation=AT_ONCE | {"window": "3s"})
    daemon.wait_until(lambda s: s.value("probe_usual_round_trip_seconds", device="rxe0", port=1, peer=FAR),
                      "the usual round trip")

    with impaired(f"delay {DELAY * 1000:.0f}ms"):
        # Answers come in batches and a scrape lags, so the next ones may still be from before the delay.
        daemon.wait_for_polls("state", "rxe0", count=2)
        before = wait_for_answers(daemon, 1)
        after = wait_for_answers(daemon, 5)
        (alert,) = daemon.wait_until(lambda s: s.alerts("RdmaLatencyDeviation"), "the alert").alerts()
        (diagnosis,) = daemon.ask("diagnose", "rxe0/1", "--json", check=False).json()["ports"]
    for transport in TRANSPORTS:
        assert growth(before, after, "probe_round_trip_seconds_sum", transport) >= DELAY * growth(
            before, after, "probe_round_trip_seconds_count", transport)
    assert (alert["device"], alert["port"], alert["peer"]) == ("rxe0", "1", FAR)
    assert diagnosis["class"] == "latency" and FAR in str(diagnosis), diagnosis

    scrape = daemon.wait_until(lambda s: not s.alerts(), "the alert to clear")
    assert scrape.value("probe_usual_round_trip_seconds") < DELAY / 2


@on_one_kernel
def test_loss_is_loss_on_ud_and_a_long_tail_on_rc(rig, impaired, start):
    # Far enough apart that RC notices a loss by its timer of 67 ms, and not by the next probe. The timeout is
    # long enough that a stall of the VM is no loss.
    daemon = start(CALLER | RESPONDER | {"interval": "100ms", "timeout": "5s"})
    before = wait_for_answers(daemon, 5)
    assert [before.value("probe_lost_total", transport=transport) for transport in TRANSPORTS] == [0, 0]
    retries = rig.rdma_statistic("rxe0")["completer_retry_err"]

    def shows(scrape):
        # A stall of the VM would slow both.
        slow = {transport: slower_than(0.025, before, scrape, transport) for transport in TRANSPORTS}
        return scrape.value("probe_lost_total", transport="ud") >= 3 and slow["rc"] >= slow["ud"] + 3

    with impaired("loss 20%"):
        after = daemon.wait_until(shows, "losses and slow answers", timeout=60)
    assert rig.rdma_statistic("rxe0")["completer_retry_err"] > retries
    assert after.value("probe_lost_total", transport="rc") == 0
    assert after.value("probe_lost_total", transport="ud") < growth(before, after, "probe_sent_total", "ud") / 2


@on_one_kernel
def test_both_transports_work_with_an_rdma_core_that_lacks_rdma_init_qp_attr(host, guest, rig, start_daemon):
    library = Path("/usr/lib/x86_64-linux-gnu/librdmacm.so.1")
    old = host.scratch() / library.name
    old.write_bytes(library.read_bytes().replace(b"RDMACM_1.2\0", b"RDMACM_0.2\0"))
    assert old.read_bytes() != library.read_bytes()
    old = guest.copy_in(old)
    daemon = start_daemon(guest, config={"devices": {"include": ["rxe*"]}, "probe": CALLER | RESPONDER}, interval="1s",
                          launcher=["env", f"LD_LIBRARY_PATH={old.parent}"])
    assert str(old).encode() in guest.read(f"/proc/{daemon.process.pid}/maps")
    wait_for_answers(daemon, 5)


@on_one_kernel
def test_a_dead_peer_fires_and_recovers(start):
    responder = start(RESPONDER)
    daemon = start(CALLER | {"timeout": "500ms"}, RdmaProbeFailing=AT_ONCE)
    daemon.wait_until(lambda s: s.value("probe_up") == 1 and not s.alerts(), "answers")
    responder.process.kill()
    scrape = daemon.wait_until(lambda s: s.alerts() and s.value("probe_up", peer=FAR) == 0, "the alert")
    assert [(alert["rule"], alert["device"], alert["peer"]) for alert in scrape.alerts()] == [
        ("RdmaProbeFailing", "rxe0", FAR)]
    responder.start()
    wait_for_answers(daemon, 3)
    daemon.wait_until(lambda s: s.value("probe_up", peer=FAR) == 1 and not s.alerts(), "the alert to clear")


@on_one_kernel
def test_own_ports_probe_each_other_across_the_cable(rig, start):
    daemon = start({"own_ports": True, "interval": "50ms"})
    received = rig.ethtool_statistics("ve1")["rx_queue_0_xdp_packets"]
    wait_for_answers(daemon, 5, device="rxe0", peer=FAR)
    scrape = wait_for_answers(daemon, 5, device="rxe1", peer=NEAR)
    assert [sample.value for sample in scrape.select("probe_up")] == [1, 1]
    assert rig.ethtool_statistics("ve1")["rx_queue_0_xdp_packets"] - received >= 20


@on_one_kernel
def test_a_responder_is_idle_caps_its_connections_and_refuses_bandwidth(guest, start):
    responder = start(RESPONDER | {"max_connections": 1})
    caller = start(CALLER)
    wait_for_answers(caller, 1)
    assert probe.call(guest, "latency", "--count", 5, check=False).status == 1
    scrape = responder.wait_until(lambda s: s.value("probe_refused_total"), "the refusal")
    assert scrape.value("probe_connections") == 1

    def cpu_seconds():
        fields = guest.read(f"/proc/{responder.process.pid}/stat").rpartition(b")")[2].split()
        return (int(fields[11]) + int(fields[12])) / 100

    # The connection stays, but falls silent. A thread that spun would have the VM's core to itself.
    caller.process.signal(signal.SIGSTOP)
    before = cpu_seconds()
    time.sleep(1.5)
    used = cpu_seconds() - before
    caller.process.kill()
    caller.process = None
    assert used < 0.5

    responder.wait_for_value("probe_connections", 0)
    bandwidth = probe.call(guest, "bandwidth", "--cm-port", 19881, check=False)
    assert bandwidth.status == 1 and b"refuses" in bandwidth.stderr
    assert probe.call(guest, "latency", "--count", 5, check=False).status == 0


@pytest.mark.only_on_kernel("6.1")
def test_the_responder_registers_little_memory_and_none_for_remote_access(guest, rig, start):
    """Only this kernel's soft-RoCE leaves the remote key at 0 for a region without remote access."""
    responder = start(RESPONDER)
    wait_for_answers(start(CALLER), 1)
    regions = memory_regions(guest, responder.process)
    assert {int(region["rkey"], 16) for region in regions} == {0}
    assert sum(region["mrlen"] for region in regions) < 8192

    with rig.perftest_server("ib_write_lat", "-n", 10**6) as (server, client_command):
        client = guest.start(client_command)
        try:
            (writable,) = wait_until(lambda: memory_regions(guest, server), "a region with remote access")
        finally:
            client.kill()
    assert int(writable["rkey"], 16) != 0


def test_a_probed_device_can_be_removed_and_is_probed_again_when_it_is_back(guest, rig, start):
    daemon = start(CALLER | RESPONDER)
    for device in ("rxe0", "rxe1"):
        wait_for_answers(daemon, 3)
        # The kernel waits for ever for a process that holds on.
        assert guest.start(["rdma", "link", "delete", device]).wait(timeout=20) == 0
        daemon.wait_until(lambda s: not s.value("probe_up"), "the probe to fail")
        rig.restore()
    assert wait_for_answers(daemon, 3).value("probe_up", device="rxe0", peer=FAR) == 1


@on_one_kernel
def test_a_caller_that_is_not_allowed_is_refused(guest, rig):
    with probe.listener(guest, "latency", allow="192.0.2.128/25") as listener:
        result = probe.call(guest, "latency", check=False)
        assert result.status == 1 and b"does not allow" in result.stderr
        assert listener.poll() is None


@on_one_kernel
def test_latency_at_the_shell(guest, impaired):
    with impaired("delay 20ms"):
        report = probe.measure(guest, "latency", "--count", 20)
    assert (report["device"], report["port"], report["peer"]) == ("rxe0", 1, FAR)
    assert [(entry["transport"], entry["sent"], entry["lost"]) for entry in report["transports"]] == [
        ("rc", 20, 0), ("ud", 20, 0)]
    for entry in report["transports"]:
        assert 0.02 <= entry["min"] <= entry["p50"] <= entry["p99"] <= entry["p99_9"] <= entry["max"] <= 1


@on_one_kernel
@pytest.mark.parametrize("queue_pairs", [1, 4])
def test_bandwidth_counts_what_crossed_the_cable(guest, rig, queue_pairs):
    def carried():
        return int(guest.read("/sys/class/net/ve0/statistics/tx_bytes"))

    before = carried()
    report = probe.measure(guest, "bandwidth", "--duration", "1s", "--queue-pairs", queue_pairs, "--size", 16384)
    assert len(report["queue_pairs"]) == queue_pairs and min(report["queue_pairs"]) > 0
    assert sum(report["queue_pairs"]) == report["bytes"] <= carried() - before
    assert report["bits_per_second"] == pytest.approx(8 * report["bytes"] / report["seconds"], rel=0.01)
    link = int(guest.read("/sys/class/net/ve0/speed")) * 1e6
    assert (report["limit"], report["link_bits_per_second"], report["pcie_bits_per_second"]) == ("link", link, None)
    assert report["share"] == pytest.approx(report["bits_per_second"] / link, rel=0.01)
