"""Every vendor's counters end up under the shared names."""

import pytest

from lab.spellings import HW_COUNTERS, PLAIN_TRAFFIC, expected_series, exported_series, numbered


def add_card(sysfs, driver, counters, name="rocep3s0f0"):
    """Named as udev does, so that the name says nothing of the driver."""
    device = sysfs.add_device(name, link_layer="Ethernet", function=sysfs.add_function(driver))
    for file in ("hca_type", "board_id", "hw_rev"):
        (device.path / file).unlink()
    device.port().replace_folder("counters", {})
    device.port().replace_folder("hw_counters", counters)
    return device


@pytest.mark.parametrize("driver, spellings", HW_COUNTERS.values(), ids=list(HW_COUNTERS))
def test_spellings_go_by_the_driver_not_the_device_name(sysfs, read, driver, spellings):
    add_card(sysfs, driver, numbered(spellings))
    scrape = read()
    assert exported_series(scrape, spellings, port=1) == expected_series(spellings)
    assert scrape.value("device_info", driver=driver) == 1
    assert scrape.select("driver_stat") == []


@pytest.mark.parametrize("driver", ["ice", "i40e", "irdma"])
def test_irdma_traffic_is_the_sum_of_both_ip_versions(sysfs, read, driver):
    add_card(sysfs, driver, {
        "ip4InOctets": 1000, "ip6InOctets": 200, "ip4OutOctets": 3000, "ip6OutOctets": 400, "ip4InPkts": 10,
        "ip6InPkts": 2, "ip4OutPkts": 30, "ip6OutPkts": 4, "ip4InDiscards": 5, "ip6InDiscards": 1})
    scrape = read()
    expected = {"receive_bytes": 1200, "transmit_bytes": 3400, "receive_packets": 12, "transmit_packets": 34,
                "receive_discards": 6}
    assert {name: scrape.value(f"port_{name}_total") for name in expected} == expected


def test_efa_has_traffic_and_device_counters_without_a_link_layer(sysfs, read):
    device = add_card(sysfs, "efa", numbered(PLAIN_TRAFFIC), name="rdmap16s27")
    device.update({"node_type": "7: unspecified", "ports/1/link_layer": "Unknown", "hw_counters/keep_alive_rcvd": 77,
                   "hw_counters/lifespan": 12})
    scrape = read()
    assert exported_series(scrape, PLAIN_TRAFFIC) == expected_series(PLAIN_TRAFFIC)
    assert [(s.labels, s.value) for s in scrape.select("driver_stat")] == [
        ({"device": "rdmap16s27", "name": "keep_alive_rcvd"}, 77)]


def test_bnxt_gauges_are_not_counters(sysfs, read):
    add_card(sysfs, "bnxt_en", {"active_qps": 987654, "watermark_qps": 987654})
    scrape = read()
    types = [scrape.types[sample.name] for sample in scrape.samples if sample.value == 987654]
    assert len(types) == 2 and "counter" not in types


def test_bnxt_standard_files_that_mean_something_else_are_not_constraint_errors(sysfs, read):
    device = add_card(sysfs, "bnxt_en", {"rx_roce_discards": 300})
    # The driver puts the low 8 bits of its discards there.
    device.port().update({"counters/port_rcv_constraint_errors": 300 % 256})
    scrape = read()
    assert scrape.value("port_receive_discards_total") == 300
    assert scrape.value("port_receive_constraint_errors_total") is None


def test_an_ionic_counter_that_the_firmware_cannot_decode_has_no_series(sysfs, read):
    add_card(sysfs, "ionic", {"rx_rdma_ecn_pkts": 2**64 - 1, "tx_rdma_cnp_pkts": 4})
    scrape = read()
    assert (scrape.value("ecn_marked_packets_total"), scrape.value("cnp_sent_total")) == (None, 4)


@pytest.mark.parametrize("driver", ["qede", "siw"])
def test_a_driver_without_counters_still_has_its_state(sysfs, read, driver):
    add_card(sysfs, driver, {})
    scrape = read()
    assert (scrape.value("port_up"), scrape.value("port_receive_packets_total")) == (1, None)


@pytest.mark.parametrize("driver", ["ib_qib", "mlx4_core"])
def test_counters_ext_is_preferred_to_narrow_counters_that_have_stuck(sysfs, read, driver):
    device = add_card(sysfs, driver, {})
    device.port().update({"counters/port_xmit_data": 2**32 - 1, "counters_ext/port_xmit_data_64": 2**40})
    scrape = read()
    assert (scrape.value("port_transmit_bytes_total"), scrape.select("saturated")) == (2**42, [])
