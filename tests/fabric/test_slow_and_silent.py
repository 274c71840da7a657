"""A busy master is not a dead one, a BUSY port is not missing, and a silent node is not gone."""

import json
import re

import pytest

from lab import topology
from lab.fabric import Scan, complaints, mentions
from lab.port_journal import FORWARDING_TABLE, NODE_INFO, P_KEY_TABLE, PORT_INFO, SM_INFO
from lab.wait import wait_until

HASTY = ["--timeout", "200ms", "--retries", 0]
UNKNOWN = 3


@pytest.fixture
def ports(subnet, real_ports):
    return real_ports(subnet)


def report_of(daemon):
    return json.loads(daemon.get("/api/v1/fabric").body)


def assert_only_unchecked(scan):
    assert (scan.findings, scan.status, scan.report["partial"]) == ([], UNKNOWN, True)
    return " ".join(gap["reason"] for gap in scan.report["unchecked"])


def test_scan_waits_for_a_master_that_is_routing(subnet, ports):
    ports.hold_master(1)
    Scan(subnet, "--timeout", "200ms", on="H2").assert_healthy()
    assert ports.count(attribute=SM_INFO, outcome="late")


def test_a_master_whose_administrator_is_held_is_still_the_master(subnet, ports):
    ports.silence(kind="sa")
    assert "administrator" in assert_only_unchecked(Scan(subnet, *HASTY, on="H2"))


@pytest.mark.parametrize("args, config", [(["--manager-patience", "300ms"], None),
                                          ([], {"fabric": {"manager_patience": "0s"}})], ids=["flag", "config"])
def test_scan_gives_up_when_its_patience_ends(subnet, ports, args, config):
    ports.hold_master(20)
    Scan(subnet, *HASTY, *args, config=config, on="H2").expect("no_master_sm", "critical")


def test_a_master_that_starts_to_route_during_the_scan(subnet, ports):
    scan = Scan(subnet, *HASTY, on="H2", meanwhile=lambda: ports.hold_master(3600))
    assert scan.findings == [] and ports.count(attribute=SM_INFO, outcome="late")


@pytest.mark.parametrize("patience", ["soon", "-1s", "1000h"])
def test_a_patience_that_makes_no_sense_is_refused(subnet, patience):
    result = subnet.fabric("nodes", f"--manager-patience={patience}", check=False)
    assert result.status == 2 and "--manager-patience" in complaints(result)


def test_the_daemon_sweeps_on_while_the_master_is_routing(subnet, ports, serve_fabric):
    daemon = serve_fabric(subnet, *HASTY, on="H2", config={"fabric": {"manager_patience": "5m"}})
    ports.forget()
    with ports.hold_master(3600):
        wait_until(lambda: ports.count(attribute=SM_INFO, outcome="late") >= 3, "questions to the master")
        subnet.set_counters("S2", 1, PortXmitWait=5)
        scrape = daemon.wait_for_value("fabric_port_transmit_wait_ticks_total", 5, **daemon.labels("S2", 1))
        assert scrape.select("fabric_finding") == []
    assert daemon.wait_for_sweeps().select("fabric_finding") == []
    assert "RdmaFabricSubnetManager" not in daemon.ask("events").text
    assert ports.count(kind="smp", attribute=FORWARDING_TABLE) == 0


def test_the_daemon_alerts_when_its_patience_ends_and_clears_when_the_master_answers(subnet, ports, serve_fabric):
    daemon = serve_fabric(subnet, *HASTY, on="H2", config={"fabric": {"manager_patience": "500ms"}})
    with ports.hold_master(3600):
        assert daemon.wait_for_alert("RdmaFabricSubnetManager")["check"] == "no_master_sm"
    daemon.wait_for_no_alert()
    wait_until(lambda: not report_of(daemon)["partial"], "a whole report")


