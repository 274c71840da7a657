"""What the kernel announces. Where the interval is an hour, only an event can have caused a reading."""

import pytest

from lab import references
from lab.privileges import as_nobody
from lab.wait import wait_until


def notices(scrape):
    return {(s.labels.get("device"), s.labels["notice"]): s.value
            for s in scrape.select("driver_notices_total") if s.value}


def test_a_link_event_causes_a_reading_of_that_device_at_once(driver, watch):
    card, bystander = driver.add("roce0"), driver.add("roce1")
    bystander.settled_calls()
    daemon = watch(interval="1h")
    daemon.wait_for_value("port_up", 1, device="roce0")
    before = bystander.settled_calls()
    for up in (False, True):
        card.set_link(up)
        daemon.wait_for_value("port_up", int(up), device="roce0")
    assert bystander.calls() == before


@pytest.mark.only_on_kernel("6.12")
def test_a_device_event_causes_a_listing_at_once(driver, watch):
    daemon = watch(interval="1h")
    card = driver.add("ib0", "InfiniBand")
    daemon.wait_for_value("port_up", 1, device="ib0")
    driver.remove(card)
    daemon.wait_for_value("devices", 0)


def test_kernel_messages_are_counted_for_the_device_that_they_name(guest, driver, watch):
    first, second = driver.add("roce0"), driver.add("roce1")

    def say(text):
        guest.write("/dev/kmsg", f"<3>{text}\n")

    say(f"mlx5_core {second.address}: device's health compromised - reached miss count")
    daemon = watch({"sources": {"kernel_log": True}}, launcher=as_nobody("syslog"))
    say(f"mlx5_core {first.address}: mlx5_cmd_out_err:779:(pid 1): ACCESS_REG(0x805) op_mod(0x1) failed")
    say("mlx5_core 0000:ff:1f.7: device's health compromised - reached miss count")
    say(f"mlx5_core {first.address}: poll_health:825:(pid 0): device's health compromised - reached miss count")
    say(f"mlx5_core {first.address}: Port module event[error]: module 0, Cable error, High Temperature")
    say(f"NETDEV WATCHDOG: {second.netdev().name} (mlx5_core): transmit queue 3 timed out")
    say(f"mlx5_core {second.address} {second.netdev().name}: NETDEV WATCHDOG: CPU: 1: transmit queue 3 timed out 5 ms")
    scrape = daemon.wait_for_value("driver_notices_total", 2, device="roce1", notice="kernel_warning")
    # Neither noise, nor a stranger's fault, nor one from before the start.
    assert notices(scrape) == {
        ("roce0", "kernel_fatal"): 1, ("roce0", "kernel_warning"): 1, ("roce1", "kernel_warning"): 2}


@pytest.fixture
def spare_rxe(guest, soft_roce):
    guest.run("ip link add ve4 type veth peer name ve5; ip link set ve4 up; ip link set ve5 up;"
              "rdma link add spare type rxe netdev ve4")
    wait_until(lambda: b"ACTIVE" in guest.read("/sys/class/infiniband/spare/ports/1/state"), "the port to be up")
    yield "spare"
    guest.run("ip link del ve4")


def test_verbs_events_are_opt_in_and_do_not_keep_a_device_from_going(guest, spare_rxe, start_daemon):
    def contexts():
        return references.rdma_resources(guest, spare_rxe)["ctx"]

    config = {"devices": {"include": [spare_rxe]}}
    daemon = start_daemon(guest, config=config, interval="500ms", user="nobody")
    daemon.wait_for_polls("state", spare_rxe)
    assert contexts() == 0
    daemon.stop()

    daemon.configure({**config, "sources": {"verbs_events": True}})
    daemon.start()
    wait_until(lambda: contexts() == 1, "the daemon to open the device")
    for change, notice in [("down", "port_err"), ("up", "port_active")]:
        guest.run(["ip", "link", "set", "ve4", change])
        daemon.wait_until(lambda s: (spare_rxe, notice) in notices(s), notice)
    guest.run(["rdma", "link", "delete", spare_rxe], timeout=30)
    daemon.wait_for_value("devices", 0)
