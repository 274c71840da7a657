"""Widths, speeds and partitions that are as designed are no finding, and true faults among them still are."""

import itertools
import signal
from dataclasses import replace

import pytest

from lab import topology
from lab.fabric import Scan, ends
from lab.port_modes import MODES, UP_TO_EDR

CONNECTX_5, CONNECTX_6, CONNECTX_7 = 0x1017, 0x101b, 0x1021
FULL_BOARD, HALF_BOARD = "MT_0000000223", "MT_0000000222"
UNSUPPORTED = 0x0c
CHIPS = {"HDR": CONNECTX_6, "NDR": CONNECTX_7, "XDR": 0x1023}


def at(mode, active, **changes):
    return replace(MODES[mode], active=active, **changes)


@pytest.fixture
def tree(managed, real_ports):
    """Starts two leaves of four hosts under two spines, all of one generation. H5 to H8 are on leaf2.

    Without a `board`, no card tells which it is.
    """
    def start(generation, board=None):
        subnet = managed(topology.fat_tree(leaves=2, spines=2, hosts_per_leaf=4))
        ports = real_ports(subnet)
        with ports.together():
            ports.mode(None, None, generation)
            for number in range(1, 9):
                ports.identity(f"H{number}", device_id=CHIPS[generation], psid=board)
            if board is None:
                ports.refuse(UNSUPPORTED, kind="vendor")
        return subnet, ports

    return start


def mode_of(scan, host):
    (link,) = [link for link in scan.report["links"] if f"{host}/1" in ends(link)]
    return f"{link['width']} {link['speed']}"


def assert_no_finding(subnet):
    scan = Scan(subnet)
    scan.assert_healthy()
    assert scan.findings == []
    return scan


@pytest.mark.parametrize("board", [None, FULL_BOARD], ids=["boards unknown", "boards known"])
@pytest.mark.parametrize("generation, card, older", [("HDR", "HDR100", "EDR"), ("NDR", "NDR200", "HDR")])
def test_half_rate_cards_among_full_ones(tree, generation, card, older, board):
    subnet, ports = tree(generation, board)
    ports.cable("H4", 1, card, generation)
    ports.cable("H8", 1, at(card, f"4x{older}"), generation)
    if board:
        for host in "H4", "H8":
            ports.identity(host, psid=HALF_BOARD)
    scan = assert_no_finding(subnet)
    assert [mode_of(scan, host) for host in ("H4", "H7", "H8")] == [
        f"2X {generation}", f"4X {generation}", f"4X {older}"]


@pytest.mark.parametrize("chip", [CONNECTX_5, CONNECTX_6], ids=["an older chip", "the same chip"])
def test_a_slower_card_among_faster_ones(tree, chip):
    subnet, ports = tree("HDR")
    ports.cable("H8", 1, "EDR", "HDR")
    ports.identity("H8", device_id=chip)
    assert mode_of(assert_no_finding(subnet), "H8") == "4X EDR"


@pytest.mark.parametrize("generation", ["HDR", "NDR"])
def test_split_ports_to_hosts_and_to_a_switch(tree, generation):
    subnet, ports = tree(generation, FULL_BOARD)
    ports.cable("leaf2", 4, f"{generation} split", generation)
    ports.cable("leaf2", 6, f"{generation} split")
    assert mode_of(assert_no_finding(subnet), "H8") == f"2X {generation}"


def test_the_daemon_raises_nothing_for_them(tree, serve_fabric):
    subnet, ports = tree("HDR")
    ports.cable("H4", 1, "HDR100", "HDR split")
    ports.cable("H7", 1, at("HDR100", "4xEDR"), "HDR")
    ports.cable("H8", 1, "EDR", "HDR")
    daemon = serve_fabric(subnet)
    scrape = daemon.wait_for_sweeps()
    assert scrape.alerts() == scrape.select("fabric_finding") == []
    assert scrape.value("fabric_port_rate_bytes_per_second", **daemon.labels("H4", 1)) == 100e9 / 8


