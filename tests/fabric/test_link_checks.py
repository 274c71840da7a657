"""The scan's checks on cables and on nodes that do not answer."""

import pytest

from lab import ib_diags, topology
from lab.fabric import Scan, guid
from lab.topology import End

# OpenSM would otherwise repair the fault as soon as a switch reports it.
DEAF = ["sweep_on_trap FALSE"]


@pytest.mark.parametrize("rate, check", [("1xQDR", "narrow_link"), ("4xSDR", "slow_link")])
def test_less_than_a_parallel_cable(managed, rate, check):
    layout = topology.small()
    layout.set_rate("S1", 4, rate)
    assert Scan(managed(layout)).expect(check, "warning", "S1", "S2")["port"] == 4


@pytest.mark.parametrize("rate, check", [("2xHDR", "narrow_link"), ("4xEDR", "slow_link")])
def test_less_than_the_switchs_other_cables(managed, rate, check):
    layout = topology.fat_tree(leaves=2, spines=2)
    layout.set_rate("H11", 1, rate)
    Scan(managed(layout)).expect(check, "warning", "leaf2", "H11")


def test_an_older_model_may_be_slower(managed):
    layout = topology.fat_tree(leaves=2, spines=2)
    layout.set_rate("H11", 1, "4xEDR")
    layout["H11"].model = 0x1013
    Scan(managed(layout)).assert_healthy()


@pytest.mark.parametrize("flag, met, unmet, check", [("--expect-width", "4X", "8X", "narrow_link"),
                                                     ("--expect-speed", "QDR", "HDR", "slow_link")])
def test_less_than_expected(subnet, flag, met, unmet, check):
    Scan(subnet, flag, met).assert_healthy()
    Scan(subnet, flag, unmet).expect(check, "warning", "S2", "H4", count=6)


def test_expectations_match_either_end_and_later_ones_win(subnet):
    expect = [{"match": "H*", "speed": "HDR"}, {"match": "H[124]", "speed": "QDR"}]
    Scan(subnet, config={"fabric": {"expect": expect}}).expect("slow_link", "warning", "S2", "H3")


def test_an_expectation_replaces_the_comparison_with_other_cables(managed):
    layout = topology.small()
    layout.set_rate("S1", 4, "1xQDR")
    Scan(managed(layout), "--expect-width", "1X").assert_healthy()


def test_a_rule_sets_the_severity(subnet):
    scan = Scan(subnet, "--expect-width", "8X", config={"rules": {"RdmaLinkDegraded": {"critical": 1}}})
    scan.expect("narrow_link", "critical", "H3", count=6)


def test_an_override_goes_by_the_nodes_name(managed):
    layout = topology.fat_tree(leaves=2, spines=2)
    layout.set_rate("H11", 1, "2xHDR")
    subnet = managed(layout)
    off = {"RdmaLinkDegraded": {"enabled": False}}
    Scan(subnet, config={"overrides": [{"match": "H12", "rules": off}]}).expect("narrow_link", "warning", "H11")
    Scan(subnet, config={"overrides": [{"match": "H11", "rules": off}]}).assert_healthy()


def test_a_link_stuck_in_init(managed):
    subnet = managed(settings=DEAF)
    subnet.console('Unlink "S2"[1]', 'ReLink "S2"[1]')
    assert ib_diags.fields(subnet.tool("smpquery", "portinfo", 2, 1).text)["LinkState"] == "Initialize"
    Scan(subnet).expect("link_init", "warning", "S2", "H3")


def test_a_silent_host_leaves_a_partial_result_and_the_rest_is_checked(subnet):
    subnet.console('Error "H3"[1] 100')
    subnet.set_counters("H4", 1, SymbolErrorCounter=9)
    scan = Scan(subnet)
    assert guid(scan.expect("silent_node", "warning", "S2/1", "H3")["guid"]) == topology.small()["H3"].guid
    assert scan.report["partial"] and scan.report["unchecked"]
    assert "past_errors" in scan.checks()


def test_a_silent_switch(subnet):
    subnet.console('Error "S2" 100')
    scan = Scan(subnet)
    scan.expect("silent_node", "warning", "S2", "S1/3", "S1/4", besides=["isolated_node"])
    assert scan.report["partial"]


def test_a_node_that_gives_no_counters(subnet):
    subnet.console('Error "H3"[1] 100 18')
    scan = Scan(subnet)
    scan.expect("silent_node", "warning", "H3")
    assert scan.report["partial"] and scan.report["unchecked"]


def test_what_could_not_be_checked_is_not_healthy(subnet):
    subnet.console('Error "H3"[1] 100 18')
    scan = Scan(subnet, config={"rules": {"RdmaFabricNodeSilent": {"enabled": False}}})
    assert (scan.status, scan.findings, scan.report["partial"]) == (3, [], True)
    assert all(entry["check"] and entry["reason"] for entry in scan.report["unchecked"])


def test_a_node_that_the_sa_knows_but_no_cable_leads_to(managed):
    subnet = managed(settings=DEAF)
    subnet.console('Unlink "S2"[2]')
    assert ib_diags.record(subnet, "NR", 14)["NodeDescription"] == "H4"
    Scan(subnet).expect("isolated_node", "warning", "H4")


def test_a_switch_without_an_active_link(managed):
    layout = topology.small()
    layout.add("S3", "switch", 3, ports=8)
    layout.connect(End("S2", 5), End("S3", 1))
    subnet = managed(layout, settings=DEAF)
    subnet.console('Unlink "S2"[5]', 'ReLink "S2"[5]')
    Scan(subnet).expect("isolated_node", "warning", "S3", besides=["link_init"])


def test_this_port_without_a_link(subnet):
    subnet.console('Unlink "S1"[2]')
    Scan(subnet, on="H2").expect("isolated_node", "critical", "H2")
