"""`maintenance`, `verify` and `ack` through the fabric's socket, and the names that a cable goes by."""

import pytest

from lab import topology
from lab.cables import Cables, equip, plug
from lab.fabric import ends, mentions
from lab.repairs import announce, check, in_maintenance, timeline, verify, verify_while
from lab.wait import wait_until

NAMES = ["leaf1/2", "gpu2 mlx5_1", "gpu2 mlx5_1/1", "gpu2"]
EAGER = {"fabric": {"discovery_interval": "100ms"}}


@pytest.fixture
def manager(simulate):
    return simulate(topology.rails()).start_manager()


def cut(manager, command):
    with manager.reconfiguring():
        manager.subnet.console(command)


def subjects(verdict):
    return sorted(alert["subject"].split()[0] for alert in verdict["alerts"] if alert["severity"] != "info")


def wait_for_subjects(daemon, *wanted):
    wait_until(lambda: subjects(check(daemon)) == sorted(wanted), f"alerts on just {wanted}", timeout=10)
    daemon.wait_for_sweeps()
    assert subjects(check(daemon)) == sorted(wanted)


def test_check_and_events_take_either_end_or_the_host_and_show_no_neighbour(subnet, serve_fabric):
    daemon = serve_fabric(subnet)
    subnet.set_counters("gpu2-1", 1, SymbolErrorCounter=5000)
    subnet.set_counters("leaf1", 3, PortRcvErrors=5000)
    wait_for_subjects(daemon, "leaf1/2", "leaf1/3")
    for name in NAMES:
        verdict = check(daemon, name)
        assert subjects(verdict) == ["leaf1/2"] and verdict["alerts"][0]["far_end"] == "gpu2 mlx5_1/1", name
        events = " ".join(timeline(daemon, name))
        assert "RdmaSymbolErrors" in events and "RdmaLinkErrors" not in events, name
    assert subjects(check(daemon, "leaf1")) == ["leaf1/2", "leaf1/3"]
    assert [check(daemon, name)["status"] for name in ("gpu1", "gpu2 mlx5_0", "gpu", "leaf1/9")] == [
        "ok", "ok", "unknown", "unknown"]


def test_a_host_that_is_gone_keeps_its_names(manager, serve_fabric):
    daemon = serve_fabric(manager.subnet)
    for rail in 0, 1:
        cut(manager, f'Unlink "gpu2-{rail}"')
    daemon.stop()
    daemon.start()
    for name in NAMES:
        assert check(daemon, name)["status"] != "ok", name
        assert daemon.ask("events", name).status == 0
        status, report = verify(daemon, name)
        assert status == 1 and "is down" in report["problems"][0], name
    assert daemon.ask("ack", "gpu2").text.count("gone; it was 40 Gb/s") == 2


def test_counters_cables_and_path_take_either_end_or_the_host(subnet, real_ports):
    def ports(*args):
        return {f"{port['name']}/{port['port']}" for port in subnet.fabric("counters", *args, "--json").json()["ports"]}

    def paths(*names):
        return [(path["from"], path["to"]) for path in subnet.fabric("path", *names, "--json").json()["paths"]]

    cable = {"leaf1/2", "gpu2 mlx5_1/1"}
    assert ports("gpu2") == {"gpu2 mlx5_0/1", "gpu2 mlx5_1/1"}
    assert ports("leaf1/2", "--both-ends") == ports("gpu2 mlx5_1", "--both-ends") == cable
    assert paths("gpu1", "gpu2") == [(f"gpu1 mlx5_{rail}/1", f"gpu2 mlx5_{rail}/1") for rail in (0, 1)]
    assert paths("leaf0/1", "leaf1/2") == [("gpu1 mlx5_0/1", "gpu2 mlx5_1/1")]
    equip(real_ports(subnet))
    assert [ends(found) for found in Cables(subnet, "leaf1/2").all] == [cable]
    assert sorted(min(ends(found)) for found in Cables(subnet, "gpu2").all) == ["gpu2 mlx5_0/1", "gpu2 mlx5_1/1"]


@pytest.mark.parametrize("start, end, others", [
    (["leaf1/2"], ["gpu2 mlx5_1"], ["leaf0/2", "leaf1/3"]), (["gpu2 mlx5_1"], ["leaf1/2"], ["leaf0/2", "leaf1/3"]),
    (["gpu2"], ["gpu2"], ["leaf1/3"]), ([], [], [])], ids=["switch's end", "host's end", "host", "subnet"])
def test_maintenance_covers_its_cables_and_forgets_their_errors(subnet, serve_fabric, start, end, others):
    daemon = serve_fabric(subnet)
    announce(daemon, *start)
    daemon.process.kill()
    assert daemon.start().wait_for_sweeps(1).select("maintenance")
    subnet.set_counters("gpu2-1", 1, LinkDownedCounter=5)
    for switch, port in ("leaf1", 2), ("leaf0", 2), ("leaf1", 3):
        subnet.set_counters(switch, port, SymbolErrorCounter=5000)
    wait_for_subjects(daemon, *others)
    assert daemon.ask("ack", "leaf1/2", check=False).status == 1
    daemon.ask("maintenance", "end", *end)
    assert in_maintenance(daemon) == []
    daemon.wait_for_sweeps()
    wait_for_subjects(daemon, *others)
    for name in "leaf1/2", "gpu2":
        assert not start or [line for line in timeline(daemon, name) if line.startswith("maintenance started by ")]
    subnet.set_counters("leaf1", 2, SymbolErrorCounter=10000)
    wait_for_subjects(daemon, "leaf1/2", *others)