def test_a_dead_master_gets_no_patience(manager, ports, serve_fabric):
    daemon = serve_fabric(manager.subnet, on="H2", config={"fabric": {"manager_patience": "5m"}})
    manager.kill()
    assert daemon.wait_for_alert("RdmaFabricSubnetManager")["check"] == "no_master_sm"


@pytest.mark.parametrize("m_key", [0, 0x1234], ids=["no key", "with a key"])
def test_a_cut_cable_on_the_way_to_the_master_is_no_loss_of_the_master(simulate, real_ports, serve_fabric, m_key):
    subnet = simulate(topology.fat_tree(leaves=3, spines=2, hosts_per_leaf=2))
    manager = subnet.start_manager(on="H6")
    real_ports(subnet).keys(None, m_key=m_key)
    args = ["--m-key-file", subnet.file(hex(m_key))] if m_key else []
    # No sweep helps, and one request at a time makes the route go by the first spine.
    daemon = serve_fabric(subnet, *args, "--smp-window", 1, config={"fabric": {"sweep_interval": "1h"}})
    with manager.reconfiguring():
        subnet.console('Unlink "leaf1"[3]')
    daemon.wait_for_alert("RdmaFabricLinkLost")
    assert len(report_of(daemon)["nodes"]) == 11
    assert not re.search("RdmaFabricSubnetManager|RdmaFabricNodeSilent", daemon.ask("events").text)


def test_a_brief_busy_changes_nothing(subnet, ports):
    with ports.together():
        for attribute in NODE_INFO, PORT_INFO, P_KEY_TABLE, FORWARDING_TABLE, SM_INFO:
            ports.busy(kind="smp", attribute=attribute, first=3)
        for kind in "sa", "performance":
            ports.busy(kind=kind, first=3)
    scan = Scan(subnet, on="H2")
    scan.assert_healthy()
    assert (len(scan.report["links"]), ports.count(outcome="status")) == (6, 21)


@pytest.mark.parametrize("node, choice", [("S2", {"attribute": PORT_INFO, "port": 2}), ("H4", {}), ("S2", {})],
                         ids=["a port", "a host", "a switch"])
def test_what_stays_busy_makes_a_listing_partial_and_is_no_fault(subnet, ports, node, choice):
    ports.busy(node, kind="smp", **choice)
    result = subnet.fabric("links", "--json", *HASTY, check=False)
    assert (result.status, result.json()["partial"]) == (1, True)
    assert "BUSY" in subnet.fabric("nodes", *HASTY, check=False).text
    assert "BUSY" in assert_only_unchecked(Scan(subnet, *HASTY))


def test_a_busy_port_is_no_lost_cable_and_is_not_saved(subnet, ports):
    state = ["--state-dir", subnet.host.scratch()]
    subnet.fabric("diff", "--save", *state)
    ports.busy("S2", kind="smp", attribute=PORT_INFO, port=2)
    result = subnet.fabric("diff", "--json", *state, *HASTY, check=False)
    assert (result.status, result.json()["partial"], result.json()["changes"]) == (2, True, [])
    assert subnet.fabric("diff", "--save", *state, *HASTY, check=False).status == 2


def test_a_port_that_does_not_exist_leaves_the_listing_whole(subnet, ports):
    ports.refuse(0x1c, "S2", kind="smp", attribute=PORT_INFO, port=8)
    Scan(subnet).assert_healthy()
    assert ports.count(outcome="status") == 1


@pytest.mark.parametrize("node, choice, check", [
    ("S2", {"kind": "performance"}, "counters"), (None, {"kind": "sa"}, "unknown_to_sa"),
    ("S2", {"kind": "smp", "attribute": FORWARDING_TABLE}, "routing"),
    ("H3", {"kind": "smp", "attribute": P_KEY_TABLE}, "pkey_mismatch")], ids=["counters", "SA", "routes", "P_Keys"])
def test_what_stays_busy_is_unchecked(subnet, ports, node, choice, check):
    ports.busy(node, **choice)
    scan = Scan(subnet, *HASTY)
    assert_only_unchecked(scan)
    assert [gap["check"] for gap in scan.report["unchecked"]] == [check]
    assert ports.count(outcome="status") < 50


