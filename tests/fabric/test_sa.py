"""`fabric sa` against saquery. The simulator cuts every table to one packet, so saquery is asked record by record."""

from lab import ib_diags, topology
from lab.fabric import complaints, guid, mentions

SMALL = topology.small()
BROADCAST = "ff12:401b:ffff::ffff:ffff"
GIDS = {"H2": "fe80::2:c903:b0:c1", "H3": "fe80::2:c903:b0:d1", "H4": "fe80::2:c903:b0:e1", "H1": "fe80::2:c903:b0:b1"}
TYPES = {"Switch": "switch", "Channel Adapter": "adapter"}


def records(subnet, *args):
    report = subnet.fabric("sa", *args, "--json").json()
    assert not report["partial"]
    return report["records"]


def test_nodes(subnet):
    found = records(subnet, "nodes")
    assert sorted(node["lid"] for node in found) == [1, 2, 11, 12, 13, 14]
    for ours in found:
        theirs = ib_diags.record(subnet, "NR", ours["lid"])
        assert (guid(ours["guid"]), guid(ours["port_guid"]), ours["port"], ours["type"], ours["description"]) == (
            guid(theirs["node_guid"]), guid(theirs["port_guid"]), int(theirs["port_num"]), TYPES[theirs["node_type"]],
            theirs["NodeDescription"])
    assert mentions(subnet.fabric("sa", "nodes").text, *SMALL.nodes)


def test_a_node_by_its_guid_or_its_ports(subnet):
    for key in SMALL["H3"].guid, SMALL["H3"].guid + 1:
        assert [(node["lid"], node["name"]) for node in records(subnet, "node", f"{key:#x}")] == [(13, "H3")]
    absent = subnet.fabric("sa", "node", "0x123456", check=False)
    assert absent.status == 1 and "123456" in absent.text + complaints(absent)


def test_links_of_more_than_a_packet_and_of_a_switch_that_fills_one(managed):
    layout = topology.fat_tree(leaves=2, spines=1, hosts_per_leaf=30)
    subnet = managed(layout)
    found = sorted((r["from_lid"], r["from_port"], r["to_lid"], r["to_port"]) for r in records(subnet, "links"))
    assert found == sorted((node.lid, port, layout[far.node].lid, far.port)
                           for node in layout.nodes.values() for port, far in node.peers.items())
    for lid, port, to_lid, to_port in found[::12]:
        theirs = ib_diags.record(subnet, "LR", f"{lid}/{port}")
        assert (int(theirs["ToLID"]), int(theirs["ToPort"])) == (to_lid, to_port)
    assert len(subnet.fabric("sa", "links").text.splitlines()) >= len(found)


def test_more_groups_than_fit_a_packet(simulate):
    subnet = simulate()
    subnet.start_manager("--Pconfig", subnet.file(
        "".join(f"P{pkey}={pkey:#x},ipoib,mtu=4,rate=3: ALL=full;\n" for pkey in (0x7fff, 1, 2, 3, 4))))
    groups = records(subnet, "groups")
    assert len({group["mgid"] for group in groups}) == len(groups) == 5
    for ours in groups:
        theirs = ib_diags.record(subnet, "MCMR", "--mgid", ours["mgid"])
        assert (theirs["mtu"], theirs["rate"]) == ("0x84", "0x83")
        assert ours["rate_bits_per_second"] == 10e9
        assert (ours["mlid"], ours["pkey"], ours["mtu"], ours["rate"]) == (
            int(theirs["mlid"], 16), theirs["pkey"], 2048, "10 Gb/s")
    assert mentions(subnet.fabric("sa", "groups").text, *(group["mgid"] for group in groups))


def test_more_members_than_fit_a_packet(managed):
    subnet = managed(settings=["sa_key 0x1234"])
    for name, gid in GIDS.items():
        subnet.join_group(name, BROADCAST, gid, manager_lid=11)
    theirs = ib_diags.record(subnet, "--smkey", "0x1234", "MCMR", "--gid", GIDS["H3"])
    assert (theirs["MGID"], theirs["mlid"], theirs["JoinState"]) == (BROADCAST, "0xc000", "0x1")

    key = ["--sa-key-file", subnet.file("0x1234\n")]
    assert sorted((r["mgid"], r["mlid"], r["port_gid"], r["join_state"]) for r in records(subnet, "members", *key)) == [
        (BROADCAST, 0xc000, gid, 1) for gid in sorted(GIDS.values())]
    assert mentions(subnet.fabric("sa", "members", *key).text, *GIDS.values())


def test_members_hidden_for_want_of_the_key_do_not_read_as_none(managed):
    subnet = managed(settings=["sa_key 0x1234"])
    subnet.join_group("H3", BROADCAST, GIDS["H3"], manager_lid=11)
    assert [r["port_gid"] for r in records(subnet, "members", "--sa-key-file", subnet.file("0x1234"))] == [GIDS["H3"]]
    for wrong in [], ["--sa-key-file", subnet.file("0x4321\n"), "--timeout", "50ms", "--retries", 0]:
        result = subnet.fabric("sa", "members", *wrong, check=False)
        assert result.status == 1 and "key" in result.text + complaints(result)


def test_more_managers_than_fit_a_packet(subnet, manager, standby):
    manager.add_standby("H2", priority=3)
    found = sorted(records(subnet, "managers"), key=lambda manager: manager["lid"])
    assert [(manager["lid"], manager["priority"]) for manager in found] == [(11, 10), (12, 3), (13, 5)]
    for ours in found:
        theirs = ib_diags.record(subnet, "SMIR", ours["lid"])
        assert guid(ours["guid"]) == guid(theirs["GUID"])
    assert [manager["state"].lower() == "master" for manager in found] == [True, False, False]
    assert mentions(subnet.fabric("sa", "managers").text, *(manager["guid"] for manager in found))


def test_without_a_manager_there_is_no_empty_table(simulate):
    result = simulate().fabric("sa", "nodes", check=False)
    assert result.status == 1 and "manager" in result.text + complaints(result)
