"""The daemon, unprivileged, on a real kernel with soft-RoCE, against the kernel's own tools."""

import pytest

from lab.exposition import Exposition
from lab.soft_roce import NETDEVS, at_rest

METRICS = {
    "sent_pkts": "port_transmit_packets",
    "rcvd_pkts": "port_receive_packets",
    "link_downed": "port_link_downed",
    "out_of_seq_request": "out_of_sequence",
    "duplicate_request": "duplicate_requests",
    "rcvd_seq_err": "sequence_naks_received",
    "completer_retry_err": "retransmit_events",
    "rcvd_rnr_err": "rnr_naks_received",
    "send_rnr_err": "rnr_naks_sent",
    "retry_exceeded_err": "transport_retries_exceeded",
    "retry_rnr_exceeded_err": "rnr_retries_exceeded",
}


@pytest.fixture
def serve(guest, soft_roce, start_daemon):
    return lambda config=None: start_daemon(guest, config=config, interval="500ms", user="nobody")


def test_counters_equal_rdma_statistic(guest, soft_roce, serve):
    daemon = serve()
    soft_roce.write_traffic()
    # Loss moves the error counters, so that they are compared as more than zeros.
    guest.run("tc qdisc add dev ve0 root netem loss 3%")
    try:
        soft_roce.write_traffic()
    finally:
        guest.run("tc qdisc del dev ve0 root")

    for device, error in [("rxe0", "completer_retry_err"), ("rxe1", "out_of_seq_request")]:
        reference, scrape = at_rest(lambda: soft_roce.rdma_statistic(device),
                                    lambda: daemon.wait_for_polls("driver_counters", device, count=2))
        assert reference["sent_pkts"] > 0 and reference["rcvd_pkts"] > 0 and reference[error] > 0
        assert {name: scrape.value(f"{METRICS[name]}_total", device=device, port=1) if name in METRICS
                else scrape.value("driver_stat", name=name, device=device, port=1) for name in reference} == reference


def test_statistics_equal_ethtool_when_asked_for(soft_roce, serve):
    daemon = serve()
    assert daemon.wait_for_polls("ethtool", "rxe0", count=1).select("ethtool_stat") == []
    daemon.reload({"ethtool": {"extra": ["*"]}})
    daemon.wait_until(lambda s: s.select("ethtool_stat"), "the extra statistics")
    soft_roce.write_traffic()

    for device, netdev in NETDEVS.items():
        reference, scrape = at_rest(lambda: soft_roce.ethtool_statistics(netdev),
                                    lambda: daemon.wait_for_polls("ethtool", device, count=2))
        assert reference["rx_queue_0_xdp_packets"] > 0
        assert {s.labels["name"]: s.value
                for s in scrape.select("ethtool_stat", device=device, port=1, netdev=netdev)} == reference


def test_link_down_fires_and_clears(soft_roce, serve):
    # Only a port that has carried RDMA pages.
    soft_roce.write_traffic(messages=10)
    daemon = serve({"rules": {"RdmaPortDown": {"for": "1s", "clear_after": "1s"}}})
    assert daemon.wait_for_value("port_up", 1, device="rxe0").alerts() == []
    try:
        soft_roce.set_link(up=False)
        scrape = daemon.wait_until(lambda s: len(s.alerts("RdmaPortDown")) == 2, "both ports to alert")
        assert {alert["device"] for alert in scrape.alerts("RdmaPortDown", severity="critical")} == set(NETDEVS)
        assert scrape.value("port_up", device="rxe0") == 0
    finally:
        soft_roce.set_link(up=True)
    scrape = daemon.wait_until(lambda s: not s.alerts("RdmaPortDown"), "the alerts to clear")
    assert scrape.value("port_up", device="rxe0") == 1
    assert len(daemon.log_lines("firing: RdmaPortDown")) == len(daemon.log_lines("cleared: RdmaPortDown")) == 2


def test_follows_a_device_that_is_added_renamed_and_removed(guest, serve):
    daemon = serve()
    guest.run("ip link add ve2 type veth peer name ve3; rdma link add rxe2 type rxe netdev ve2")
    try:
        daemon.wait_for_value("port_info", 1, device="rxe2", netdev="ve2")
        guest.run("rdma dev set rxe2 name renamed")
        scrape = daemon.wait_for_value("port_transmit_packets_total", 0, device="renamed")
        assert scrape.devices() == {*NETDEVS, "renamed"}
    finally:
        # The RDMA device goes with its netdev.
        guest.run("ip link del ve2")
    daemon.wait_until(lambda s: s.devices() == set(NETDEVS), "the device to go")


def test_driver_counters_come_from_netlink_where_sysfs_hides_them(guest, soft_roce):
    soft_roce.write_traffic(messages=10)
    hidden = "mount -t tmpfs none /sys/class/infiniband/rxe0/ports/1/hw_counters"
    reference, result = at_rest(
        lambda: soft_roce.rdma_statistic("rxe0"),
        lambda: guest.run(["unshare", "--mount", "sh", "-ec", f"{hidden}; {guest.rdmawatch} metrics"]))
    assert Exposition(result.stdout).value("port_transmit_packets_total", device="rxe0") == reference["sent_pkts"] > 0


def test_a_foreign_tree_does_not_borrow_the_kernels_counters(guest, soft_roce):
    root = guest.scratch()
    device = root / "class/infiniband/rxe0"
    guest.run(["mkdir", "-p", device / "ports/1/hw_counters"])
    guest.write(device / "node_guid", "0002:c903:00a1:0001\n")
    guest.write(device / "ports/1/hw_counters/sent_pkts", "123456789\n")
    scrape = Exposition(guest.cli("metrics", "--sysfs-root", root).stdout)
    assert scrape.value("port_transmit_packets_total") == 123456789
    assert scrape.value("port_receive_packets_total") is None
