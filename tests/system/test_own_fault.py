"""What drains a node under `check --fail-on own-fault`, and what `check --ready` says to a job."""

import json

import pytest

from lab import tools
from lab.pci_tree import RATES, TRAFFIC, function_of
from lab.released import restore
from lab.verdicts import assert_alerts, prompt
from lab.wait import wait_until

READY, FAULT, UNKNOWN = 0, 1, 3


def own_fault(daemon, caller="slurm"):
    return daemon.ask("check", "--caller", caller, "--fail-on", "own-fault", check=False)


def drain_reason(daemon):
    """None for a node that stays in service. The detector must be told the same."""
    slurm, detector = own_fault(daemon), own_fault(daemon, "npd")
    assert slurm.status == detector.status and slurm.status in (0, 1), (slurm, detector)
    if slurm.status == 0:
        return None
    assert slurm.text == "rdmawatch " + detector.text
    return slurm.text.strip()


def readiness(daemon):
    result = daemon.ask("check", "--ready", check=False)
    word = {READY: "READY", FAULT: "CRITICAL", UNKNOWN: "UNKNOWN"}[result.status]
    assert result.text.startswith(f"rdmawatch {word}") and len(result.text.splitlines()) == 1, result
    return result.status


def wait_for_alert(daemon, rule, **labels):
    daemon.wait_until(lambda scrape: scrape.alerts(rule, **labels), rule)


def count(counter, amount):
    return lambda card: card.port().add(f"counters/{counter}", amount)


# What happens to a healthy card, its alert and severity, whether that drains, and the answer to a job.
CHANGES = {
    "port down": (lambda card: card.port().set_up(False), "RdmaPortDown", "critical", True, FAULT),
    "slow link": (lambda card: card.port().write("rate", "10 Gb/sec (4X SDR)"),
                  "RdmaLinkDegraded", "warning", True, FAULT),
    "narrow PCIe": (lambda card: function_of(card).set_link((32, 4)), "RdmaPcieDegraded", "warning", True, FAULT),
    "flapping": (count("link_downed", 3), "RdmaPortFlapping", "critical", True, READY),
    "link errors": (count("port_rcv_errors", 50), "RdmaLinkErrors", "warning", True, READY),
    "symbol errors": (count("symbol_error", 5000), "RdmaSymbolErrors", "critical", True, READY),
    "single drop": (count("link_downed", 1), "RdmaLinkDowned", "warning", False, READY),
    "no subnet manager": (lambda card: card.port().write("state", "2: INIT"),
                          "RdmaNoSubnetManager", "critical", False, UNKNOWN)}


@pytest.mark.parametrize("change, rule, severity, drains, ready", CHANGES.values(), ids=CHANGES)
def test_a_change_for_the_worse(tree, serve, change, rule, severity, drains, ready):
    card = tree.rails(2)[1]
    daemon = serve(prompt())
    daemon.wait_for_value("pcie_link_lanes", 16, device="mlx5_1")
    daemon.wait_for_polls("counters", "mlx5_1", count=1)
    assert (drain_reason(daemon), readiness(daemon)) == (None, READY)
    change(card)
    wait_for_alert(daemon, rule, severity=severity)
    subject = "mlx5_1" if rule == "RdmaPcieDegraded" else "mlx5_1/1"
    assert drain_reason(daemon) == (f"rdmawatch {severity.upper()}: {rule} {subject}" if drains else None)
    assert readiness(daemon) == ready


def test_a_card_that_is_gone_drains(tree, sysfs, serve):
    tree.rails(2)
    daemon = serve(prompt())
    sysfs.remove_device("mlx5_1")
    wait_for_alert(daemon, "RdmaDeviceMissing")
    assert (drain_reason(daemon), readiness(daemon)) == ("rdmawatch CRITICAL: RdmaDeviceMissing mlx5_1", FAULT)


