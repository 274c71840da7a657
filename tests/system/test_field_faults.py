"""Faults reported against other monitors that no other test covers. docs/testing.md has the whole list."""

import shutil

from lab.spellings import PMA

AT_ONCE = {"for": "0s", "clear_after": "0s"}


def test_a_nic_without_identity_files_does_not_hide_its_neighbour(sysfs, read):
    (sysfs.add_device("irdma0", function=sysfs.add_function("ice")).path / "board_id").unlink()
    sysfs.add_device("mlx5_0", counters={"port_rcv_packets": 9})
    scrape = read()
    assert {s.labels["device"]: s.labels.get("board_id", "") for s in scrape.select("device_info")} == {
        "irdma0": "", "mlx5_0": "MT_0000000838"}
    assert scrape.value("port_receive_packets_total", device="mlx5_0") == 9


def test_omni_path_keeps_odd_names_at_both_levels(sysfs, read):
    device = sysfs.add_device("hfi1_0", function=sysfs.add_function("hfi1"))
    (device.path / "hca_type").unlink()
    device.port().replace_folder("hw_counters", {"SwLinkUp,32": 6})
    device.write("hw_counters/DcRcvFlits", 9)
    assert {(s.labels.get("port", ""), s.labels["name"]): s.value for s in read().select("driver_stat")} == {
        ("1", "SwLinkUp,32"): 6, ("", "DcRcvFlits"): 9}


def test_a_healthy_port_exports_its_zeros_and_an_adapter_its_errors(sysfs, read):
    sysfs.add_device("healthy")
    sysfs.add_device("faulty", counters={"symbol_error": 3})
    scrape = read()
    assert {scrape.value(f"{metric}_total", device="healthy") for metric in PMA.values()} == {0}
    assert scrape.value("port_symbol_errors_total", device="faulty") == 3


def test_the_cache_period_is_no_counter(sysfs, read):
    device = sysfs.add_device("mlx5_0")
    device.update({"hw_counters/lifespan": 9876, "ports/1/hw_counters/lifespan": 9876})
    scrape = read()
    assert scrape.value("out_of_buffer_total") == 0
    assert b"lifespan" not in scrape.data and 9876 not in {sample.value for sample in scrape.samples}


def test_a_netdev_file_that_stalls_delays_no_scrape_and_the_age_of_the_data_shows(sysfs, serve):
    function = sysfs.add_function()
    port = sysfs.add_device("mlx5_0", link_layer="Ethernet", function=function).port()
    netdev = sysfs.add_netdev("eth0", function, dev_port=0, speed=100_000)
    daemon = serve()
    with netdev.hang("speed"):
        daemon.wait_until(lambda s: 0 in {sample.value for sample in s.select("source_up")}, "a source to go stale")
        port.write("counters/port_rcv_packets", 5)
        scrape = daemon.wait_for_value("port_receive_packets_total", 5)
        times = [sample.value for sample in scrape.select("source_last_success_timestamp_seconds")]
        assert max(times) - min(times) > 2


def test_a_port_that_was_disabled_from_the_start_is_no_fault(sysfs, serve):
    device = sysfs.add_device("mlx5_0", ports=2)
    device.port(2).update({"state": "1: DOWN", "phys_state": "3: Disabled", "lid": "0xffff", "sm_lid": "0x0"})
    scrape = serve({"rules": {"RdmaPortDown": AT_ONCE}}).wait_for_polls("state", "mlx5_0")
    assert (scrape.value("port_up", port=2), scrape.alerts(port=2)) == (0, [])


def test_an_alert_follows_its_device_to_a_new_name_and_clears_there(sysfs, serve):
    port = sysfs.add_device("mlx5_0").port()
    daemon = serve({"rules": {"RdmaPortDown": AT_ONCE}})
    port.set_up(False)
    daemon.wait_until(lambda s: s.alerts("RdmaPortDown"), "the alert")
    daemon.stop()
    port = sysfs.rename_device("mlx5_0", "ibp1s0").port()
    scrape = daemon.start().wait_until(lambda s: s.alerts("RdmaPortDown", device="ibp1s0"), "the alert to move")
    assert {alert["device"] for alert in scrape.alerts()} == {"ibp1s0"}
    port.set_up(True)
    daemon.wait_until(lambda s: not s.alerts("RdmaPortDown"), "the alert to clear")


def test_an_excluded_management_nic_raises_nothing(sysfs, serve):
    ports = [sysfs.add_device(name).port() for name in ("management", "fabric")]
    daemon = serve({"devices": {"exclude": [{"pci": "01:00.0"}]}, "rules": {"RdmaPortDown": AT_ONCE}})
    for port in ports:
        port.update({"counters/link_downed": 1, "counters/symbol_error": 1000})
        port.set_up(False)
    daemon.wait_until(lambda s: s.alerts("RdmaPortDown", device="fabric"), "the alert")
    assert b'"management"' not in daemon.wait_for_polls("counters", "fabric").data
    assert daemon.log_lines("management/1") == []


def test_an_ethernet_port_is_not_judged_as_infiniband(host, sysfs, serve):
    shutil.rmtree(sysfs.add_device("mlx5_0", link_layer="Ethernet").port().path / "counters")
    rules = host.cli("config", "print").text
    at_once = {line.strip(" :"): {"for": "0s"} for line in rules.splitlines() if line.strip().startswith("Rdma")}
    assert "RdmaPortDown" in at_once
    scrape = serve({"rules": at_once}).wait_for_polls("state", "mlx5_0")
    assert (scrape.value("port_info", link_layer="Ethernet"), scrape.value("port_up"), scrape.alerts()) == (1, 1, [])
    assert (scrape.value("port_lid"), scrape.value("port_subnet_manager_lid")) == (None, None)
