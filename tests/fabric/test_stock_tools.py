"""Nodes, links, counters, tables and paths agree with infiniband-diags."""

import itertools
import os
from pathlib import Path

import pytest

from lab import ib_diags, topology
from lab.fabric import Scan, cables, guid
from lab.topology import End

CAPTURES = os.environ.get("RDMAWATCH_CAPTURES")
CAPTURED = sorted(file.parent.name for file in Path(CAPTURES).glob("*/ibnetdiscover.txt")) if CAPTURES else []

# The metric of each field of PortCounters, and a value that no other field has.
ERRORS = {
    "SymbolErrorCounter": ("port_symbol_errors", 60001),
    "LinkErrorRecoveryCounter": ("port_link_error_recoveries", 202),
    "LinkDownedCounter": ("port_link_downed", 203),
    "PortRcvErrors": ("port_receive_errors", 60004),
    "PortRcvRemotePhysicalErrors": ("port_receive_remote_physical_errors", 60005),
    "PortRcvSwitchRelayErrors": ("port_receive_switch_relay_errors", 60006),
    "PortXmitDiscards": ("port_transmit_discards", 60007),
    "PortXmitConstraintErrors": ("port_transmit_constraint_errors", 208),
    "PortRcvConstraintErrors": ("port_receive_constraint_errors", 209),
    "LocalLinkIntegrityErrors": ("port_local_link_integrity_errors", 10),
    "ExcessiveBufferOverrunErrors": ("port_excessive_buffer_overrun_errors", 11),
    "VL15Dropped": ("port_vl15_dropped", 60012),
    "PortXmitWait": ("port_transmit_wait_ticks", 4000000013),
}
# The metric of each field of PortCountersExtended, and its scale: data is counted in words of four bytes.
TRAFFIC = {
    "PortXmitData": ("port_transmit_bytes", 4),
    "PortRcvData": ("port_receive_bytes", 4),
    "PortXmitPkts": ("port_transmit_packets", 1),
    "PortRcvPkts": ("port_receive_packets", 1),
    "PortUnicastXmitPkts": ("port_transmit_unicast_packets", 1),
    "PortUnicastRcvPkts": ("port_receive_unicast_packets", 1),
    "PortMulticastXmitPkts": ("port_transmit_multicast_packets", 1),
    "PortMulticastRcvPkts": ("port_receive_multicast_packets", 1),
}


def assert_same_topology(subnet):
    nodes, links = ib_diags.discover(subnet)
    found = subnet.fabric("nodes", "--json").json()["nodes"]
    assert len(found) == len(nodes) > 1
    assert {guid(n["guid"]): (n["type"], n["description"].strip(), n["lid"], n["ports"]) for n in found} == nodes
    assert cables(subnet.fabric("links", "--json").json()["links"]) == links


@pytest.mark.skipif(not CAPTURES, reason="NOT RUN: RDMAWATCH_CAPTURES is not set")
@pytest.mark.parametrize("name", CAPTURED)
def test_captured_topologies_equal_ibnetdiscovers(simulate, name):
    # Directed routes need no subnet manager, which takes long over thousands of nodes.
    assert_same_topology(simulate(Path(CAPTURES, name, "ibnetdiscover.txt")))


def test_every_width_and_speed_a_router_and_odd_cabling(managed):
    layout = topology.small()
    layout["S1"].ports = 16
    for port, rate in enumerate(["1xSDR", "4xDDR", "8xQDR", "12xQDR", "4xFDR", "4xEDR", "2xHDR", "4xHDR"], start=5):
        layout.add_host(f"X{port}", 20 + port, End("S1", port), rate)
    layout.add("router", "router", 40)
    layout.connect(End("router", 1), End("S2", 5))
    layout.add("dual", "adapter", 50, ports=2)
    layout.connect(End("dual", 1), End("S1", 13))
    layout.connect(End("dual", 2), End("S2", 6))
    layout.connect(End("S2", 7), End("S2", 8))
    assert_same_topology(managed(layout))


def test_two_hosts_without_a_switch(managed):
    layout = topology.Topology()
    layout.add("H1", "adapter", 11)
    layout.add_host("H2", 12, End("H1", 1))
    subnet = managed(layout)
    assert_same_topology(subnet)
    Scan(subnet).assert_healthy()


def test_a_split_switch_with_81_ports(managed):
    layout = topology.small()
    layout["S2"].ports = 81
    layout.add_host("H81", 81, End("S2", 81), "2xHDR")
    subnet = managed(layout)
    assert_same_topology(subnet)
    subnet.set_counters("S2", 81, SymbolErrorCounter=7)
    (port,) = subnet.fabric("counters", "S2/81", "--json").json()["ports"]
    assert port["counters"]["port_symbol_errors"] == 7


def test_counters_equal_perfquerys(subnet):
    for node, port in ("S2", 2), ("H3", 1):
        subnet.set_counters(node, port, **{field: value for field, (_, value) in ERRORS.items()})
        subnet.set_counters(node, port, "PortCountersExtended",
                            **{field: (number + 1) * 10**12 for number, field in enumerate(TRAFFIC)})
    linked = [(node.lid, port) for node in topology.small().nodes.values() for port in node.peers]
    # The queries themselves are traffic, so ours must lie between two of perfquery's.
    before = {end: ib_diags.counters(subnet, *end) for end in linked}
    ports = subnet.fabric("counters", "--json").json()["ports"]
    after = {end: ib_diags.counters(subnet, *end) for end in linked}
    assert before[2, 2]["SymbolErrorCounter"] == 60001

    assert sorted((port["lid"], port["port"]) for port in ports) == sorted(linked)
    for port in ports:
        end, ours = (port["lid"], port["port"]), port["counters"]
        assert {field: ours[name] for field, (name, _) in ERRORS.items()} == {f: after[end][f] for f in ERRORS}, end
        for field, (name, scale) in TRAFFIC.items():
            assert before[end][field] * scale <= ours[name] <= after[end][field] * scale, (end, name)
        assert port["saturated"] == []


def test_tables_equal_ibroutes(managed):
    # 76 LIDs: more than one block of a table.
    subnet = managed(topology.fat_tree())
    switches = subnet.fabric("routes", "--json").json()["switches"]
    assert sorted(switch["lid"] for switch in switches) == list(range(1, 13))
    for switch in switches:
        assert len(switch["routes"]) == 76
        assert {route["lid"]: route["port"] for route in switch["routes"]} == ib_diags.routes(subnet, switch["lid"])


def test_paths_equal_ibtracerts(managed):
    subnet = managed(topology.fat_tree())
    spine, neighbours, distant = 1, (13, 14), 76
    for source, destination in itertools.permutations([spine, *neighbours, distant], 2):
        path = subnet.fabric("path", source, destination, "--json").json()
        assert path["reached"]
        assert [(hop["from"]["port"], hop["to"]["port"], hop["to"]["name"]) for hop in path["hops"]] == \
            ib_diags.trace(subnet, source, destination) != []


@pytest.mark.parametrize("routing", [("-R", "minhop"), ("-R", "ftree"), ("-R", "minhop", "--lmc", 2)], ids=str)
def test_a_healthy_fat_tree_has_no_finding(managed, routing):
    scan = Scan(managed(topology.fat_tree(), *routing))
    scan.assert_healthy()
    assert scan.findings == []
