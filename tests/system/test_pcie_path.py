"""The way from a card to its root port and to its GPU: narrow links, AER errors and ACS."""

import re

import pytest

from lab.pci_tree import GEN5
from lab.verdicts import answer, assert_alerts, diagnoses, findings, prompt


@pytest.mark.parametrize("link, card, slot, gbps, words", [
    ((32, 8), GEN5, GEN5, 400, "32 GT/s x8"), ((2.5, 16), GEN5, GEN5, 400, "2.5 GT/s x16"),
    ((16, 16), GEN5, GEN5, 100, "both of its ends"), ((16, 16), GEN5, (16, 16), 400, "less than the port's 400 Gb/s"),
    ((16, 16), GEN5, (16, 16), 200, None), ((16, 8), (16, 8), GEN5, 100, None),
], ids=["narrow", "slow", "untrained but enough", "slot too slow", "slot fast enough", "older card"])
def test_the_cards_own_link_at_first_sight(tree, serve, link, card, slot, gbps, words):
    tree.infiniband("mlx5_0", tree.function(tree.bridge(link=link, most=slot), link=link, most=card), gbps)
    daemon = serve(prompt())
    for alert in assert_alerts(daemon, *[("RdmaPcieDegraded", "mlx5_0", "warning")] * bool(words)):
        assert words in alert["message"]
    assert diagnoses(daemon)["mlx5_0"]["cause"] == ("degraded_pcie" if words else "idle")


@pytest.mark.parametrize("upper, lower, named", [
    ((32, 4), GEN5, "upper"), (GEN5, (8, 16), "lower"), ((8, 4), (32, 8), "upper"), ((16, 16), (32, 2), "lower")])
def test_the_narrowest_link_above_two_switches_is_named_once_for_all_cards(tree, serve, upper, lower, named):
    switches = {"upper": tree.switch(link=upper)}
    switches["lower"] = tree.switch(tree.bridge(switches["upper"], link=lower), link=lower)
    for name in ("mlx5_0", "mlx5_1"):
        tree.infiniband(name, tree.function(tree.bridge(switches["lower"])))
    daemon = serve(prompt())
    (alert,) = assert_alerts(daemon, ("RdmaPcieDegraded", "mlx5_0", "warning"))
    assert switches[named].address in alert["message"]
    for port in diagnoses(daemon).values():
        assert port["cause"] == "degraded_pcie" and "switch" in port["next_step"]


def test_one_ack_accepts_a_link_that_cards_share(tree, serve):
    switch = tree.switch(link=(32, 4))
    for name in ("mlx5_0", "mlx5_1"):
        tree.infiniband(name, tree.function(tree.bridge(switch)))
    daemon = serve(prompt())
    (alert,) = assert_alerts(daemon, ("RdmaPcieDegraded", "mlx5_0", "warning"))
    daemon.ask(*re.search(r"'rdmawatch (ack [^']+)'", alert["next_step"])[1].split())
    assert_alerts(daemon)


def test_links_that_are_slower_by_design_or_lead_elsewhere_are_no_fault(tree, serve):
    switch = tree.switch(tree.bridge(), most=(64, 16))
    gen6 = {"link": (64, 16), "most": (64, 16)}
    tree.infiniband("mlx5_0", tree.function(tree.bridge(switch, **gen6), **gen6), gbps=800)
    tree.gpu(tree.bridge(switch, link=(2.5, 16))).set_link((2.5, 16))
    tree.bridge(switch, link=(2.5, 1))
    assert_alerts(serve(prompt()))


def test_a_link_above_that_falls_later_alerts_until_it_is_back(tree, serve):
    switch = tree.switch()
    tree.infiniband("mlx5_0", tree.function(tree.bridge(switch)))
    daemon = serve(prompt())
    assert_alerts(daemon)
    switch.set_link((32, 8))
    assert_alerts(daemon, ("RdmaPcieDegraded", "mlx5_0", "warning"))
    switch.set_link(GEN5)
    assert_alerts(daemon)


