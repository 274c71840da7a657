"""The scan's checks on GUIDs, LIDs, partitions and routers."""

from lab import topology
from lab.fabric import Scan
from lab.topology import End

SMALL = topology.small()
LIMITED_DEFAULT = "Default=0x7fff,ipoib: ALL=limited, SELF=full;\n"


def partition(pkey, layout=SMALL, **members):
    listed = ", ".join(f"{layout[name].guid + 1:#x}={membership}" for name, membership in members.items())
    return f"P{pkey:x}={pkey:#x}: {listed};\n"


def partitioned(simulate, partitions, *args, layout=None):
    subnet = simulate(layout)
    subnet.start_manager("--Pconfig", subnet.file(partitions), *args)
    return subnet


def test_two_hosts_with_one_guid(subnet):
    subnet.console(f'Guid "H4" {SMALL["H3"].guid:#x}')
    # The SA still has H4 under the GUID that it had before.
    Scan(subnet).expect("duplicate_guid", "critical", "H3", "H4", besides=["isolated_node"])


def test_two_switches_with_one_guid(subnet):
    subnet.console(f'Guid "S2" {SMALL["S1"].guid:#x}')
    Scan(subnet).expect("duplicate_guid", "critical", "S1", "S2", besides=["isolated_node"])


def test_two_hosts_with_one_lid(subnet):
    subnet.console('Baselid "H4"[1] 13')
    Scan(subnet).expect("duplicate_lid", "critical", "H3", "H4")


def test_overlapping_lid_ranges(managed):
    # OpenSM gives H3 the LIDs 8 to 11.
    subnet = managed(None, "--lmc", 2)
    subnet.console('Baselid "H4"[1] 10 1')
    Scan(subnet).expect("lmc_overlap", "critical", "H3", "H4")


def test_a_base_lid_that_does_not_suit_its_lmc(managed):
    subnet = managed(None, "--lmc", 2)
    subnet.console('Baselid "H3"[1] 9 1')
    Scan(subnet).expect("lmc_misaligned", "warning", "H3")


def test_a_port_with_a_multicast_lid(subnet):
    subnet.console(f'Baselid "H4"[1] {0xc001}')
    Scan(subnet).expect("invalid_lid", "warning", "H4")


def test_an_active_port_that_the_sa_does_not_know(subnet):
    subnet.console('Baselid "H4"[1] 40')
    assert subnet.tool("saquery", "NR", 40).text == ""
    # No switch has a route to that LID either, which would lead the cable's finding.
    others = {rule: {"enabled": False} for rule in ("RdmaFabricRouting", "RdmaFabricNodeSilent")}
    Scan(subnet, config={"rules": others}).expect("unknown_to_sa", "warning", "H4")
    assert "unknown_to_sa" in Scan(subnet).checks()


def test_two_nodes_with_one_description(managed):
    layout = topology.small()
    layout["H4"].description = "H3"
    Scan(managed(layout)).expect("duplicate_description", "info", "H3")


def test_a_host_alone_in_its_partition(simulate):
    subnet = partitioned(simulate, LIMITED_DEFAULT + partition(0x10, H2="full", H3="full") + partition(0x20, H4="full"))
    Scan(subnet).expect("pkey_mismatch", "warning", "H4")


def test_a_partition_without_a_full_member(simulate):
    subnet = partitioned(simulate, "Default=0x7fff: ALL=full;\n" + partition(0x123, H2="limited", H3="limited"))
    assert "123" in Scan(subnet).expect("pkey_mismatch", "warning")["message"]


def test_tenants_apart_are_healthy_and_hidden_ones_are_not_unknown_to_the_sa(simulate):
    subnet = partitioned(simulate, LIMITED_DEFAULT + partition(0x10, H1="full", H2="limited", H3="full")
                         + partition(0x20, H3="full", H4="limited"))
    Scan(subnet).assert_healthy()
    # The SA shows H2 only the nodes that it may talk to.
    assert subnet.tool("saquery", "NR", 14, on="H2").text == ""
    assert Scan(subnet, on="H2").findings == []


ROUTABLE = ("--subnet_prefix", "0xfec0000000000001")


def with_router():
    """Every port's GUID ends in its LID, as a router needs."""
    layout = topology.small()
    layout.add("R1", "router", 15)
    layout.connect(End("R1", 1), End("S2", 5))
    for node in layout.nodes.values():
        if node.type != "switch":
            node.guid = 0x2c90300d00000 + (node.lid << 16) + node.lid - 1
    return layout


def test_a_router_that_is_set_up_right(managed):
    Scan(managed(with_router(), *ROUTABLE)).assert_healthy()


def test_a_router_with_the_link_local_prefix(managed):
    assert "fe80" in Scan(managed(with_router())).expect("router_prefix", "warning")["message"]


def test_a_partition_that_no_router_is_in(simulate):
    layout = with_router()
    partitions = "Default=0x7fff: ALL=full;\n" + partition(0x123, layout, H2="full", H3="full")
    scan = Scan(partitioned(simulate, partitions, *ROUTABLE, layout=layout))
    assert "123" in scan.expect("router_partitions", "warning")["message"]


def test_a_host_without_a_routable_gid(managed):
    layout = with_router()
    layout["H3"].guid += 0x100
    Scan(managed(layout, *ROUTABLE)).expect("router_gid", "warning", "H3")