def test_the_reason_leaves_out_what_is_not_the_nodes_fault(tree, serve):
    unmanaged, slow = tree.rails(2)
    daemon = serve(prompt())
    unmanaged.port().write("state", "2: INIT")
    slow.port().write("rate", RATES[200])
    assert_alerts(daemon, ("RdmaNoSubnetManager", "mlx5_0", "critical"), ("RdmaLinkDegraded", "mlx5_1", "warning"))
    assert (drain_reason(daemon), readiness(daemon)) == ("rdmawatch WARNING: RdmaLinkDegraded mlx5_1/1", FAULT)


def test_an_alert_that_does_not_drain_vouches_for_no_port_that_cannot_be_read(tree, serve):
    unreadable, dropped = tree.rails(2)
    daemon = serve()
    unreadable.port().write("state", "garbage")
    wait_until(lambda: own_fault(daemon).status == UNKNOWN, "the state to be unknown")
    dropped.port().add("counters/link_downed", 1)
    wait_for_alert(daemon, "RdmaLinkDowned")
    assert (readiness(daemon), own_fault(daemon).status) == (UNKNOWN, UNKNOWN)


def add_dead_rail(tree, name):
    port = tree.infiniband(name).port()
    port.set_up(False)
    port.update({"lid": "0xffff", "sm_lid": "0x0"})


def add_narrow_card(tree, name):
    tree.infiniband(name, tree.function(link=(32, 8)))


def add_card_in_lesser_slot(tree, name):
    tree.infiniband(name, tree.function(tree.bridge(link=(16, 16), most=(16, 16)), link=(16, 16)))


# How many good rails stand beside a card that has always been so, its alert, and the expectation that it misses.
FROM_THE_START = {
    "slower than like ports": (3, lambda tree, name: tree.infiniband(name, gbps=200),
                               "RdmaLinkDegraded", {"rate": "400Gb/s"}),
    "slow link": (0, lambda tree, name: tree.infiniband(name, gbps=100), "RdmaLinkDegraded", {"rate": "400Gb/s"}),
    "lesser slot than like cards": (3, add_card_in_lesser_slot, "RdmaPcieDegraded", {"pcie": "32GT/s x16"}),
    "narrow PCIe": (0, add_narrow_card, "RdmaPcieDegraded", {"pcie": "32GT/s x16"}),
    "never up": (3, add_dead_rail, "RdmaPortDown", {"active_ports": 4})}


@pytest.mark.parametrize("rails, add, rule, demand", FROM_THE_START.values(), ids=FROM_THE_START)
def test_what_was_never_better_drains_only_if_more_is_expected(tree, serve, rails, add, rule, demand):
    tree.rails(rails)
    add(tree, "mlx5_9")
    daemon = serve(prompt())
    daemon.wait_for_polls("inventory", "mlx5_9")
    assert (drain_reason(daemon), readiness(daemon)) == (None, READY)
    daemon.reload(prompt(expect=[{"match": "mlx5_*", **demand}]))
    assert f": {rule} mlx5_9" in wait_until(lambda: drain_reason(daemon), "the drain")
    assert readiness(daemon) == FAULT


def test_a_rail_that_died_before_the_first_start_drains_only_if_it_is_expected(tree, serve):
    port = tree.rails(3)[2].port()
    port.update(TRAFFIC)
    port.set_up(False)
    daemon = serve(prompt())
    wait_for_alert(daemon, "RdmaPortDown", severity="critical")
    assert (drain_reason(daemon), readiness(daemon)) == (None, UNKNOWN)
    daemon.reload(prompt(expect=[{"match": "mlx5_*"}]))
    assert wait_until(lambda: drain_reason(daemon), "the drain") == "rdmawatch CRITICAL: RdmaPortDown mlx5_2/1"
    assert readiness(daemon) == FAULT


def add_uneven_cards(tree):
    """Three good rails, a slower one, a narrow one, one that was never up, and a card without a driver."""
    rails = tree.rails(3)
    tree.infiniband("slow", gbps=200)
    add_narrow_card(tree, "narrow")
    add_dead_rail(tree, "dead")
    tree.function(driver=None)
    return rails


