"""Calls that hang in the driver, and calls that must never be made."""

import re
import statistics
import time

from lab.wait import wait_until

RDMA_READS = ("query_port", "process_mad", "get_hw_stats")
RDMA_SOURCES = ("state", "counters", "driver_counters")
ETHTOOL_READS = {"get_sset_count", "get_strings", "get_ethtool_stats", "get_fecparam", "get_module_eeprom"}


def threads(daemon):
    return int(re.search(rb"Threads:\s+(\d+)", daemon.machine.read(f"/proc/{daemon.process.pid}/status"))[1])


def sources_up(scrape, device):
    return [scrape.value("source_up", source=source, device=device) for source in RDMA_SOURCES]


def expect_fresh_readings(daemon, card, value):
    card.port().set_pma({"port_rcv_packets": value})
    card.port().set_hw_counters({"out_of_sequence": value})
    daemon.wait_for_value("port_receive_packets_total", value, device=card.name)
    daemon.wait_for_value("out_of_sequence_total", value, device=card.name)
    daemon.wait_for_polls("state", card.name, count=1)


def test_a_hung_device_costs_only_itself_and_recovers(guest, driver, watch):
    # mlx5's firmware timeout. Once is enough for so long a wait.
    seconds = 60 if guest.kernel.series == "6.12" else 4
    stuck, healthy = driver.add("stuck", "InfiniBand"), driver.add("healthy")
    stuck.settled_calls()
    daemon = watch()
    thread_counts, scrape_times = [], []

    with stuck.hung(*RDMA_READS):
        wait_until(lambda: stuck.waiting().keys() == set(RDMA_READS), "every source to hang")
        until = time.monotonic() + seconds
        scrape = daemon.wait_until(lambda s: sources_up(s, "stuck") == [0, 0, 0], "the readings to go stale")
        assert scrape.value("port_up", device="stuck") is None
        while time.monotonic() < until or len(thread_counts) < 3:
            expect_fresh_readings(daemon, healthy, len(thread_counts) + 1)
            started = time.monotonic()
            daemon.scrape()
            scrape_times.append(time.monotonic() - started)
            thread_counts.append(threads(daemon))
        assert stuck.waiting() == dict.fromkeys(RDMA_READS, 1)

    # A slow machine may earn a worker for each healthy source. One for each missed reading would be six a second.
    assert max(thread_counts) <= thread_counts[0] + len(scrape.select("source_up", device="healthy"))
    assert statistics.median(scrape_times) < 2
    expect_fresh_readings(daemon, stuck, 99)
    daemon.wait_until(lambda s: sources_up(s, "stuck") == [1, 1, 1], "every source to recover")


def test_an_ethtool_call_that_hangs_with_the_network_lock_leaves_rdma_readings_fresh(driver, watch):
    stuck, healthy = driver.add("stuck"), driver.add("healthy")
    daemon = watch()
    with stuck.hung("get_ethtool_stats"):
        wait_until(stuck.waiting, "the call to hang")
        daemon.wait_for_value("source_up", 0, source="ethtool", device="stuck")
        for value in (1, 2, 3):
            expect_fresh_readings(daemon, healthy, value)
        assert stuck.waiting() == {"get_ethtool_stats": 1}
    daemon.wait_for_value("source_up", 1, source="ethtool", device="stuck")


def test_excluded_devices_and_foreign_netdevs_get_no_call(driver, watch):
    by_name, by_address, plain = driver.add("byname"), driver.add("byaddress"), driver.add("plain", ports=0, netdevs=1)
    watched = driver.add("watched")
    watched.settled_calls()
    before = {card: card.calls() for card in (by_name, by_address, plain, watched)}
    daemon = watch({"devices": {"exclude": ["byname", {"pci": by_address.address}]}})
    assert daemon.wait_for_polls("inventory", "watched").devices() == {"watched"}
    assert (watched.calls() - before.pop(watched)).keys() >= {*RDMA_READS, "get_ethtool_stats"}
    assert {card.name: card.calls() - calls for card, calls in before.items()} == {card.name: {} for card in before}


def test_a_scrape_makes_no_call(driver, watch):
    card = driver.add("roce0")
    daemon = watch(interval="1h")
    before = card.settled_calls()
    for _ in range(20):
        assert daemon.scrape().value("phy_crc_errors_total") == 0
    assert card.settled_calls() == before


def test_virtual_functions_get_no_ethtool_call_and_no_alert_unless_asked_for(driver, watch):
    physical = driver.add("pf")
    quiet, wanted = (driver.add(name, physical_function=physical) for name in ("quiet", "wanted"))
    before = quiet.calls()
    daemon = watch({"devices": {"virtual_functions": ["wanted"]}, "rules": {"RdmaPortDown": {"for": "0s"}}})
    scrape = daemon.wait_for_polls("ethtool", "wanted")
    assert scrape.label_values("phy_crc_errors_total", "device") == {"pf", "wanted"}
    assert scrape.value("device_info", device="quiet", function="vf", parent_pci_address=physical.address) == 1

    for card in (quiet, wanted):
        card.set_link(up=False)
    daemon.wait_for_value("port_up", 0, device="quiet")
    daemon.wait_until(lambda s: s.alerts("RdmaPortDown", device="wanted"), "the alert")
    assert daemon.wait_for_polls("state", "quiet").alerts(device="quiet") == []
    assert not (quiet.calls() - before).keys() & ETHTOOL_READS
