"""Why a job fails on a node whose ports are up: requests without an answer, and addresses."""

import pytest

from lab.pci_tree import NO_GID, function_of, set_gids
from lab.verdicts import answer, assert_alerts, diagnoses, findings, prompt, settle

RETRIES, TIMEOUTS = "hw_counters/req_transport_retries_exceeded", "hw_counters/local_ack_timeout_err"
FAILED, FLUSHED = "hw_counters/req_cqe_error", "hw_counters/req_cqe_flush_error"


def set_pkeys(device, table):
    device.port().update({f"pkeys/{index}": f"{table.get(index, 0):#06x}" for index in range(max(table) + 4)})


def test_failures_without_traffic_are_diagnosed_and_page_no_one(tree, serve):
    samples = {
        "one_connection": ({RETRIES: 1, TIMEOUTS: 7, FAILED: 1}, "connections_given_up"),
        "whole_job": ({RETRIES: 256, TIMEOUTS: 1792, FAILED: 9000, FLUSHED: 8744}, "connections_given_up"),
        "old_firmware": ({TIMEOUTS: 21, FAILED: 40, FLUSHED: 37}, "connections_given_up"),
        "still_trying": ({TIMEOUTS: 30}, "unanswered_requests"),
        "access_error": ({FAILED: 5, FLUSHED: 3}, "failed_requests"),
        "refused_in": ({"counters/port_rcv_constraint_errors": 4}, "partition_mismatch"),
        "refused_out": ({"counters/port_xmit_constraint_errors": 2}, "partition_mismatch"),
        "only_flushed": ({FAILED: 64, FLUSHED: 64}, "idle"),
        "one_timeout": ({TIMEOUTS: 1}, "idle")}
    ports = {name: tree.infiniband(name).port() for name in samples}
    for name, port in ports.items():
        port.update(dict.fromkeys([FAILED, FLUSHED] + [RETRIES] * (name != "old_firmware"), 0))
    daemon = serve(prompt())
    with daemon.process.paused():
        for name, (growth, _) in samples.items():
            ports[name].update(growth)
    for name in samples:
        daemon.wait_for_polls("driver_counters", name, count=1)
    assert_alerts(daemon)
    found = diagnoses(daemon)
    assert {name: port["cause"] for name, port in found.items()} == {name: row[1] for name, row in samples.items()}
    for name, count in [("one_connection", 1), ("whole_job", 256), ("old_firmware", 3)]:
        assert f"last retry: {count}." in found[name]["summary"] and "error 12" in found[name]["summary"]
        assert "peer" in found[name]["next_step"] and "path" in found[name]["next_step"]
        assert not found[name]["physical"]
    assert "timeout" in found["one_timeout"]["summary"] or "timed out" in found["one_timeout"]["summary"]
    assert "error 12" in " ".join(daemon.ask("diagnose", "whole_job").text.split())


@pytest.mark.parametrize("driver, counter", [
    ("bnxt_en", "max_retry_exceeded"), ("ionic", "req_tx_retry_excd_err"), ("efa", "unresponsive_remote_events")])
def test_other_vendors_connections_given_up(tree, serve, driver, counter):
    port = tree.roce("rdma0", tree.function(driver=driver)).port()
    port.replace_folder("hw_counters", {counter: 10})
    daemon = serve(prompt())
    port.write(f"hw_counters/{counter}", 13)
    daemon.wait_for_polls("driver_counters", "rdma0", count=2)
    assert "last retry: 3." in diagnoses(daemon)["rdma0"]["summary"]
    assert_alerts(daemon)


def test_the_order_of_pkeys_and_keys_after_a_hole(tree, serve):
    tables = {"default": {0: 0xffff}, "tenant_first": {0: 0x8012, 1: 0x7fff}, "only_limited": {0: 0x7fff, 1: 0x0012},
              "limited_first": {0: 0x7fff, 1: 0x8012}, "far_behind": {0: 0x7fff, 90: 0x8012},
              "empty_first": {2: 0x8012}, "invalid_first": {0: 0x8000, 1: 0x8012}}
    for name, table in tables.items():
        set_pkeys(tree.infiniband(name), table)
    daemon = serve(prompt(expect=[{"match": "far_behind", "pkeys": ["0x8012"]}]))
    assert_alerts(daemon, *[("RdmaConfigMismatch", name, "warning") for name in ("empty_first", "invalid_first")])
    found = findings(daemon, "pkey_order", "pkey_mismatch")
    assert {finding["device"]: (finding["check"], finding["severity"]) for finding in found} == {
        "limited_first": ("pkey_order", "info"), "far_behind": ("pkey_order", "info"),
        "empty_first": ("pkey_order", "warning"), "invalid_first": ("pkey_order", "warning")}
    assert all("0x8012" in finding["message"] for finding in found)


