"""Port state and counters through the real sysfs and RDMA netlink."""

import errno

import pytest

from lab import references
from lab.driver import EXTENDED_COUNTERS, PORT_COUNTERS
from lab.spellings import PMA


def test_infiniband_ports_equal_ibstatus_and_their_counter_files(guest, driver, watch):
    card = driver.add("ib0", "InfiniBand", ports=3)
    card.port(1).set_state(lanes=4, speed="NDR", lid=0x21, sm_lid=7)
    card.port(2).set_state("INIT", lanes=1, speed="SDR", lid=0x22, sm_lid=8)
    card.port(3).set_state(lanes=2, speed="HDR", lid=0x23, sm_lid=9)
    # All differ, and the two of 4 bits stay short of their maximum.
    values = {name: number for number, name in enumerate(PORT_COUNTERS, 1)}
    values |= {name: 2**40 + number for number, name in enumerate(EXTENDED_COUNTERS)}
    card.port(3).set_pma(values)
    scrape = watch().wait_for_polls("counters", "ib0", count=1)

    for port, gigabits in [(1, 400), (2, 2.5), (3, 100)]:
        shown = references.ibstatus(guest, f"ib0:{port}")
        assert float(shown["rate"].split()[0]) == gigabits
        expected = {
            "port_state_id": int(shown["state"][0]), "port_physical_state_id": int(shown["phys state"][0]),
            "port_lid": int(shown["base lid"], 16), "port_subnet_manager_lid": int(shown["sm lid"], 16),
            "port_rate_bytes_per_second": gigabits * 1e9 / 8}
        assert {name: scrape.value(name, port=port) for name in expected} == expected
    assert {name: scrape.value(f"{PMA[name]}_total", port=3) for name in values} == \
        {name: value * (4 if name.endswith("_data") else 1) for name, value in values.items()}
    assert scrape.value("port_symbol_errors_total", port=1) == 0
    assert scrape.select("saturated") == []


def test_driver_counters_equal_rdma_statistic_with_optional_ones_once_enabled(guest, driver, watch):
    counters = {"out_of_sequence": 11, "SwLinkUp,32": 12, "A name with blanks": 2**40, "made_up_optional": 14}
    driver.add("roce0", hw_counters=counters, optional=["made_up_optional"], device_counters={"whole_device": 15})
    daemon = watch()

    def exported(scrape):
        named = {s.labels["name"]: s.value for s in scrape.select("driver_stat", port=1)}
        return {"out_of_sequence": scrape.value("out_of_sequence_total"), **named}

    scrape = daemon.wait_for_value("driver_stat", 15, name="whole_device")
    assert not scrape.select("driver_stat", name="whole_device")[0].labels.get("port")
    assert exported(scrape) == references.rdma_statistic(guest, "roce0/1")
    assert "made_up_optional" not in exported(scrape)

    guest.run("rdma statistic set link roce0/1 optional-counters made_up_optional")
    scrape = daemon.wait_for_value("driver_stat", 14, name="made_up_optional")
    assert exported(scrape) == references.rdma_statistic(guest, "roce0/1") == counters


def test_counters_that_give_einval_cost_only_themselves(driver, watch):
    refusing = driver.add("ib0", "InfiniBand", pma={"port_rcv_packets": 7})
    refusing.port().refuse_narrow_pma()
    driver.add("ib1", "InfiniBand", pma={"VL15_dropped": 3})
    scrape = watch().wait_for_value("port_receive_packets_total", 7, device="ib0")
    assert {s.labels["device"]: s.value for s in scrape.select("port_vl15_dropped_total")} == {"ib1": 3}
    assert scrape.value("source_errors_total", source="counters", device="ib0") > 0
    assert scrape.value("source_errors_total", source="counters", device="ib1") == 0


def test_a_rate_that_gives_einval_costs_only_the_rate(guest, driver, watch):
    driver.add("ib0", "InfiniBand", pma={"link_downed": 2}).port().set_state("DOWN", "Polling", lanes=0)
    assert b"Invalid argument" in guest.run("cat /sys/class/infiniband/ib0/ports/1/rate", check=False).stderr
    scrape = watch().wait_for_value("port_link_downed_total", 2)
    assert (scrape.value("port_state_id"), scrape.value("port_rate_bytes_per_second")) == (1, None)


def test_broadcom_traffic_comes_from_the_driver_when_the_standard_files_fail(driver, watch):
    card = driver.add("bnxt_re0", driver="bnxt_en", hw_counters={"rx_bytes": 7521781137064, "tx_pkts": 9})
    card.set_fault("process_mad", error=errno.EINVAL)
    scrape = watch().wait_for_value("port_receive_bytes_total", 7521781137064)
    assert scrape.value("port_transmit_packets_total") == 9


def test_narrow_counters_at_their_maximum_are_flagged_and_wide_ones_are_not(driver, watch):
    busy = {"port_xmit_data": 2**32 - 1, "port_xmit_wait": 2**32 - 1}
    driver.add("narrow", "InfiniBand", pma=busy, extended_pma=False)
    driver.add("wide", "InfiniBand", pma={**busy, "port_xmit_data": 2**33})
    scrape = watch().wait_for_value("port_transmit_bytes_total", 2**35, device="wide")
    assert {(s.labels["device"], s.labels["counter"]) for s in scrape.select("saturated")} == {
        ("narrow", "port_transmit_bytes"), ("narrow", "port_transmit_wait_ticks"), ("wide", "port_transmit_wait_ticks")}


@pytest.mark.only_on_kernel("6.1")
def test_failing_files_are_tried_ever_less_often_logged_once_and_recover(driver, watch):
    card = driver.add("ib0", "InfiniBand", pma={"symbol_error": 4})
    card.set_fault("process_mad", error=errno.EINVAL)
    daemon = watch({"intervals": {"counters": "100ms"}}, interval="1h")

    def readings(scrape):
        return scrape.value("source_errors_total", source="counters") or 0

    daemon.wait_until(lambda s: readings(s) >= 30, "30 readings", timeout=90)
    tries = card.calls()["process_mad"] // len(PORT_COUNTERS | EXTENDED_COUNTERS)
    assert 4 <= tries < readings(daemon.scrape()) / 3
    assert len(daemon.log_lines("Invalid argument")) == 1
    card.set_fault("process_mad")
    daemon.wait_until(lambda s: s.value("port_symbol_errors_total", device="ib0") == 4, "recovery", timeout=90)
