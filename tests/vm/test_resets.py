"""Firmware crashes as an unprivileged daemon sees them: devlink's health reporters, and a device registered anew."""

import errno
import signal

import pytest

FAST = {"intervals": {"devlink": "300ms"}}
USED = {"port_rcv_packets": 1000}


def exported(scrape, device):
    return {name: tuple(scrape.value(f"health_reporter_{metric}", device=device, reporter=name)
                        for metric in ("failed", "errors_total", "recoveries_total"))
            for name in scrape.label_values("health_reporter_failed", "reporter", device=device)}


def by_devlink(guest, card):
    """Of the card's function, and of the one device below it."""
    (auxiliary,) = guest.run(f"cd /sys/class/infiniband/{card.name}/device; echo mlx5_core.eth.*").text.split()
    health = guest.run(["devlink", "-j", "health"]).json()["health"]
    return {entry["reporter"]: (entry["state"] == "error", entry["error"], entry["recover"])
            for device in (card.address, auxiliary) for entry in health[f"platform/{device}"]}


def alerts(scrape):
    return [(alert["rule"], alert["device"], alert["severity"]) for alert in scrape.alerts()]


def test_reporters_equal_devlinks_and_only_a_fatal_error_is_a_reset(guest, driver, watch):
    recovers, stuck = (driver.add(name, devlink=True, pma=USED) for name in ("recovers", "stuck"))
    driver.add("without", pma=USED)
    stuck.set_fault("recover", error=errno.EIO)
    # A crash from before the start ended no job that runs now.
    recovers.report_error("fw_fatal")
    daemon = watch(FAST)
    daemon.wait_for_value("health_reporter_recoveries_total", 1, device="recovers", reporter="fw_fatal")
    for reporter in ("fw", "tx", "tx"):
        recovers.report_error(reporter)
    daemon.wait_for_value("health_reporter_recoveries_total", 2, device="recovers", reporter="tx")
    assert alerts(daemon.wait_for_polls("devlink", "recovers", count=2)) == []

    for card in (recovers, stuck):
        card.report_error("fw_fatal")
    scrape = daemon.wait_until(lambda s: len(s.alerts()) >= 2, "both alerts")
    assert sorted(alerts(scrape)) == [("RdmaDeviceReset", name, "warning") for name in ("recovers", "stuck")]
    assert exported(scrape, "recovers") == by_devlink(guest, recovers) == {
        "fw": (1, 1, 0), "fw_fatal": (0, 2, 2), "tx": (0, 2, 2)}
    assert exported(scrape, "stuck") == by_devlink(guest, stuck) == {
        "fw": (0, 0, 0), "fw_fatal": (1, 1, 0), "tx": (0, 0, 0)}
    assert exported(scrape, "without") == {}
    assert not any(sample.value for sample in scrape.select("source_errors_total", source="devlink"))


@pytest.mark.parametrize("seen_gone", [False, True])
def test_a_device_that_is_registered_anew_is_one_warning(driver, watch, seen_gone):
    card = driver.add("roce0", pma=USED)
    daemon = watch()
    assert alerts(daemon.wait_for_polls("counters", "roce0", count=1)) == []
    if seen_gone:
        with card.unregistered():
            daemon.wait_for_value("devices", 0)
    else:
        daemon.process.signal(signal.SIGSTOP)
        with card.unregistered():
            pass
        daemon.process.signal(signal.SIGCONT)
    daemon.wait_until(lambda s: s.alerts("RdmaDeviceReset"), "the alert")
    assert alerts(daemon.wait_for_polls("counters", "roce0", count=2)) == [("RdmaDeviceReset", "roce0", "warning")]
