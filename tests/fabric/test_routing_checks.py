"""The scan's checks on forwarding tables, and `path` over a broken one."""

import pytest

from lab import ib_diags, topology
from lab.fabric import Scan, mentions

RING = [f"S{number}" for number in range(1, 6)]


@pytest.fixture
def misrouted(simulate):
    """Starts the small subnet with one entry of S2's table changed, or without it."""
    def start(lid, port):
        tables = {"S1": {1: 0, 2: 3, 11: 1, 12: 2, 13: 3, 14: 4},
                  "S2": {1: 3, 2: 0, 11: 3, 12: 4, 13: 1, 14: 2, lid: port}}
        layout, text = topology.small(), ""
        for name, table in tables.items():
            switch = layout[name]
            text += f"Unicast lids [0x0-0xe] of switch Lid {switch.lid} guid {switch.guid:#018x} ({name}):\n"
            text += "".join(f"{entry:#06x} {out:03}\n" for entry, out in table.items() if out is not None)
        subnet = simulate(layout)
        subnet.start_manager("-R", "file", "--lfts_file", subnet.file(text))
        assert ib_diags.routes(subnet, 2).get(lid) == port
        return subnet

    return start


@pytest.mark.parametrize("port", [None, 7, 1], ids=["no entry", "a port without a cable", "another host"])
def test_a_forwarding_hole(misrouted, port):
    Scan(misrouted(14, port)).expect("forwarding_hole", "critical", "S2", "H4")


def test_a_forwarding_loop(misrouted):
    Scan(misrouted(13, 3)).expect("forwarding_loop", "critical", "S1", "S2", "H3")


@pytest.mark.parametrize("lid, port", [(14, None), (13, 3)], ids=["hole", "loop"])
def test_path_shows_how_far_packets_get(misrouted, lid, port):
    subnet = misrouted(lid, port)
    result = subnet.fabric("path", "H1", lid, "--json", check=False)
    path = result.json()
    assert (result.status, path["reached"], path["record"]) == (1, False, None)
    assert [hop["to"]["name"] for hop in path["hops"][:2]] == ["S1", "S2"]
    assert mentions(path["problem"], "S2") if port is None else "loop" in path["problem"]
    assert path["problem"] in subnet.fabric("path", "H1", lid, check=False).text


def test_shortest_paths_on_a_ring_are_a_credit_loop(managed):
    Scan(managed(topology.ring(), "-R", "minhop")).expect("credit_loop", "critical", *RING)


def test_up_down_routing_on_a_ring_is_none(simulate):
    layout = topology.ring()
    subnet = simulate(layout)
    manager = subnet.start_manager("-R", "updn", "--root_guid_file", subnet.file(f"{layout['S1'].guid:#x}\n"))
    assert "updn tables configured" in manager.log()
    scan = Scan(subnet)
    scan.assert_healthy()
    assert scan.findings == []


def test_a_cycle_over_several_service_levels_is_unverified(managed):
    scan = Scan(managed(topology.ring(), "-R", "dfsssp", "--qos"))
    assert "unverified" in scan.expect("credit_loop", "info", *RING)["message"].lower()