def test_a_busy_administrator_is_named_as_such(subnet, ports):
    ports.busy(kind="sa")
    result = subnet.fabric("sa", "nodes", *HASTY, check=False)
    assert result.status != 0 and "busy" in complaints(result).lower()


def test_an_own_port_that_is_busy_is_not_blamed_on_a_key(subnet, ports):
    ports.busy("H1", kind="smp")
    result = subnet.fabric("nodes", *HASTY, check=False)
    assert result.status != 0 and "busy" in complaints(result).lower() and "M_Key" not in complaints(result)


@pytest.mark.parametrize("node, choice", [
    ("S2", {"kind": "smp", "attribute": PORT_INFO, "port": 2}), ("H4", {"kind": "smp"}),
    ("S2", {"kind": "performance"}), (None, {"kind": "sa"}), ("S2", {"kind": "smp", "attribute": FORWARDING_TABLE}),
    ("H3", {"kind": "smp", "attribute": P_KEY_TABLE})], ids=["a port", "a host", "counters", "SA", "routes", "P_Keys"])
def test_the_daemon_asks_again_what_was_busy(subnet, ports, serve_fabric, node, choice):
    with ports.busy(node, **choice):
        daemon = serve_fabric(subnet, *HASTY)
        assert report_of(daemon)["partial"]
    wait_until(lambda: not report_of(daemon)["partial"], "a whole report", timeout=15)
    assert len(report_of(daemon)["links"]) == 6 and "firing" not in daemon.ask("events").text


def test_a_port_that_is_busy_at_a_later_survey_is_not_gone(subnet, ports, serve_fabric):
    daemon = serve_fabric(subnet, *HASTY, config={"fabric": {"discovery_interval": "100ms"}})
    with ports.busy("S2", kind="smp", attribute=PORT_INFO, port=2):
        wait_until(lambda: report_of(daemon)["partial"], "a survey that meets the port")
    wait_until(lambda: not report_of(daemon)["partial"], "a whole report")
    events = daemon.ask("events").text
    assert "gone" not in events and "firing" not in events


@pytest.mark.parametrize("node", ["H4", "S2"])
@pytest.mark.parametrize("from_the_start", [True, False], ids=["from the start", "later"])
def test_a_silent_node_is_back_at_the_next_sweep(subnet, ports, serve_fabric, node, from_the_start):
    silence = from_the_start and ports.silence(node)
    daemon = serve_fabric(subnet, *HASTY)
    silence = silence or ports.silence(node)
    daemon.wait_for_alert("RdmaFabricNodeSilent", check="silent_node")
    wait_until(lambda: node not in [found["name"] for found in report_of(daemon)["nodes"]], "the node to be missed")
    assert any(mentions(finding["message"], node) for finding in report_of(daemon)["findings"])
    silence.end()
    # One sweep may be under way, and the scrape may be a sweep behind.
    scrape = daemon.wait_for_sweeps(3)
    assert len(scrape.select("fabric_port_symbol_errors_total")) == 12
    daemon.wait_for_no_alert()
    events = daemon.ask("events").text
    assert "RdmaFabricLinkLost" not in events and "is gone" not in events


def test_a_node_that_stays_silent_costs_one_request_a_sweep(subnet, ports, serve_fabric):
    ports.silence("H4")
    daemon = serve_fabric(subnet, "--timeout", "200ms")
    daemon.wait_for_alert("RdmaFabricNodeSilent")
    before = daemon.wait_for_sweeps(1).value("fabric_sweeps_total")
    ports.forget()
    daemon.wait_for_sweeps(4)
    asked = ports.count(node="H4")
    assert 2 <= asked <= daemon.scrape().value("fabric_sweeps_total") - before + 2
    assert ports.count(kind="smp", attribute=FORWARDING_TABLE) == 0
