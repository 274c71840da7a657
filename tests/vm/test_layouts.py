"""Bonds, IPoIB, multi-port cards and containers."""

import pytest

from lab import references
from lab.exposition import Exposition
from lab.privileges import in_container
from lab.wait import wait_until


def by_netdev(scrape, metric):
    return {sample.labels["netdev"]: sample.value for sample in scrape.select(metric)}


@pytest.fixture(params=["active-backup", "802.3ad"])
def bonded(request, guest, driver):
    """One RDMA port over two cables, tied to the first as mlx5 does."""
    card = driver.add("mlx5_bond_0", netdevs=2)
    guest.run(["modprobe", "bonding", "max_bonds=0"], timeout=180)
    commands = [f"link add bond0 type bond mode {request.param} miimon 100", "link set bond0 up"]
    for number in (1, 2):
        netdev = card.netdev(number)
        netdev.set_statistics({"rx_crc_errors_phy": 10 * number})
        commands += [f"link set {netdev.name} down", f"link set {netdev.name} master bond0"]
    guest.write("/tmp/bond", "\n".join(commands) + "\n")
    guest.run(["ip", "-batch", "/tmp/bond"])
    yield card
    guest.run(["ip", "link", "del", "bond0"])


def test_every_member_of_a_bond_is_read_and_a_dead_one_shows(bonded, watch):
    first, second = bonded.netdev(1), bonded.netdev(2)
    daemon = watch()
    scrape = daemon.wait_for_value("phy_crc_errors_total", 20, netdev=second.name)
    assert by_netdev(scrape, "phy_crc_errors_total") == {first.name: 10, second.name: 20}
    daemon.wait_until(lambda s: by_netdev(s, "bond_member_up") == {first.name: 1, second.name: 1}, "both members")

    second.set_carrier(False)
    scrape = daemon.wait_for_value("bond_member_up", 0, netdev=second.name)
    assert (scrape.value("bond_member_up", netdev=first.name), scrape.value("port_up")) == (1, 1)
    assert daemon.wait_for_polls("ethtool", bonded.name).value("source_errors_total", source="ethtool") == 0
    assert len(daemon.log_lines("not supported")) <= 1


@pytest.mark.parametrize("link_layer", ["Ethernet", "InfiniBand"])
def test_each_port_of_a_card_gets_its_own_netdev(driver, watch, link_layer):
    card = driver.add("dual", link_layer, ports=2, netdevs=2)
    for number in (1, 2):
        card.netdev(number).set_statistics({"rx_pcs_symbol_err_phy": number})
    scrape = watch().wait_for_value("phy_symbol_errors_total", 2, port=2, netdev="dualn2")
    assert scrape.value("phy_symbol_errors_total", port=1, netdev="dualn1") == 1


def test_a_roce_port_has_the_speed_of_its_netdev(guest, driver, watch):
    netdev = driver.add("roce0").netdev()
    netdev.set_speed(400_000)
    assert references.ibstatus(guest, "roce0:1")["rate"].startswith("100 Gb/sec")
    assert references.ethtool_fields(guest, netdev.name)["Speed"] == "400000Mb/s"
    daemon = watch()
    daemon.wait_for_value("port_rate_bytes_per_second", 50e9)
    netdev.set_speed(25_000)
    daemon.wait_for_value("port_rate_bytes_per_second", 25e9 / 8)


def test_in_a_container_counters_come_over_netlink_and_one_message_names_the_remedy(guest, driver, watch):
    card = driver.add("roce0", hw_counters={"out_of_sequence": 41}, pma={"symbol_error": 3})
    files = guest.run([*in_container(), "ls", "/sys/class/infiniband/roce0/ports/1"]).text.split()
    assert "state" in files and not {"counters", "hw_counters"} & set(files)

    scrape = Exposition(guest.run([*in_container(), guest.rdmawatch, "metrics"]).stdout)
    assert [scrape.value(name, device="roce0") for name in (
        "port_up", "out_of_sequence_total", "port_symbol_errors_total")] == [1, 41, None]

    # Its port is out of reach in there, so the driver counts the readings.
    daemon = watch(interval="200ms", launcher=in_container(), ready=False)
    daemon.wait_for_log("hidden")
    enough = card.calls()["get_hw_stats"] + 5
    wait_until(lambda: card.calls()["get_hw_stats"] > enough, "five more readings")
    (message,) = daemon.log_lines("hidden")
    assert "--sysfs-root" in message
