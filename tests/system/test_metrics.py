"""What the daemon and the `metrics` command export from a healthy tree."""

import pytest

from lab.exposition import Exposition


def test_identity_state_and_units(sysfs, serve):
    sysfs.add_device("mlx5_0").port().update({
        "counters/port_xmit_data": 1000, "counters/port_rcv_packets": 7, "hw_counters/np_ecn_marked_roce_packets": 5,
        "hw_counters/np_cnp_sent": 4, "hw_counters/rp_cnp_handled": 3, "hw_counters/rp_cnp_ignored": 2})
    scrape = serve().scrape()

    expected = {
        "port_up": 1, "port_state_id": 4, "port_physical_state_id": 5, "port_rate_bytes_per_second": 12.5e9,
        "port_transmit_bytes_total": 4000, "port_receive_packets_total": 7, "port_symbol_errors_total": 0,
        "ecn_marked_packets_total": 5, "cnp_sent_total": 4, "cnp_handled_total": 3, "cnp_ignored_total": 2}
    assert {name: scrape.value(name, device="mlx5_0", port=1) for name in expected} == expected
    assert scrape.types["rdmawatch_port_transmit_bytes_total"] == "counter"
    (info,) = scrape.select("device_info")
    assert {"mlx5_0", "28.41.1000", "mlx5_core", "0000:01:00.0"} <= set(info.labels.values())
    assert scrape.value("port_info", link_layer="InfiniBand") == 1
    assert not scrape.value("simulated")


def test_fractional_rate(sysfs, serve):
    sysfs.add_device("mlx5_0").port().write("rate", "2.5 Gb/sec (1X SDR)")
    assert serve().scrape().value("port_rate_bytes_per_second") == 2.5e9 / 8


def test_unknown_driver_counters_keep_their_names_at_both_levels(sysfs, serve):
    device = sysfs.add_device("hfi1_0")
    device.port().write("hw_counters/SwLinkUp,32", 6)
    device.write("hw_counters/Odd Name", 9)
    scrape = serve().scrape()
    assert {s.labels["name"]: s.value for s in scrape.select("driver_stat")} == {"SwLinkUp,32": 6, "Odd Name": 9}
    assert scrape.types["rdmawatch_driver_stat"] == "untyped"


def test_saturation_is_flagged_until_the_counter_is_reset(sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    port.write("counters/symbol_error", 65534)
    daemon = serve()
    assert not daemon.scrape().value("saturated", counter="port_symbol_errors")
    port.write("counters/symbol_error", 65535)
    daemon.wait_for_value("saturated", 1, counter="port_symbol_errors")
    port.write("counters/symbol_error", 0)
    assert not daemon.wait_for_value("port_symbol_errors_total", 0).value("saturated", counter="port_symbol_errors")


def test_sources_keep_their_own_intervals_and_a_scrape_reads_nothing(sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    daemon = serve({"intervals": {"counters": "1h"}})
    port.update({"counters/symbol_error": 1, "hw_counters/out_of_sequence": 2})
    daemon.wait_for_value("out_of_sequence_total", 2)
    assert daemon.wait_for_polls("state", "mlx5_0").value("port_symbol_errors_total") == 0


def test_metrics_command_agrees_with_the_daemon(host, sysfs, serve):
    sysfs.add_device("mlx5_0", ports=2).port(2).write("counters/port_rcv_data", 250)
    printed = Exposition(host.cli("metrics", "--sysfs-root", sysfs.root).stdout)
    served = serve().scrape()

    def port_series(scrape):
        return [sample for sample in scrape.samples if sample.name.startswith("rdmawatch_port_")]

    assert printed.value("port_receive_bytes_total", port=2) == 1000
    assert port_series(printed) == port_series(served)


@pytest.mark.parametrize("devices, expected", [
    ({"exclude": ["mlx5_1"]}, {"mlx5_0", "roce0"}),
    ({"include": ["mlx5_*"], "exclude": [{"pci": "0000:01:00.0"}]}, {"mlx5_1"}),
    ({"include": [{"link_layer": "Ethernet"}]}, {"roce0"}),
])
def test_device_selectors(sysfs, serve, devices, expected):
    sysfs.add_device("mlx5_0")
    sysfs.add_device("mlx5_1")
    sysfs.add_device("roce0", link_layer="Ethernet")
    assert serve({"devices": devices}).scrape().devices() == expected


def test_nothing_in_sysfs_is_written(sysfs, serve):
    def modification_times():
        return {path: path.lstat().st_mtime_ns for path in sysfs.root.rglob("*")}

    sysfs.add_device("mlx5_0").port().write("counters/symbol_error", 65535)
    before = modification_times()
    daemon = serve()
    daemon.wait_for_polls("counters", "mlx5_0")
    daemon.stop()
    assert modification_times() == before