def test_an_upgrade_drains_only_for_what_gets_worse(host, tree, serve):
    """The store's daemon, of version 0.1.0, watched these cards and saw one drop of mlx5_0."""
    rails = add_uneven_cards(tree)
    rails[0].port().write("counters/link_downed", 1)
    daemon = serve(prompt(), state_dir=restore(host, "store-1-uneven.sql"))
    wait_for_alert(daemon, "RdmaLinkDegraded", device="slow")
    wait_for_alert(daemon, "RdmaPcieDegraded", device="narrow")
    wait_for_alert(daemon, "RdmaDeviceMissing")
    assert "firing: RdmaLinkDowned" in daemon.ask("events", "mlx5_0").text
    assert (drain_reason(daemon), readiness(daemon)) == (None, READY)

    daemon.stop()
    rails[1].port().write("rate", RATES[200])
    wait_for_alert(daemon.start(), "RdmaLinkDegraded", device="mlx5_1")
    assert drain_reason(daemon) == "rdmawatch WARNING: RdmaLinkDegraded mlx5_1/1"


@pytest.mark.parametrize("scenario, rule", [
    ("incast", "RdmaPacketLoss"), ("network-congestion", "RdmaPfcPauseGrowth"),
    ("fabric-congestion", "RdmaCongestion")])
def test_congestion_drains_nothing(host, start_daemon, scenario, rule):
    daemon = start_daemon(host, "--demo", scenario, config="{}")
    wait_for_alert(daemon, rule)
    assert (drain_reason(daemon), readiness(daemon)) == (None, READY)


def storm_recording(counter):
    """A busy RoCE port on which priority 3 is paused all the time."""
    def reading(after, source, payload):
        return {"after": after, "reading": {"device": "roce0", "source": source, "interval": 0.1, "payload": payload}}

    def counters(origin, values, **place):
        return {"counters": [{"origin": origin, "port": 1, **place,
                              "counters": [{"name": name, "value": value} for name, value in values.items()]}]}

    lines = [{"format": "rdmawatch recording", "version": 1, "host": "paused", "started": 1.7e9},
             {"after": 0, "listing": [{"name": "roce0", "driver": "mlx5_core", "pci_address": "0000:18:00.0"}]}]
    lacking = "driver_counters pcie temperature link optics resources speed dcb".split()
    for tick in range(1, 15):
        lines += [reading(tick / 10, source, payload) for source, payload in {
            "inventory": {"inventory": {"ports": [{"port": 1, "link_layer": 2, "netdev": "eth0"}]}},
            "state": {"state": [{"port": 1, "state": 4, "physical_state": 5}]},
            "counters": counters("counters", {"port_xmit_packets": 10**7 * tick, "port_rcv_packets": 10**7 * tick}),
            "ethtool": counters("ethtool", {counter: 100 * tick, f"{counter}_duration": 100_000 * tick}, netdev="eth0"),
            **dict.fromkeys(lacking, {"not_offered": {}})}.items()]
    return "".join(json.dumps(line) + "\n" for line in lines)


@pytest.mark.parametrize("counter, direction", [("tx_prio3_pause", "sent"), ("rx_prio3_pause", "received")])
def test_a_pause_storm_drains_only_the_node_that_sends_it(host, start_daemon, counter, direction):
    host.write(recording := host.scratch() / "storm", storm_recording(counter))
    daemon = start_daemon(host, "--replay", recording, config={"rules": {"RdmaPfcStorm": {"window": "500ms"}}})
    wait_for_alert(daemon, "RdmaPfcStorm", severity="critical", direction=direction)
    if direction == "sent":
        assert drain_reason(daemon).startswith("rdmawatch CRITICAL (SIMULATED): RdmaPfcStorm roce0/1")
    else:
        assert (drain_reason(daemon), readiness(daemon)) == (None, READY)


