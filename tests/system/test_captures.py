"""Sysfs trees from real hosts: every device is exported and every counter agrees with its file.

The trees are not part of the repository; RDMAWATCH_CAPTURES names their folder. The table of names is kept apart
from the daemon's catalog, so that a slip in either one shows.
"""

import os
from pathlib import Path

import pytest

from lab.exposition import Exposition
from lab.prometheus import promtool_complaints

CAPTURES = os.environ.get("RDMAWATCH_CAPTURES")
TREES = sorted(path.parents[2].name for path in Path(CAPTURES).glob("*/sys/class/infiniband")) if CAPTURES else []

pytestmark = pytest.mark.skipif(not CAPTURES, reason="NOT RUN: RDMAWATCH_CAPTURES is not set")

METRICS = {
    "counters/VL15_dropped": "port_vl15_dropped",
    "counters/excessive_buffer_overrun_errors": "port_excessive_buffer_overrun_errors",
    "counters/link_downed": "port_link_downed",
    "counters/link_error_recovery": "port_link_error_recoveries",
    "counters/local_link_integrity_errors": "port_local_link_integrity_errors",
    "counters/multicast_rcv_packets": "port_receive_multicast_packets",
    "counters/multicast_xmit_packets": "port_transmit_multicast_packets",
    "counters/port_rcv_constraint_errors": "port_receive_constraint_errors",
    "counters/port_rcv_data": "port_receive_bytes",
    "counters/port_rcv_discards": "port_receive_discards",
    "counters/port_rcv_errors": "port_receive_errors",
    "counters/port_rcv_packets": "port_receive_packets",
    "counters/port_rcv_remote_physical_errors": "port_receive_remote_physical_errors",
    "counters/port_rcv_switch_relay_errors": "port_receive_switch_relay_errors",
    "counters/port_xmit_constraint_errors": "port_transmit_constraint_errors",
    "counters/port_xmit_data": "port_transmit_bytes",
    "counters/port_xmit_discards": "port_transmit_discards",
    "counters/port_xmit_packets": "port_transmit_packets",
    "counters/port_xmit_wait": "port_transmit_wait_ticks",
    "counters/symbol_error": "port_symbol_errors",
    "counters/unicast_rcv_packets": "port_receive_unicast_packets",
    "counters/unicast_xmit_packets": "port_transmit_unicast_packets",
    "counters_ext/port_rcv_data_64": "port_receive_bytes",
    "counters_ext/port_xmit_data_64": "port_transmit_bytes",
    "counters_ext/port_rcv_packets_64": "port_receive_packets",
    "counters_ext/port_xmit_packets_64": "port_transmit_packets",
    "counters_ext/port_multicast_rcv_packets": "port_receive_multicast_packets",
    "counters_ext/port_multicast_xmit_packets": "port_transmit_multicast_packets",
    "counters_ext/port_unicast_rcv_packets": "port_receive_unicast_packets",
    "counters_ext/port_unicast_xmit_packets": "port_transmit_unicast_packets",
    "hw_counters/duplicate_request": "duplicate_requests",
    "hw_counters/implied_nak_seq_err": "implied_naks",
    "hw_counters/local_ack_timeout_err": "ack_timeouts",
    "hw_counters/out_of_buffer": "out_of_buffer",
    "hw_counters/out_of_sequence": "out_of_sequence",
    "hw_counters/packet_seq_err": "sequence_naks_received",
    "hw_counters/req_cqe_error": "requester_completion_errors",
    "hw_counters/req_cqe_flush_error": "requester_flushed_completions",
    "hw_counters/req_remote_access_errors": "requester_remote_access_errors",
    "hw_counters/req_remote_invalid_request": "requester_invalid_request_errors",
    "hw_counters/resp_cqe_error": "responder_completion_errors",
    "hw_counters/resp_cqe_flush_error": "responder_flushed_completions",
    "hw_counters/resp_local_length_error": "responder_local_length_errors",
    "hw_counters/resp_remote_access_errors": "responder_remote_access_errors",
    "hw_counters/rnr_nak_retry_err": "rnr_naks_received",
    "hw_counters/roce_adp_retrans": "adaptive_retransmits",
    "hw_counters/roce_adp_retrans_to": "adaptive_retransmit_timeouts",
    "hw_counters/rx_atomic_requests": "atomic_requests_received",
    "hw_counters/rx_bytes": "port_receive_bytes",
    "hw_counters/rx_icrc_encapsulated": "icrc_errors",
    "hw_counters/rx_read_requests": "read_requests_received",
    "hw_counters/rx_write_requests": "write_requests_received",
    "hw_counters/tx_bytes": "port_transmit_bytes",
}


@pytest.fixture
def read(host):
    return lambda tree: Exposition(host.cli("metrics", "--sysfs-root", Path(CAPTURES, tree, "sys")).stdout)


def saturated(scrape):
    return {(s.labels["device"], s.labels["counter"]) for s in scrape.select("saturated") if s.value == 1}


def expected_counters(port):
    """Metric name, or driver_stat's `name` label, to value: for every counter file that holds a number."""
    expected = {}
    # Where two files count one thing, the later folder wins.
    for folder in ("hw_counters", "counters_ext", "counters"):
        for file in port.glob(f"{folder}/*"):
            path, text = f"{folder}/{file.name}", file.read_text().strip()
            if text.isdigit() and file.name != "lifespan":
                key = f"rdmawatch_{METRICS[path]}_total" if path in METRICS else file.name
                expected[key] = int(text) * (4 if "_data" in file.name else 1)
    return expected


def exported_counters(scrape, labels):
    typed = {s.name: s.value for s in scrape.samples if s.labels == labels and s.name.endswith("_total")}
    return typed | {s.labels["name"]: s.value for s in scrape.select("driver_stat", **labels)}


@pytest.mark.parametrize("tree", TREES)
def test_every_device_and_counter_is_exported(host, start_daemon, tree):
    root = Path(CAPTURES, tree, "sys")
    scrape = start_daemon(host, "--sysfs-root", root, interval="15s").scrape()
    assert scrape.devices() == {device.name for device in root.glob("class/infiniband/*")}
    assert promtool_complaints(scrape) == ""

    for port in root.glob("class/infiniband/*/ports/*"):
        labels = {"device": port.parents[1].name, "port": port.name}
        state = int((port / "state").read_text().split(":")[0])
        assert scrape.value("port_state_id", **labels) == state
        assert scrape.value("port_rate_bytes_per_second", **labels) == \
            float((port / "rate").read_text().split()[0]) * 1e9 / 8
        assert exported_counters(scrape, labels) == expected_counters(port), labels


def test_h100_saturation(read):
    scrape = read("sysfs-gpud-h100")
    assert len(scrape.devices()) == 9
    assert saturated(scrape) == {("mlx5_1", "port_link_downed")} | {
        (device, "port_excessive_buffer_overrun_errors") for device in scrape.devices()}


def test_qib_32_bit_data_counters_are_saturated(read):
    assert saturated(read("sysfs-hwloc-qib")) == {
        ("qib0", f"port_{way}_{unit}") for way in ("receive", "transmit") for unit in ("bytes", "packets")}
