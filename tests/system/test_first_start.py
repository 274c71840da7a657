"""Faults that were there before the daemon first started, with nothing stored and nothing expected."""

import pytest

from lab.pci_tree import STORAGE, TRAFFIC, function_of
from lab.verdicts import answer, assert_alerts, diagnoses, prompt


def test_a_down_port_is_a_fault_if_it_shows_that_it_was_used(tree, serve):
    signs = {"kept_lid": {"lid": "0x2f"}, "sent": {"lid": "0xffff", "counters/port_xmit_packets": 52_000},
             "received": {"lid": "0x0", "counters/port_rcv_data": 9_000_000},
             "no_lid": {"lid": "0x0"}, "permissive_lid": {"lid": "0xffff"}}
    for name, files in signs.items():
        tree.infiniband(name).port().update(files)
    tree.roce("roce_used")
    tree.roce("roce_spare", used=False)
    for name in [*signs, "roce_used", "roce_spare"]:
        tree.sysfs.device(name).port().set_up(False)
    daemon = serve(prompt())
    dead = ["kept_lid", "sent", "received", "roce_used"]
    assert_alerts(daemon, *[("RdmaPortDown", name, "critical") for name in dead])
    assert {name: port["cause"] for name, port in diagnoses(daemon).items()} == (
        dict.fromkeys(dead, "link_down") | dict.fromkeys(["no_lid", "permissive_lid", "roce_spare"], "unused_port"))


def test_ack_retires_a_port_that_keeps_its_lid_and_its_counts(tree, serve):
    port = tree.rails(2)[1].port()
    port.update(TRAFFIC)
    port.set_up(False)
    daemon = serve(prompt())
    assert_alerts(daemon, ("RdmaPortDown", "mlx5_1", "critical"))
    daemon.ask("ack", "mlx5_1/1")
    assert_alerts(daemon)
    daemon.stop()
    assert_alerts(daemon.start())


def test_old_errors_show_in_diagnose_and_raise_no_ticket(tree, serve):
    old = {"symbol_error": (4100, "4100 symbol errors"), "port_rcv_errors": (65535, "stuck"),
           "link_downed": (37, "37 link drops"), "link_error_recovery": (255, "255 or more retrainings")}
    for counter, (value, _) in old.items():
        tree.infiniband(counter).port().write(f"counters/{counter}", value)
    tree.infiniband("clean")
    daemon = serve(prompt())
    assert_alerts(daemon)
    ports = diagnoses(daemon)
    # That one can no longer count damaged packets.
    assert {name: port["class"] for name, port in ports.items() if port["class"] != "none"} == {
        "port_rcv_errors": "unknown"}
    for counter, (_, words) in old.items():
        assert words in ports[counter]["summary"]
    assert "before" not in ports["clean"]["summary"]


def test_old_pcie_errors_show_in_diagnose(tree, serve):
    function_of(tree.infiniband("mlx5_0")).set_aer(correctable=90_000, nonfatal=4)
    daemon = serve(prompt())
    assert_alerts(daemon)
    port = diagnoses(daemon)["mlx5_0"]
    assert port["class"] == "none" and "PCIe" in port["summary"]


@pytest.mark.parametrize("config", [
    {}, {"devices": {"include": ["mlx5_*"]}}, {"devices": {"include": [{"board_id": "MT_0000000838"}]}},
    {"devices": {"exclude": ["mlx5_0"]}}, {"expect": [{"match": "mlx5_*", "active_ports": 3}]}],
    ids=["plain", "included by name", "included by board", "another excluded", "expected"])
def test_a_card_without_a_driver_is_one_page(tree, serve, config):
    tree.rails(2)
    lost = tree.function(driver=None).address
    daemon = serve(prompt(**config))
    (alert,) = assert_alerts(daemon, ("RdmaDeviceMissing", lost, "critical"))
    assert "driver" in alert["message"] and f"rdmawatch ack {lost}" in alert["next_step"]
    assert diagnoses(daemon)[lost]["cause"] == "device_missing"


def test_functions_that_are_no_lost_rail(tree, serve):
    rail = function_of(tree.infiniband("mlx5_0"))
    tree.roce("mlx5_1", tree.function(pci_class="0x020000", model="0x101f"), gbps=25, used=False, **STORAGE)
    tree.function(driver=None, pci_class="0x020000", model="0x101f")
    tree.function(driver=None, pci_class="0x020000", model="0x1521")
    tree.function(driver=None, pci_class="0x010802")
    tree.function(driver="vfio-pci")
    (tree.virtual_function(rail).path / "driver").unlink()
    excluded = tree.function(driver=None)
    assert_alerts(serve(prompt(devices={"exclude": [{"pci": excluded.address}]})))


@pytest.mark.parametrize("include", [[], ["mlx5_*"]], ids=["plain", "included by name"])
def test_a_node_whose_only_card_has_no_driver_is_not_just_empty(tree, serve, include):
    lost = tree.function(driver=None).address
    daemon = serve(prompt(devices={"include": include}))
    daemon.wait_until(lambda scrape: scrape.alerts("RdmaDeviceMissing", device=lost), "the alert", timeout=15)
    assert answer(daemon, "check")["status"] == "warning"


@pytest.mark.parametrize("cut", [0, 5], ids=["as sysfs writes it", "as lspci does"])
def test_ack_of_a_pci_address_lasts_until_the_card_has_worked(tree, sysfs, serve, cut):
    tree.rails(1)
    spare, broken = tree.function(driver=None), tree.function(driver=None)
    still_broken = ("RdmaDeviceMissing", broken.address, "critical")
    daemon = serve(prompt())
    assert_alerts(daemon, ("RdmaDeviceMissing", spare.address, "critical"), still_broken)
    assert spare.address in daemon.ask("ack", spare.address[cut:]).text
    daemon.stop()
    assert_alerts(daemon.start(), still_broken)

    with daemon.process.paused():
        tree.bind(spare)
        tree.infiniband("mlx5_1", spare)
    daemon.wait_for_value("port_role_info", 1, device="mlx5_1", role="rail")
    with daemon.process.paused():
        sysfs.remove_device("mlx5_1")
        (spare.path / "driver").unlink()
    assert_alerts(daemon, ("RdmaDeviceMissing", "mlx5_1", "critical"), still_broken)


def test_ack_refuses_an_address_without_a_card(tree, serve):
    tree.rails(1)
    tree.function(driver=None)
    result = serve(prompt()).ask("ack", "0000:ee:00.0", check=False)
    assert result.status == 1 and b"0000:ee:00.0" in result.stderr
