"""Ports that are no cables: a switchdev's representors, and the planes of a sub-device."""

from collections import Counter

import pytest

from lab.driver import PORT_COUNTERS, EXTENDED_COUNTERS
from lab.driver_calls import SWITCHDEV_CABLES, add_switchdev, uplink

AT_ONCE = {"rules": {"RdmaPortDown": {"for": "0s"}}}
STANDARD_COUNTERS = len(PORT_COUNTERS | EXTENDED_COUNTERS)
PLANES = (1, 2, 3, 4)


def roles(scrape, device):
    return {int(s.labels["port"]): s.labels["role"] for s in scrape.select("port_role_info", device=device)}


def alerts(scrape):
    return [(alert["rule"], alert["device"], alert.get("port"), alert["severity"]) for alert in scrape.alerts()]


def counter_reads(calls):
    return Counter({name: calls[name] for name in ("process_mad", "get_hw_stats", "get_ethtool_stats")})


def test_a_switchdev_is_read_and_judged_as_its_four_cables(driver, watch):
    card = add_switchdev(driver)
    for cable in SWITCHDEV_CABLES:
        uplink(card, cable).set_statistics({"rx_crc_errors_phy": cable})
    before = card.settled_calls()
    daemon = watch(AT_ONCE, interval="1h")
    scrape = daemon.wait_until(lambda s: len(s.select("phy_crc_errors_total")) >= 4, "the cables' counters")
    assert roles(scrape, card.name) == {
        port: "rail" if port in SWITCHDEV_CABLES else "representor" for port in range(1, 13)}
    assert {(int(s.labels["port"]), s.labels["netdev"], s.value) for s in scrape.select("phy_crc_errors_total")} == {
        (cable, uplink(card, cable).name, cable) for cable in SWITCHDEV_CABLES}
    # The standard counters are the function's, and the same on every port.
    assert counter_reads(card.settled_calls() - before) == Counter(
        process_mad=STANDARD_COUNTERS, get_hw_stats=4, get_ethtool_stats=4)
    assert alerts(daemon.scrape()) == []

    card.port(6).set_state("DOWN", "Disabled")
    uplink(card, 6).set_carrier(False)
    daemon.reload({**AT_ONCE, "devices": {"include": [card.name]}, "intervals": {"state": "500ms"}})
    daemon.wait_until(alerts, "the alert")
    assert alerts(daemon.wait_for_polls("state", card.name)) == [("RdmaPortDown", card.name, "6", "critical")]


@pytest.mark.only_on_kernel("6.12")
@pytest.mark.parametrize("name, exclude", [("smi0", []), ("planes", []), ("planes", ["ib0"])],
                         ids=["by its name", "by its parent", "by netlink"])
def test_a_sub_device_has_planes_that_cost_no_counter_read_and_raise_no_alert(driver, watch, name, exclude):
    parent = driver.add("ib0", "InfiniBand")
    planes = driver.add(name, "InfiniBand", ports=len(PLANES), sub_device_of=parent)
    before = planes.calls()
    daemon = watch({**AT_ONCE, "devices": {"exclude": exclude}}, interval="300ms")
    scrape = daemon.wait_for_polls("state", name, count=2)
    assert roles(scrape, name) == dict.fromkeys(PLANES, "plane")
    assert roles(scrape, "ib0") == ({} if exclude else {1: "rail"})

    for port in (parent.port(), *map(planes.port, PLANES)):
        port.set_state("DOWN", "Polling")
    daemon.wait_until(lambda s: {s.value("port_up", device=name, port=plane) for plane in PLANES} == {0}, "the planes")
    assert alerts(daemon.wait_for_polls("state", name)) == (
        [] if exclude else [("RdmaPortDown", "ib0", "1", "critical")])
    assert not +counter_reads(planes.calls() - before)