def test_a_limited_first_key_is_the_cause_once_packets_are_refused(tree, serve):
    device = tree.infiniband("mlx5_0")
    set_pkeys(device, {0: 0x7fff, 3: 0x8a01})
    daemon = serve(prompt())
    assert_alerts(daemon)
    device.port().write("counters/port_rcv_constraint_errors", 48)
    assert_alerts(daemon, ("RdmaConfigMismatch", "mlx5_0", "warning"))
    port = diagnoses(daemon)["mlx5_0"]
    assert port["cause"] == "misconfiguration" and "index 0" in port["summary"] and "0x8a01" in port["summary"]


def test_a_key_that_is_added_after_a_hole_is_found(tree, serve):
    device = tree.infiniband("mlx5_0")
    set_pkeys(device, {0: 0xffff, 12: 0})
    daemon = serve(prompt(expect=[{"match": "mlx5_0", "pkeys": ["0x8033"]}]))
    assert_alerts(daemon, ("RdmaConfigMismatch", "mlx5_0", "warning"))
    device.port().write("pkeys/11", "0x8033")
    assert_alerts(daemon)


def test_a_gid_that_moves_is_a_warning_until_it_is_back(tree, serve):
    device = tree.roce("mlx5_0")
    daemon = serve(prompt())
    assert_alerts(daemon)
    with daemon.process.paused():
        set_gids(device, 7)
    (alert,) = assert_alerts(daemon, ("RdmaConfigMismatch", "mlx5_0", "warning"))
    assert "from index 3 to 7" in alert["message"]
    with daemon.process.paused():
        set_gids(device, 3)
    assert_alerts(daemon)


@pytest.mark.parametrize("gid", ["fe80:0000:0000:0000:0000:0000:0000:0000", NO_GID])
@pytest.mark.parametrize("place", ["host", "guest"])
def test_a_zero_guid_is_not_blamed_on_the_subnet_manager(tree, serve, place, gid):
    parent = function_of(tree.infiniband("mlx5_0"))
    device = tree.infiniband("mlx5_1", tree.virtual_function(parent) if place == "host" else None,
                             node_guid="0000:0000:0000:0000", hca_type="MT4126")
    device.port().update({"state": "2: INIT", "lid": "0xffff", "sm_lid": "0x0", "gids/0": gid})
    daemon = serve(prompt())
    for alert in assert_alerts(daemon, *[("RdmaNoSubnetManager", "mlx5_1", "critical")] * (place == "guest")):
        assert "GUID" in alert["message"]
    assert diagnoses(daemon)["mlx5_1"]["cause"] == "zero_guid"
    assert [finding["device"] for finding in findings(daemon, "zero_guid")] == ["mlx5_1"]


@pytest.mark.parametrize("modules, ethernet_up, notes", [
    (["nvidia"], False, ["no_peer_memory"]), (["nvidia", "nvidia_peermem"], True, ["mixed_link_layers"]),
    (["nvidia", "nv_peer_mem"], False, []), ([], False, [])])
def test_notes_on_the_machine_come_once_and_are_no_fault(tree, sysfs, serve, modules, ethernet_up, notes):
    tree.rails(2)
    for name in ("mlx5_2", "mlx5_3"):
        tree.roce(name, used=False).port().set_up(ethernet_up)
    for module in modules:
        (sysfs.root / "module" / module).mkdir(parents=True)
    daemon = serve(prompt())
    settle(daemon)
    assert [(finding["check"], finding["severity"])
            for finding in findings(daemon, "no_peer_memory", "mixed_link_layers")] == [(n, "info") for n in notes]
    assert (answer(daemon, "check")["status"], daemon.ask("audit").status) == ("ok", 0)


def test_a_small_memlock_limit_is_a_note_of_the_shell_that_asks(host, tree, serve):
    tree.rails(2)
    daemon = serve()
    audit = host.run(["prlimit", "--memlock=131072", host.rdmawatch, "audit", "--json", "--socket", daemon.socket])
    (note,) = audit.json()["findings"]
    assert (note["check"], note["severity"]) == ("small_memlock", "info") and "128 KiB" in note["message"]
    assert findings(daemon, "small_memlock") == []
