"""Devices that come, change names and go while they are being read."""

import collections

from lab.wait import wait_until

CARDS_A_ROUND = 5


def descriptors(daemon):
    """By kind. A reading under way holds a few more for a moment."""
    targets = daemon.machine.run(f"readlink /proc/{daemon.process.pid}/fd/*", check=False).text.split()
    return collections.Counter(target.split(":")[0] for target in targets)


def series(scrape):
    # That a device went missing may be worth an alert.
    return {(s.name, frozenset(s.labels.items())) for s in scrape.samples if s.name != "rdmawatch_alert"}


def expect_read(daemon, names):
    daemon.wait_until(lambda s: s.label_values("out_of_sequence_total", "device") == {"steady", *names}, f"{names}")


def test_a_hundred_devices_leave_no_descriptor_or_series_behind(guest, driver, watch):
    driver.add("steady")
    daemon = watch({"intervals": {"inventory": "200ms"}}, interval="1s")
    series_before = series(daemon.wait_for_polls("counters", "steady", count=2))
    descriptors_before = descriptors(daemon)
    assert descriptors_before["socket"] > 0

    # The full number on the kernel that announces devices, so that they are read the moment they appear.
    for first in range(0, 100 if guest.kernel.series == "6.12" else 20, CARDS_A_ROUND):
        cards = [driver.add(f"card{first + n}", "InfiniBand" if n else "Ethernet", pma=None)
                 for n in range(CARDS_A_ROUND)]
        expect_read(daemon, [card.name for card in cards])
        guest.write("/tmp/renames", "".join(f"dev set {card.name} name new{card.name}\n" for card in cards))
        guest.run(["rdma", "-b", "/tmp/renames"])
        expect_read(daemon, [f"new{card.name}" for card in cards])
        for card in cards:
            driver.remove(card)

    expect_read(daemon, [])
    daemon.wait_until(lambda s: series(s) == series_before, "the series to be those from before")
    wait_until(lambda: not descriptors(daemon) - descriptors_before, "the descriptors to be those from before")


def test_the_daemon_pins_no_module(guest, driver, watch):
    def users():
        return [int(guest.read(f"/sys/module/{module}/refcnt")) for module in ("ib_core", "rdmatest")]

    driver.add("roce0")
    before = users()
    watch(interval="1h").wait_for_value("port_up", 1)
    wait_until(lambda: all(now <= then for now, then in zip(users(), before)), "the modules to be free")


def test_the_driver_unloads_under_the_daemon_and_is_found_again(driver, watch):
    driver.add("roce0")
    driver.add("ib0", "InfiniBand")
    daemon = watch(interval="100ms")
    assert daemon.wait_for_polls("ethtool", "roce0").devices() == {"roce0", "ib0"}
    driver.unload()
    try:
        daemon.wait_for_value("devices", 0)
    finally:
        driver.load()
    driver.add("roce0", hw_counters={"out_of_sequence": 8})
    daemon.wait_for_value("out_of_sequence_total", 8)
