"""`ack` says what it accepts, and accepts it of the right card."""

import pytest

from lab.pci_tree import function_of
from lab.repairs import HOSTILE_TEXT, timeline
from lab.verdicts import assert_alerts, prompt


def test_it_names_each_loss_and_records_the_note(sysfs, tree, serve):
    slow, down, narrow, gone = (tree.infiniband(name, board_id=name) for name in ("slow", "down", "narrow", "gone"))
    daemon = serve(prompt())
    slow.port().write("rate", "200 Gb/sec (2X NDR)")
    down.port().set_up(False)
    function_of(narrow).set_link((32, 8))
    sysfs.remove_device("gone")
    daemon.wait_until(lambda scrape: len(scrape.alerts()) == 4, "four alerts")
    for name, words in [("slow/1", "200 Gb/s (2X); it was 400 Gb/s (4X)"), ("down/1", "down; it was up at 400 Gb/s"),
                        ("narrow", "PCIe at 32 GT/s x8; it was 32 GT/s x16"), ("gone", "gone; it was there")]:
        assert f"Accepted {name} as it is now: {words}." in daemon.ask("ack", name, "--note", "ticket 7").text
        assert [line for line in timeline(daemon, name) if "(ticket 7)" in line and words in line]
    assert_alerts(daemon)
    daemon.ask("ack", "slow", "--note", HOSTILE_TEXT)
    assert "\x1b" not in daemon.ask("events").text and "\nrdmawatch_up" not in daemon.process.output()


def test_it_names_what_like_ports_have_and_what_expect_still_demands(tree, serve):
    cards = tree.rails(6)
    cards[0].port().write("rate", "200 Gb/sec (2X NDR)")
    daemon = serve(prompt(expect=[{"match": "mlx5_1", "rate": "800Gb/s"}]))
    assert_alerts(daemon, ("RdmaLinkDegraded", "mlx5_0", "warning"), ("RdmaLinkDegraded", "mlx5_1", "warning"))
    assert "like ports have 400 Gb/s" in daemon.ask("ack", "mlx5_0/1").text
    assert "'expect:' still demands 800 Gb/s" in daemon.ask("ack", "mlx5_1/1").text
    assert_alerts(daemon, ("RdmaLinkDegraded", "mlx5_1", "warning"))


def test_the_ack_of_a_port_does_not_quietly_accept_its_cards_pcie_link(tree, serve):
    function_of(tree.rails(4)[0]).set_link((32, 8))
    daemon = serve(prompt())
    assert_alerts(daemon, ("RdmaPcieDegraded", "mlx5_0", "warning"))
    assert "PCIe" not in daemon.ask("ack", "mlx5_0/1").text
    assert_alerts(daemon, ("RdmaPcieDegraded", "mlx5_0", "warning"))


@pytest.mark.parametrize("spell", [str, lambda address: address.removeprefix("0000:")], ids=["whole", "as lspci"])
def test_a_name_that_means_two_cards_is_refused_and_the_pci_address_is_not(sysfs, tree, serve, spell):
    gone, heir = (function_of(card).address for card in tree.rails(2))
    daemon = serve(prompt())
    daemon.stop()
    sysfs.remove_device("mlx5_0")
    port = sysfs.rename_device("mlx5_1", "mlx5_0").port()
    daemon.start()
    port.write("counters/link_downed", 5)
    missing, flapping = ("RdmaDeviceMissing", "mlx5_0", "critical"), ("RdmaPortFlapping", "mlx5_0", "critical")
    assert_alerts(daemon, missing, flapping)
    for name in "mlx5_0", "mlx5_0/1", "mlx5_0:1", "=mlx5_0":
        refused = daemon.ask("ack", name, check=False)
        assert refused.status != 0 and f"{gone} (gone) and {heir} (present)" in refused.stderr.decode(), name
    daemon.ask("ack", spell(gone))
    assert_alerts(daemon, flapping)
    daemon.ask("ack", spell(heir) + "/1")
    assert_alerts(daemon)