@pytest.mark.parametrize("node, port, near, far, check", [
    ("H8", 1, at("HDR", "1xHDR"), "HDR", "narrow_link"),
    ("H8", 1, at("HDR", "4xFDR"), "HDR", "slow_link"),
    ("H8", 1, at("HDR100", "2xEDR"), "HDR split", "slow_link"),
    ("H8", 1, at("HDR100", "1xHDR"), "HDR split", "narrow_link"),
    ("H8", 1, at("EDR", "4xFDR"), "HDR", "slow_link"),
    ("leaf2", 6, at("HDR", "2xHDR"), "HDR", "narrow_link"),
    ("leaf2", 6, at("HDR", "4xEDR"), "HDR", "slow_link"),
    ("leaf2", 6, at("HDR", "4xEDR", enabled_speeds=UP_TO_EDR), "HDR", "slow_link"),
], ids=["one lane", "two generations", "a slow split", "a narrow split", "a slow older card", "half a trunk",
        "a slow trunk", "a trunk that was limited"])
def test_true_degradation_is_still_found(tree, node, port, near, far, check):
    subnet, ports = tree("HDR")
    ports.cable(node, port, near, far)
    Scan(subnet).expect(check, "warning", node)


@pytest.mark.parametrize("active, check", [("2xHDR", "narrow_link"), ("4xEDR", "slow_link")])
def test_a_full_rate_board_at_half_its_rate_is_found(tree, active, check):
    subnet, ports = tree("HDR", FULL_BOARD)
    ports.cable("H8", 1, at("HDR", active))
    Scan(subnet).expect(check, "warning", "H8")


def test_an_expectation_outranks_what_looks_normal(tree):
    subnet, ports = tree("HDR")
    ports.cable("H8", 1, "HDR100", "HDR")
    Scan(subnet, "--expect-width", "4X").expect("narrow_link", "warning", "H8")


def test_the_daemon_finds_a_link_that_comes_back_at_half_its_rate(tree, serve_fabric):
    subnet, ports = tree("HDR")
    daemon = serve_fabric(subnet)
    ports.cable("H8", 1, at("HDR", "2xHDR"))
    subnet.set_counters("leaf2", 4, LinkDownedCounter=1)
    assert daemon.wait_for_alert("RdmaLinkDegraded")["check"] == "narrow_link"


def test_xdr_and_its_enabled_speeds(tree):
    subnet, ports = tree("XDR")
    assert mode_of(assert_no_finding(subnet), "H8") == "4X XDR"
    # Every trunk alike, so that only the masks can tell.
    for enabled in ("SDR", "HDR", "NDR"), None:
        with ports.together():
            for leaf, port in itertools.product(("leaf1", "leaf2"), (5, 6)):
                ports.cable(leaf, port, at("XDR", "4xNDR", enabled_speeds=enabled))
        if enabled:
            assert_no_finding(subnet)
    Scan(subnet).expect("slow_link", "warning", "leaf1", "spine1", "XDR", "enabled", count=4)


def test_hosts_of_no_tenant_are_normal_and_a_tenant_of_one_limited_pair_is_not(simulate, real_ports):
    layout = topology.fat_tree(leaves=2, spines=1, hosts_per_leaf=3)
    subnet = simulate(layout)
    real_ports(subnet)

    def rules(membership):
        members = ", ".join(f"{layout[name].guid + 1:#x}={membership}" for name in ("H2", "H3"))
        return f"Default=0x7fff: ALL=limited, SELF=full;\nA=0x5, indx0: {members};\n"

    file = subnet.file(rules("full"))
    manager = subnet.start_manager("-P", file)
    assert_no_finding(subnet)
    file.write_text(rules("limited"))
    with manager.reconfiguring():
        manager.process.signal(signal.SIGHUP)
    Scan(subnet).expect("pkey_mismatch", "warning", "H2", "H3")