def test_a_peer_that_does_not_answer_drains_nothing(tree, serve):
    tree.rails(1)
    daemon = serve({"probe": {"peers": ["127.0.0.1"]}, "rules": {"RdmaProbeFailing": {"for": "0s"}}})
    wait_for_alert(daemon, "RdmaProbeFailing")
    assert (drain_reason(daemon), readiness(daemon)) == (None, READY)


def test_a_full_disk_drains_nothing(host, tree, serve):
    unshare = [tools.installed("unshare"), "--map-root-user", "--mount"]
    if host.run([*unshare, "true"], check=False).status != 0:
        tools.cannot_run("user namespaces are not allowed")
    tree.rails(1)
    disk = host.scratch()
    fill = 'mount -t tmpfs -o size=4k none "$0"; echo >"$0/filler"; exec "$@"'
    daemon = serve(state_dir=disk, launcher=[*unshare, "sh", "-ec", fill, disk])
    wait_for_alert(daemon, "RdmaStoreFailing")
    assert (drain_reason(daemon), readiness(daemon)) == (None, READY)


def test_readiness_waits_neither_for_an_alert_to_fire_nor_to_clear(tree, serve):
    cards = tree.rails(2)
    daemon = serve({"rules": {"RdmaPortDown": {"for": "1h"}, "RdmaLinkDegraded": {"clear_after": "1h"}}})
    cards[0].port().set_up(False)
    daemon.wait_for_value("port_up", 0, device="mlx5_0")
    assert readiness(daemon) == FAULT
    wait_until(lambda: "; pending: RdmaPortDown mlx5_0/1" in own_fault(daemon).text, "the alert to be pending")
    assert drain_reason(daemon) is None

    cards[0].port().set_up(True)
    cards[1].port().write("rate", RATES[200])
    wait_for_alert(daemon, "RdmaLinkDegraded")
    cards[1].port().write("rate", RATES[400])
    wait_until(lambda: readiness(daemon) == READY, "the node to be ready")
    assert drain_reason(daemon) == "rdmawatch WARNING: RdmaLinkDegraded mlx5_1/1"


def test_maintenance_is_neither_fault_nor_health_and_hides_no_other_port(tree, serve):
    covered, other = tree.rails(2)
    daemon = serve(prompt())
    daemon.ask("maintenance", "start", "mlx5_0/1", "--for", "1h", "--reason", "new cable")
    for up in True, False:
        covered.port().set_up(up)
        daemon.wait_for_polls("state", "mlx5_0")
        checked = own_fault(daemon)
        assert (checked.status, readiness(daemon)) == (UNKNOWN, UNKNOWN)
        assert checked.text.startswith("rdmawatch MAINTENANCE: ")
    other.port().set_up(False)
    wait_for_alert(daemon, "RdmaPortDown")
    assert (drain_reason(daemon), readiness(daemon)) == ("rdmawatch CRITICAL: RdmaPortDown mlx5_1/1", FAULT)


@pytest.mark.parametrize("fault", ["port down", "slow link"])
def test_what_is_still_broken_after_maintenance_leaves_no_moment_to_resume(tree, serve, fault):
    card = tree.rails(2)[0]
    daemon = serve()
    daemon.ask("maintenance", "start", "--for", "1h", "--reason", "new cable")
    CHANGES[fault][0](card)
    daemon.wait_for_polls("inventory", "mlx5_0")
    daemon.ask("maintenance", "end")
    checked = own_fault(daemon)
    assert checked.status == 1 or "; pending: " in checked.text, checked
    assert readiness(daemon) == FAULT


def test_readiness_is_unknown_while_the_daemon_is_stalled_or_away(tree, serve):
    tree.rails(1)
    daemon = serve()
    with daemon.process.paused():
        assert readiness(daemon) == UNKNOWN
    daemon.stop()
    assert readiness(daemon) == UNKNOWN