@pytest.mark.parametrize("lanes, wanted", [(16, []), (8, [("RdmaPcieDegraded", "mlx5_1", "warning")])])
def test_the_links_of_a_shared_port_add_up(tree, serve, lanes, wanted):
    def half(width):
        return tree.function(tree.bridge(link=(16, width), most=(16, 16)), link=(16, width), most=(16, 16))

    tree.second_half("mlx5_1", tree.infiniband("mlx5_0", half(16)), half(lanes))
    daemon = serve(prompt())
    assert_alerts(daemon, *wanted)
    assert diagnoses(daemon)["mlx5_0"]["cause"] == "idle"


@pytest.mark.parametrize("place, errors, blamed", [
    ("root", {"correctable": 900}, "mlx5_0"), ("upstream", {"nonfatal": 1}, "mlx5_0"),
    ("second", {"fatal": 1}, "mlx5_1"), ("root", {"correctable": 520}, None), ("other", {"fatal": 3}, None)])
def test_aer_errors_count_on_the_bridges_above_a_card(tree, serve, place, errors, blamed):
    bridges = {"root": tree.bridge()}
    bridges["upstream"] = tree.switch(bridges["root"])
    bridges |= {name: tree.bridge(bridges["upstream"]) for name in ("first", "second", "other")}
    for bridge in bridges.values():
        bridge.set_aer(correctable=500)
    tree.infiniband("mlx5_0", tree.function(bridges["first"]))
    tree.infiniband("mlx5_1", tree.function(bridges["second"]))
    daemon = serve(prompt())
    bridges[place].set_aer(**{"correctable": 500, **errors})
    daemon.wait_for_polls("pcie", "mlx5_0", count=2)
    for alert in assert_alerts(daemon, *[("RdmaPcieErrors", blamed, "warning")] * bool(blamed)):
        assert bridges[place].address in alert["message"]


def add_pair(tree, name, nic=0, gpu=0, neighbour=0, **gpu_kind):
    """A card, a GPU and an empty port on one switch, with the ACS control word of each port."""
    root = tree.bridge()
    root.set_acs(0x1d)
    switch = tree.switch(root)
    ports = [tree.bridge(switch) for _ in range(3)]
    for port, control in zip(ports, (nic, gpu, neighbour)):
        port.set_acs(control)
    tree.infiniband(name, tree.function(ports[0]))
    tree.gpu(ports[1], **gpu_kind)
    return ports


def test_acs_matters_only_where_it_redirects_between_a_card_and_its_gpu(tree, serve):
    redirecting = {
        "requests": add_pair(tree, "requests", nic=0x04)[:1],
        "completions": add_pair(tree, "completions", gpu=0x08)[1:2],
        "amd": add_pair(tree, "amd", nic=0x1d, gpu=0x1d, vendor="0x1002", pci_class="0x120000")[:2]}
    add_pair(tree, "off")
    add_pair(tree, "validation_only", nic=0x01, gpu=0x11)
    add_pair(tree, "elsewhere", neighbour=0x1d)
    add_pair(tree, "console", nic=0x1d, gpu=0x1d, vendor="0x1a03", pci_class="0x030000")
    daemon = serve(prompt())
    assert_alerts(daemon, *[("RdmaConfigMismatch", name, "warning") for name in redirecting])
    for finding in findings(daemon, "acs_redirect"):
        assert ", ".join(port.address for port in redirecting[finding["device"]]) + ") sends" in finding["message"]
    daemon.ask("ack", "amd")
    assert_alerts(daemon, *[("RdmaConfigMismatch", name, "warning") for name in ("requests", "completions")])


def test_acs_that_cannot_be_read_is_unknown(tree, serve):
    add_pair(tree, "readable")
    # All that a user other than root gets.
    add_pair(tree, "hidden")[0].write("config", bytes(64))
    daemon = serve(prompt())
    assert_alerts(daemon)
    assert [gap["device"] for gap in answer(daemon, "audit")["unknown"] if "ACS" in gap["what"]] == ["hidden"]
