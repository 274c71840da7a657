"""The scan's checks on counters. Each fault happens between its two readings, unless it is about the past."""

import pytest

from lab import topology
from lab.fabric import Scan, guid


def scan_with_growth(subnet, node, port, **values):
    return Scan(subnet, meanwhile=lambda: subnet.set_counters(node, port, **values))


def test_growing_symbol_errors_name_both_ends(subnet):
    subnet.set_counters("S2", 1, SymbolErrorCounter=5)
    finding = scan_with_growth(subnet, "S2", 1, SymbolErrorCounter=500).expect("symbol_errors", "critical", "S2", "H3")
    assert (guid(finding["guid"]), finding["port"]) == (topology.small()["S2"].guid, 1)
    assert "495" in finding["message"]


def test_one_symbol_error_at_the_adapters_end_is_a_warning(subnet):
    finding = scan_with_growth(subnet, "H4", 1, SymbolErrorCounter=1).expect("symbol_errors", "warning", "S2", "H4")
    assert "at H4/1" in finding["message"]


def test_receive_integrity_and_overrun_errors(subnet):
    def damage():
        subnet.set_counters("S1", 2, PortRcvErrors=50)
        subnet.set_counters("S2", 1, LocalLinkIntegrityErrors=1)
        subnet.set_counters("S2", 2, ExcessiveBufferOverrunErrors=1)

    scan = Scan(subnet, meanwhile=damage)
    for cable in ("S1", "H2"), ("S2", "H3"), ("S2", "H4"):
        scan.expect("link_errors", "warning", *cable, count=3)


def test_a_drop_and_a_retraining_between_switches(subnet):
    def disturb():
        subnet.set_counters("S1", 3, LinkDownedCounter=1)
        subnet.set_counters("S2", 4, LinkErrorRecoveryCounter=1)

    Scan(subnet, meanwhile=disturb).expect("link_downed", "warning", "S1", "S2", count=2)


def test_drops_that_both_ends_count_are_not_added_up(subnet):
    def drop_twice():
        for switch in "S1", "S2":
            subnet.set_counters(switch, 3, LinkDownedCounter=2)

    Scan(subnet, meanwhile=drop_twice).expect("link_downed", "warning", "S1", "S2")


def test_three_drops_are_flapping_on_a_hosts_link_too(subnet):
    scan_with_growth(subnet, "S2", 1, LinkDownedCounter=3).expect("link_flapping", "critical", "S2", "H3")


@pytest.mark.parametrize("discards, severity", [(5, "warning"), (5000, "critical")])
def test_discards(subnet, discards, severity):
    def send():
        subnet.set_counters("S2", 1, "PortCountersExtended", PortXmitPkts=10**6)
        subnet.set_counters("S2", 1, PortXmitDiscards=discards)

    Scan(subnet, meanwhile=send).expect("discards", severity, "S2", "H3")


def test_congestion_goes_by_the_wait_for_each_packet(subnet):
    def wait():
        subnet.set_counters("S2", 1, PortXmitWait=10**8)
        subnet.set_counters("S1", 2, PortXmitWait=1000)
        subnet.set_counters("S2", 2, PortXmitWait=10**8)
        subnet.set_counters("S2", 2, "PortCountersExtended", PortXmitPkts=10**7)

    Scan(subnet, meanwhile=wait).expect("congestion", "info", "S2", "H3")


def test_congestion_with_discards_is_a_warning(subnet):
    scan = Scan(subnet, config={"rules": {"RdmaPacketLoss": {"enabled": False}}},
                meanwhile=lambda: subnet.set_counters("S2", 1, PortXmitWait=10**8, PortXmitDiscards=5))
    scan.expect("congestion", "warning", "S2", "H3")


def test_a_cable_has_one_finding_whatever_is_wrong_with_it(managed):
    layout = topology.small()
    layout.set_rate("S1", 4, "1xQDR")
    subnet = managed(layout)

    def damage():
        subnet.set_counters("S1", 4, SymbolErrorCounter=500)
        subnet.set_counters("S2", 4, SymbolErrorCounter=900)
        subnet.set_counters("S2", 1, PortRcvErrors=50)

    scan = Scan(subnet, meanwhile=damage)
    assert "narrow_link" in scan.expect("symbol_errors", "critical", "S1", "S2", besides=["link_errors"])["also"]
    assert [finding["check"] for finding in scan.findings] == ["symbol_errors", "link_errors"]


def test_errors_that_no_longer_grow_are_info(subnet):
    subnet.set_counters("S2", 1, SymbolErrorCounter=500, PortRcvErrors=20)
    Scan(subnet).expect("past_errors", "info", "S2", "H3")


def test_a_counter_that_someone_clears_has_not_grown(subnet):
    subnet.set_counters("S2", 1, SymbolErrorCounter=500, PortXmitWait=10**6)
    Scan(subnet, meanwhile=lambda: subnet.tool("perfquery", "-R", 2, 1)).assert_healthy()


def test_a_saturated_counter(subnet):
    subnet.set_counters("S2", 1, VL15Dropped=65535)
    Scan(subnet).expect("saturated_counter", "info", "S2", "H3")


def test_a_cable_whose_errors_are_stuck_is_not_called_healthy(subnet):
    subnet.set_counters("S2", 1, SymbolErrorCounter=65535)
    scan = Scan(subnet)
    assert (scan.status, [finding["check"] for finding in scan.findings]) == (3, ["saturated_counter"])


def test_saturated_32_bit_traffic_is_no_finding_where_64_bits_are_read(subnet):
    subnet.set_counters("S2", 1, PortXmitData=2**32 - 1, PortRcvPkts=2**32 - 1)
    assert Scan(subnet).findings == []


def test_detail_counters_that_have_no_metric_do_no_harm(subnet):
    def discard():
        subnet.set_counters("S2", 1, "PortXmitDiscardDetails", PortNeighborMTUDiscards=9)
        subnet.set_counters("S2", 1, PortXmitDiscards=9)

    Scan(subnet, meanwhile=discard).expect("discards", "warning", "S2", "H3")
