"""Driver statistics through the real ioctl."""

import pytest

from lab import references
from lab.spellings import ETHTOOL, expected_series, exported_series, numbered
from lab.wait import wait_until

EVERYTHING = {"ethtool": {"extra": ["*"]}}


def queues(count):
    return {f"rx{queue}_packets": 1000 + queue for queue in range(count)}


def extras(scrape):
    return {sample.labels["name"]: sample.value for sample in scrape.select("ethtool_stat")}


def pauses(scrape):
    return {int(s.labels["priority"]): s.value for s in scrape.select("pfc_pause_frames_received_total")}


def test_of_20000_statistics_only_the_curated_are_exported(driver, watch):
    netdev = driver.add("roce0", statistics=queues(19_337) | {"rx_prio3_pause": 33}).netdev()
    daemon = watch(interval="1s")
    assert extras(daemon.wait_for_value("pfc_pause_frames_received_total", 33)) == {}
    for count in (19_139, 20_000):
        netdev.set_statistics(queues(count) | {"rx_prio3_pause": count})
        assert len(daemon.wait_for_value("pfc_pause_frames_received_total", count).samples) < 200


@pytest.mark.only_on_kernel("6.1")
def test_20000_statistics_equal_ethtool_when_asked_for(guest, driver, watch):
    netdev = driver.add("roce0", statistics=queues(20_000)).netdev()
    scrape = watch(EVERYTHING, interval="1h").wait_until(extras, "the statistics", timeout=90)
    assert extras(scrape) == references.ethtool_statistics(guest, netdev.name) == queues(20_000)


def test_pfc_moves_to_another_priority_while_the_count_stays(driver, watch):
    netdev = driver.add("roce0", statistics={"rx_prio3_pause": 300, "rx_crc_errors_phy": 1}).netdev()
    daemon = watch()
    assert pauses(daemon.wait_for_value("phy_crc_errors_total", 1)) == {3: 300}
    netdev.set_statistics({"rx_prio4_pause": 4000, "rx_crc_errors_phy": 2})
    assert pauses(daemon.wait_for_value("phy_crc_errors_total", 2)) == {4: 4000}


# The periods put the change into each gap between the requests of one reading.
@pytest.mark.parametrize("period", [5, 6, 7])
@pytest.mark.parametrize("added", [0, 2000], ids=["same count", "growing"])
def test_a_set_that_changes_between_calls_never_gives_a_value_to_the_wrong_name(driver, watch, added, period):
    first = {"rx_crc_errors_phy": 5, "rx_prio3_pause": 300, "rx_discards_phy": 70}
    second = queues(added) | {"rx_prio4_pause": 4000, "rx_discards_phy": 70, "rx_crc_errors_phy": 5}
    card = driver.add("roce0", statistics=first)
    card.netdev().alternate_statistics(first, second, every=period)
    daemon = watch({"intervals": {"ethtool": "100ms"}}, interval="1h")
    seen = set()

    def look():
        scrape = daemon.scrape()
        if pauses(scrape):
            assert pauses(scrape) in ({3: 300}, {4: 4000})
            assert (scrape.value("phy_crc_errors_total"), scrape.value("phy_receive_discards_total")) == (5, 70)
            seen.update(pauses(scrape))
        # No value ever changes, so a mix-up between two scrapes would be left behind as growth.
        assert {sample.value for sample in scrape.select("baseline_delta")} <= {0}

    enough = card.calls()["get_sset_count"] + 4 * period
    wait_until(lambda: look() or card.calls()["get_sset_count"] > enough, "four changes")
    # The shortest period can fall into step with the retries, so that one set is never read whole.
    wait_until(lambda: look() or len(seen) >= (1 if period == 5 else 2), "the sets to be exported")


def test_odd_and_repeated_names_keep_their_values(driver, watch):
    full_length = "x" * 32
    driver.add("roce0", statistics=[
        ("     TSO pkts tx", 1), ("giant hdr", 2), ("giant hdr", 3), ("port.rx_dropped", 12028), (full_length, 5),
        ('quote"slash\\', 6), ("port.odd", 4), ("rx_crc_errors_phy", 7), ("rx_crc_errors_phy", 8)])
    scrape = watch(EVERYTHING).wait_until(extras, "the statistics")
    assert extras(scrape) == {"TSO pkts tx": 1, "giant hdr": 2, "port.odd": 4, full_length: 5, 'quote"slash\\': 6}
    assert scrape.value("phy_receive_discards_total") == 12028
    assert scrape.value("phy_crc_errors_total") == 7


@pytest.mark.only_on_kernel("6.1")
def test_each_vendors_statistics_get_the_shared_names(driver, watch):
    for name, table in ETHTOOL.items():
        driver.add(name, driver=name, pma=None, statistics=numbered(table))
    scrape = watch(interval="1h").wait_until(
        lambda s: len(s.select("source_last_success_timestamp_seconds", source="ethtool")) == len(ETHTOOL), "readings")
    assert {name: exported_series(scrape, table, device=name) for name, table in ETHTOOL.items()} == \
        {name: expected_series(table) for name, table in ETHTOOL.items()}
