"""`compat: [node_exporter]` against Debian's node_exporter on the same tree."""

import os
from pathlib import Path

import pytest

from lab.node_exporter import infiniband_series, scrape_node_exporter
from lab.prometheus import promtool_complaints
from lab.spellings import PMA, numbered, table

COMPAT = {"compat": ["node_exporter"]}
CAPTURES = os.environ.get("RDMAWATCH_CAPTURES")
TREES = sorted(path.parents[1] for path in Path(CAPTURES).glob("*/sys/class/infiniband")) if CAPTURES else []
LEGACY = """
    port_multicast_rcv_packets port_multicast_xmit_packets port_rcv_data_64 port_rcv_packets_64
    port_unicast_rcv_packets port_unicast_xmit_packets port_xmit_data_64 port_xmit_packets_64
""".split()
# The hw_counters files that node_exporter reads from version 1.11 on. Debian's is older.
LATER = {file: f"node_infiniband_{metric}_total" for file, (metric,) in table("""
    duplicate_request -> duplicate_requests_packets
    implied_nak_seq_err -> implied_nak_seq_errors
    local_ack_timeout_err -> local_ack_timeout_errors
    np_cnp_sent -> np_cnp_packets_sent
    np_ecn_marked_roce_packets -> np_ecn_marked_roce_packets_received
    out_of_buffer -> out_of_buffer_drops
    out_of_sequence -> out_of_sequence_packets_received
    packet_seq_err -> packet_sequence_errors
    req_cqe_error -> req_cqes_errors
    req_cqe_flush_error -> req_cqes_flush_errors
    req_remote_access_errors -> req_remote_access_errors
    req_remote_invalid_request -> req_remote_invalid_request_errors
    resp_cqe_error -> resp_cqes_errors
    resp_cqe_flush_error -> resp_cqes_flush_errors
    resp_local_length_error -> resp_local_length_errors
    resp_remote_access_errors -> resp_remote_access_errors
    rnr_nak_retry_err -> rnr_nak_retry_packets_received
    roce_adp_retrans -> roce_adp_retransmits
    roce_adp_retrans_to -> roce_adp_retransmits_timeout
    roce_slow_restart -> roce_slow_restart_used
    roce_slow_restart_cnps -> roce_slow_restart_cnps
    roce_slow_restart_trans -> roce_slow_restart
    rp_cnp_handled -> rp_cnp_packets_handled
    rp_cnp_ignored -> rp_cnp_ignored_packets_received
    rx_atomic_requests -> rx_atomic_requests
    rx_dct_connect -> rx_dct_connect_requests
    rx_read_requests -> rx_read_requests
    rx_write_requests -> rx_write_requests
    rx_icrc_encapsulated -> rx_icrc_encapsulated_errors
""").items()}


def without_later_names(scrape):
    return {series: value for series, value in infiniband_series(scrape).items() if series[0] not in LATER.values()}


def test_the_series_equal_node_exporters(host, sysfs, serve):
    busy = sysfs.add_device("mlx5_0", ports=2, counters=numbered(PMA))
    busy.port(1).update({"counters/port_rcv_discards": 5, "counters/port_xmit_data": 2**48})
    busy.port(2).update({"state": "1: DOWN", "phys_state": "3: Disabled", "rate": "2.5 Gb/sec (1X SDR)"})
    old = sysfs.add_device("mlx4_0", function=sysfs.add_function("mlx4_core"), counters={"port_rcv_data": 2**32 - 1})
    old.port().replace_folder("counters_ext", numbered(LEGACY))
    old.port().write("counters/link_downed", "N/A (no PMA)")
    # node_exporter knows only the rate file, and takes a driver's counters at face value.
    function = sysfs.add_function("bnxt_en")
    sysfs.add_device("bnxt_re0", link_layer="Ethernet", function=function, counters=numbered(PMA)).port().write(
        "hw_counters/rx_bytes", 99)
    sysfs.add_netdev("eth0", function, dev_port=0, speed=400_000)

    reference, scrape = infiniband_series(scrape_node_exporter(host, sysfs.root)), serve(COMPAT).scrape()
    assert len({name for name, *_ in reference}) == 4 + 22 + len(LEGACY)
    assert without_later_names(scrape) == reference
    assert promtool_complaints(scrape) == ""


@pytest.mark.skipif(not CAPTURES, reason="NOT RUN: RDMAWATCH_CAPTURES is not set")
def test_the_series_equal_node_exporters_on_every_capture_that_it_can_read(host, start_daemon):
    references = {tree: series for tree in TREES if (series := infiniband_series(scrape_node_exporter(host, tree)))}
    assert references
    for tree, reference in references.items():
        scrape = start_daemon(host, "--sysfs-root", tree, config=COMPAT, interval="15s").scrape()
        assert without_later_names(scrape) == reference, tree


def test_driver_counters_have_the_names_of_later_versions(sysfs, serve):
    values = numbered(LATER)
    sysfs.add_device("mlx5_0").port().replace_folder("hw_counters", {**values, "lifespan": 12})
    scrape = serve(COMPAT).scrape()
    exported = {s.name: s.value for s in scrape.samples if s.labels == {"device": "mlx5_0", "port": "1"}}
    assert {file: exported.get(metric) for file, metric in LATER.items()} == values
    assert b"lifespan" not in scrape.data


def test_the_series_are_opt_in(sysfs, serve):
    sysfs.add_device("mlx5_0")
    daemon = serve()
    assert infiniband_series(daemon.scrape()) == {}
    daemon.reload(COMPAT)
    daemon.wait_until(infiniband_series, "the series")
