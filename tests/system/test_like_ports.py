"""Like ports are compared with each other, with nothing expected of them."""

import pytest

from lab.pci_tree import RATES, STORAGE
from lab.verdicts import assert_alerts, findings, prompt

ODD = ["odd_rate", "odd_pcie_link", "odd_mtu", "odd_firmware", "odd_gid_index"]


@pytest.mark.parametrize("kind, odd, rule, words", [
    ("infiniband", {"gbps": 200}, "RdmaLinkDegraded", ["200 Gb/s", "400 Gb/s", "3 like ports"]),
    ("roce", {"gbps": 100}, "RdmaLinkDegraded", ["100 Gb/s", "400 Gb/s"]),
    ("infiniband", {"fw_ver": "28.39.1002"}, "RdmaConfigMismatch", ["28.39.1002", "28.41.1000", "3 like ports"]),
    ("roce", {"mtu": 4200}, "RdmaConfigMismatch", ["4200", "9000"]),
    ("roce", {"gid_index": 5}, "RdmaConfigMismatch", ["GID is 5, but 3"]),
], ids=["rate", "roce rate", "firmware", "mtu", "gid index"])
def test_the_odd_one_is_named_and_can_be_accepted_for_good(tree, serve, kind, odd, rule, words):
    for number in range(4):
        getattr(tree, kind)(f"mlx5_{number}", **(odd if number == 0 else {}))
    daemon = serve(prompt())
    (alert,) = assert_alerts(daemon, (rule, "mlx5_0", "warning"))
    assert [word for word in words if word not in alert["message"]] == [], alert["message"]
    assert "rdmawatch ack mlx5_0" in alert["next_step"]
    daemon.ask("ack", "mlx5_0/1")
    daemon.stop()
    assert_alerts(daemon.start())


def test_fewer_lanes_at_the_same_rate(tree, serve):
    tree.rails(3, gbps=200)[1].port().write("rate", "200 Gb/sec (2X NDR)")
    (alert,) = assert_alerts(serve(prompt()), ("RdmaLinkDegraded", "mlx5_1", "warning"))
    assert "2X" in alert["message"] and "4X" in alert["message"]


@pytest.mark.parametrize("slow", [1, 2])
def test_a_tie_goes_against_the_slower_ports(tree, serve, slow):
    for card in tree.rails(2 * slow)[:slow]:
        card.port().write("rate", "100 Gb/sec (1X NDR)")
    assert_alerts(serve(prompt()), *[("RdmaLinkDegraded", f"mlx5_{number}", "warning") for number in range(slow)])


def test_a_card_in_a_lesser_slot_than_its_like(tree, serve):
    tree.rails(2, gbps=100)
    slot = tree.bridge(link=(16, 16), most=(16, 16))
    tree.infiniband("mlx5_2", tree.function(slot, link=(16, 16)), gbps=100)
    daemon = serve(prompt())
    (alert,) = assert_alerts(daemon, ("RdmaPcieDegraded", "mlx5_2", "warning"))
    assert "16 GT/s x16" in alert["message"] and "32 GT/s x16" in alert["message"]
    daemon.ask("ack", "mlx5_2")
    assert_alerts(daemon)


def test_ack_accepts_one_difference_and_not_the_next(tree, serve):
    card = tree.rails(3)[2]
    card.write("fw_ver", "28.39.1002")
    daemon = serve(prompt())
    assert_alerts(daemon, ("RdmaConfigMismatch", "mlx5_2", "warning"))
    daemon.ask("ack", "mlx5_2")
    assert_alerts(daemon)
    card.write("fw_ver", "28.36.1010")
    assert_alerts(daemon, ("RdmaConfigMismatch", "mlx5_2", "warning"))


@pytest.mark.parametrize("difference", ["board", "subnet manager", "no GPU beside it"])
def test_a_storage_card_is_not_like_the_rails(tree, serve, difference):
    for number in range(3):
        switch = tree.switch()
        if difference == "no GPU beside it":
            tree.gpu(tree.bridge(switch))
        tree.infiniband(f"mlx5_{number}", tree.function(tree.bridge(switch)))
    storage = tree.infiniband("mlx5_3", gbps=200, fw_ver="28.39.1002", **(STORAGE if difference == "board" else {}))
    if difference == "subnet manager":
        storage.port().write("sm_lid", "0x9")
    daemon = serve(prompt())
    assert_alerts(daemon)
    assert findings(daemon, *ODD) == []


def test_a_roce_port_that_differs_in_rate_and_mtu_is_on_another_network(tree, serve):
    for number in range(3):
        tree.roce(f"mlx5_{number}")
    tree.roce("mlx5_3", gbps=100, mtu=1500)
    assert_alerts(serve(prompt()))


@pytest.mark.parametrize("cards, file, value, check", [
    (2, "fw_ver", "28.39.1002", "odd_firmware"), (3, "ports/1/rate", RATES[400], "odd_rate")],
    ids=["one against one", "a faster one"])
def test_a_difference_that_blames_no_port_is_a_note(tree, serve, cards, file, value, check):
    tree.rails(cards, gbps=200)[-1].write(file, value)
    daemon = serve(prompt())
    assert_alerts(daemon)
    assert [(finding["check"], finding["severity"]) for finding in findings(daemon, *ODD)] == [(check, "info")]
