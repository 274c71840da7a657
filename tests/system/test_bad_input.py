"""A bad file costs one series, and no bytes can break the exposition."""

import os
import shutil
import time

import pytest

from lab.prometheus import promtool_complaints

AWKWARD_BYTES = b'a"b\\c\nd\x00e\x1b[31m\xff\xc3(\xed\xa0\x80\xc0\xaf\xf4\x90\x80\x80 \xc3\xa9z\xe2\x82\n'


def port_metrics(scrape):
    return {sample.name.removeprefix("rdmawatch_") for sample in scrape.samples if "port" in sample.labels}


@pytest.mark.parametrize("content", [
    b"", b"\n", b"N/A (no PMA)\n", b"-1\n", b"12abc\n", b"1.5\n", b"1 2\n", b"18446744073709551616\n", b"\xff\x00\xfe",
    pytest.param(b"9" * 1_000_000, id="a megabyte")])
def test_garbled_counter_costs_that_series(sysfs, read, content):
    port = sysfs.add_device("mlx5_0").port()
    before = port_metrics(read())
    port.write("counters/symbol_error", content)
    assert before - port_metrics(read()) == {"port_symbol_errors_total"}


@pytest.mark.parametrize("file, lost", [
    ("counters/VL15_dropped", {"port_vl15_dropped_total"}), ("hw_counters/out_of_buffer", {"out_of_buffer_total"}),
    ("rate", {"port_rate_bytes_per_second", "port_lanes"})], ids=["PMA", "driver", "rate"])
@pytest.mark.parametrize("replace", [lambda path: None, lambda path: path.mkdir(), lambda path: path.symlink_to(path)],
                         ids=["missing", "read fails", "open fails"])
def test_unreadable_file_costs_that_series(sysfs, read, file, lost, replace):
    path = sysfs.add_device("mlx5_0").port().path / file
    before = port_metrics(read())
    path.unlink()
    replace(path)
    assert before - port_metrics(read()) == lost


@pytest.mark.parametrize("missing, lost, kept", [
    ("counters", "port_symbol_errors_total", "out_of_sequence_total"),
    ("hw_counters", "out_of_sequence_total", "port_symbol_errors_total")])
def test_each_counter_folder_is_optional(sysfs, read, missing, lost, kept):
    shutil.rmtree(sysfs.add_device("mlx5_0").port().path / missing)
    scrape = read()
    assert (scrape.value(lost), scrape.value(kept), scrape.value("port_up")) == (None, 0, 1)


def test_identity_files_are_optional_and_junk_entries_hide_nothing(sysfs, read):
    device = sysfs.add_device("irdma0")
    for path in device.path.iterdir():
        if path.name != "ports":
            path.unlink()
    (device.path / "ports/junk").mkdir()
    (device.path.parent / "empty0").mkdir()
    (device.path.parent / "dangling0").symlink_to("nowhere")
    assert read().value("port_up", device="irdma0") == 1


def test_any_bytes_in_text_and_names_give_a_valid_exposition(sysfs, read):
    device = sysfs.add_device(os.fsdecode(b'mlx"5\xff'))
    device.update({file: AWKWARD_BYTES for file in ("fw_ver", "node_desc", "board_id", "hca_type", "node_guid")})
    # Two names that cleaning could turn into one series twice.
    device.port().update({os.fsdecode(b"hw_counters/odd" + end): 1 for end in (b"\xfe", b"\xff")})
    scrape = read()
    (info,) = scrape.select("device_info")
    assert any(value.startswith('a"b\\c') for value in info.labels.values())
    assert scrape.value("port_up") == 1 and scrape.select("driver_stat")
    assert promtool_complaints(scrape) == ""


def test_any_bytes_are_safe_in_json_and_on_a_terminal(host, sysfs):
    sysfs.add_device("mlx5_0").update({"fw_ver": AWKWARD_BYTES, "node_desc": AWKWARD_BYTES})
    assert host.cli("status", "--json", "--sysfs-root", sysfs.root).json()
    text = host.cli("status", "--sysfs-root", sysfs.root).text
    assert 'a"b\\c' in text and "\x1b" not in text and "\x00" not in text


def test_a_file_that_goes_bad_is_withheld_logged_once_and_picked_up_again(sysfs, serve):
    port = sysfs.add_device("mlx5_0", counters={"symbol_error": 7}).port()
    daemon = serve()
    port.write("counters/symbol_error", "garbage")
    daemon.wait_for_value("port_symbol_errors_total", None)
    assert daemon.wait_for_polls("counters", "mlx5_0", count=5).value("port_receive_errors_total") == 0
    assert len(daemon.log_lines("symbol_error")) == 1
    port.write("counters/symbol_error", 8)
    daemon.wait_for_value("port_symbol_errors_total", 8)


def test_a_host_without_rdma_serves_no_devices_and_says_so_once(sysfs, serve):
    folder = sysfs.root / "class/infiniband"
    folder.rmdir()
    daemon = serve()
    # No reading to count polls by: this spans ten of them.
    time.sleep(1)
    scrape = daemon.scrape()
    assert scrape.devices() == set() and not scrape.value("simulated")
    assert len([line for line in daemon.log_lines() if "no rdma device" in line.lower()]) == 1

    folder.mkdir()
    sysfs.add_device("mlx5_0")
    daemon.wait_for_value("port_up", 1)