def test_a_cable_that_comes_back_narrow_fails_verify_and_alerts_at_the_end(managed, serve_fabric):
    # One host to a switch, so that only the past can tell.
    subnet = managed(topology.fat_tree(leaves=2, spines=1, hosts_per_leaf=1, rate="4xQDR"))
    daemon = serve_fabric(subnet, config=EAGER)
    announce(daemon, "H2")
    subnet.tool("ibportstate", 3, 1, "width", 1)
    daemon.wait_for_value("fabric_port_rate_bytes_per_second", 10e9 / 8, **daemon.labels("leaf2", 1))
    status, report = verify(daemon, "H2", "--clear")
    assert status == 1 and "1X" in report["problems"][0]
    daemon.ask("maintenance", "end")
    daemon.wait_for_alert("RdmaLinkDegraded")
    said = daemon.ask("ack", "H2/1", "--note", "spare cable").text
    assert "10 Gb/s (1X QDR); it was 40 Gb/s (4X QDR)" in said
    assert [line for line in timeline(daemon, "leaf2/1") if mentions(line, "spare cable", "10 Gb/s")]


def test_verify_watches_both_ends_and_clears_only_that_cable(manager, subnet, serve_fabric):
    daemon = serve_fabric(subnet)
    for port in 2, 3:
        subnet.set_counters("leaf1", port, SymbolErrorCounter=5000)
    wait_for_subjects(daemon, "leaf1/2", "leaf1/3")
    for name, words, disturb in [
            ("leaf1/2", "gpu2 mlx5_1/1: port_symbol", lambda: subnet.set_counters("gpu2-1", 1, SymbolErrorCounter=1)),
            ("gpu2", "leaf1/2: port_receive", lambda: subnet.set_counters("leaf1", 2, PortRcvErrors=1)),
            ("spine1/1", "dropped", lambda: subnet.set_counters("leaf0", 5, LinkDownedCounter=1))]:
        status, report = verify_while(daemon, disturb, name, "--clear")
        assert (status, report["cleared"]) == (1, None) and words in " ".join(report["problems"]), name
    assert verify_while(daemon, lambda: cut(manager, 'Unlink "gpu4-1"'), "gpu4")[0] == 1

    status, report = verify(daemon, "gpu2 mlx5_1", "--clear")
    assert (status, {end["name"] for end in report["ends"]}) == (0, {"leaf1/2", "gpu2 mlx5_1/1"})
    scrape = daemon.wait_for_sweeps()
    assert [alert["port"] for alert in scrape.alerts("RdmaSymbolErrors")] == ["3"]
    assert scrape.label_values("excused_until_timestamp_seconds", "cable") == scrape.label_values(
        "fabric_host_cable_info", "cable", far_end="leaf1/2")

    subnet.set_counters("gpu1-0", 1, SymbolErrorCounter=65535)
    daemon.wait_for_sweeps()
    assert verify(daemon, "leaf0/1")[0] == 3


def test_an_end_that_falls_silent_before_its_link_is_seen_to_drop_is_a_fault(manager, subnet, real_ports, serve_fabric):
    ports = real_ports(subnet)
    daemon = serve_fabric(subnet)

    def drop_in_two_steps():
        ports.silence("gpu4-1", kind="performance")
        daemon.wait_for_log("gives no counters")
        cut(manager, 'Unlink "gpu4-1"')

    status, report = verify_while(daemon, drop_in_two_steps, "gpu4")
    assert status == 1 and "is down" in report["problems"][0]


@pytest.fixture
def ports(subnet, real_ports):
    return equip(real_ports(subnet))


def with_phy(serve_fabric, subnet):
    rules = {"RdmaSignalDegraded": {"for": "0s"}}
    return serve_fabric(subnet, config={"fabric": {"phy": True, "phy_interval": "200ms"}, "rules": rules})


def test_verify_says_whether_the_serial_changed(manager, subnet, ports, serve_fabric):
    def serials():
        status, report = verify(daemon, "leaf1/2", "--clear")
        return status, {(end["serial"], end["earlier_serial"], end["serial_changed"]) for end in report["ends"]}

    plug(ports, "leaf1", 2, serial="OLD")
    daemon = with_phy(serve_fabric, subnet)
    daemon.wait_until(lambda scrape: len(scrape.select("fabric_cable_info", serial="OLD")) == 2, "the serial")
    cut(manager, 'Unlink "leaf1"[2]')
    daemon.wait_until(lambda scrape: not scrape.select("fabric_cable_info", serial="OLD"), "the link to go")
    assert daemon.scrape().value("fabric_host_cable_info", far_end="leaf1/2", serial="OLD") == 1
    plug(ports, "leaf1", 2, serial="NEW")
    cut(manager, 'ReLink "leaf1"[2]')
    daemon.wait_until(lambda scrape: len(scrape.select("fabric_cable_info", serial="NEW")) == 2, "the new serial")
    daemon.stop()
    daemon.start()
    assert serials() == (0, {("NEW", "OLD", True)})
    assert serials() == (0, {("NEW", None, False)})


def test_verify_does_not_pass_a_cable_whose_signal_is_still_bad(subnet, ports, serve_fabric):
    ports.phy.ratios("leaf1", 2, raw=1e-4)
    daemon = with_phy(serve_fabric, subnet)
    daemon.wait_for_alert("RdmaSignalDegraded")
    assert verify(daemon, "gpu2", "--clear")[0] == 1
