"""P_Keys, M_Keys and vendor keys: the right one is used, and a wrong one is not sent again and again."""

import json
import os
import re
import signal
import time
from collections import Counter

import pytest

from lab import topology
from lab.fabric import Scan, complaints, mentions
from lab.wait import wait_until

SMALL = topology.small()
HASTY = ["--timeout", "200ms"]
M_KEYS = {name: 0x5ec2e70000 + node.lid for name, node in SMALL.nodes.items()}
VENDOR_KEYS = {name: 0x5ec2e80000 + node.lid for name, node in SMALL.nodes.items()}
NEW_KEY = 0x5ec2e700ff
# Enough to tell a wrong key from lost packets, by each of two cables. A key that is repeated passes any bound.
FEW = 12
LIMITED = "Default=0x7fff: ALL=limited, SELF=full;\n"
UNKNOWN = 3
CONNECTX_6 = 0x101b


def tenant(*names, key=5):
    return f"T{key}={key:#x}, indx0: {', '.join(f'{SMALL[name].guid + 1:#x}=full' for name in names)};\n"


def read_ports(subnet, *args, on=None):
    report = subnet.fabric("counters", "--json", *args, on=on, check=False).json()
    return {port["name"] for port in report["ports"] if port["counters"]}


def wait_for_counters_of(daemon, *names):
    def read(scrape):
        guids = scrape.label_values("fabric_port_symbol_errors_total", "guid")
        return {node.labels["name"] for node in scrape.select("fabric_node_info") if node.labels["guid"] in guids}

    return daemon.wait_until(lambda scrape: read(scrape) == set(names), f"counters of {names}", timeout=15)


def assert_no_more_violations(daemon, ports):
    daemon.wait_for_sweeps(2)
    ports.forget()
    daemon.wait_for_sweeps(4)
    assert ports.violations() == []


def rewrite_key_files(ports):
    """With a later time, which the file system's coarse clock may not give."""
    folder = ports.write_key_files()
    for file in folder.iterdir():
        os.utime(file, (file.stat().st_mtime + 1,) * 2)


@pytest.fixture
def ports(subnet, real_ports):
    return real_ports(subnet)


@pytest.fixture
def partitioned(simulate, real_ports):
    def start(rules):
        subnet = simulate()
        file = subnet.file(rules)
        return subnet.start_manager("-P", file), real_ports(subnet), file

    return start


@pytest.fixture
def keyed(ports):
    """Every node has keys of its own. Gives the arguments that name OpenSM's files."""
    with ports.together():
        for name in SMALL.nodes:
            ports.keys(name, m_key=M_KEYS[name], vendor_key=VENDOR_KEYS[name])
    folder = ports.write_key_files()
    return ["--m-key-file", folder / "guid2mkey", "--vs-key-file", folder / "guid2vskey"]


@pytest.mark.parametrize("table", [[0x8005, 0xffff], [0, 0x8005, *[0] * 38, 0xffff], [0x7fff, 0x8005, 0xffff]],
                         ids=["second", "in the second block", "behind its limited twin"])
def test_the_default_key_at_any_index(subnet, ports, table):
    ports.p_keys("H2", table)
    assert read_ports(subnet, on="H2") == set(SMALL.nodes)
    assert len(subnet.fabric("sa", "nodes", "--json", on="H2").json()["records"]) == 6
    assert subnet.fabric("path", "H3", "H4", "--json", on="H2").json()["record"]
    assert not Scan(subnet, on="H2").report["partial"]
    assert ports.violations() == []
    assert {request.p_key for request in ports.requests() if request.kind != "smp"} == {0xffff}


def test_a_host_outside_the_default_partition_is_reached_by_a_key_that_it_has(subnet, ports):
    ports.p_keys("H1", [0xffff, 0x8005])
    ports.p_keys("H3", [0x0005])
    assert not Scan(subnet, *HASTY).report["partial"] and ports.violations() == []
    assert read_ports(subnet, *HASTY) == set(SMALL.nodes)


def test_the_managers_host_sees_all_of_a_subnet_of_tenants(partitioned):
    manager, ports, _ = partitioned(LIMITED + tenant("H1", "H2", "H3"))
    scan = Scan(manager.subnet)
    scan.assert_healthy()
    assert scan.findings == ports.violations() == []


def test_a_limited_member_reads_its_tenant_and_violates_nothing(partitioned):
    manager, ports, _ = partitioned(LIMITED + tenant("H2", "H3"))
    subnet = manager.subnet
    assert read_ports(subnet, on="H2") == {"H1", "H2", "H3"}
    assert {request.p_key for request in ports.requests(node="H3", kind="performance")} == {0x8005}
    for command in (["nodes"], ["links"], ["routes"], ["path", "H2", "H3"], ["path", "H2", "H4"], ["sa", "nodes"],
                    ["sa", "links"], ["sa", "managers"], ["counters", "S1"], ["cables"],
                    ["scan", "--phy", "--interval=10ms"]):
        subnet.fabric(*command, *HASTY, on="H2", check=False)
        assert ports.violations() == [], command


@pytest.mark.parametrize("on", ["H2", "H4"], ids=["a tenant", "unallocated"])
def test_a_limited_member_says_once_what_it_cannot_see(partitioned, on):
    manager, ports, _ = partitioned(LIMITED + tenant("H2", "H3"))
    scan = Scan(manager.subnet, on=on)
    assert (scan.status, scan.findings, len(scan.report["links"]), ports.violations()) == (UNKNOWN, [], 6, [])
    assert sorted(gap["check"] for gap in scan.report["unchecked"]) == ["counters", "unknown_to_sa"]
    assert all("full member" in gap["reason"] for gap in scan.report["unchecked"])


def test_a_daemon_on_a_limited_member_is_quiet_and_says_so_once(partitioned, serve_fabric):
    manager, ports, _ = partitioned(LIMITED + tenant("H2", "H3"))
    daemon = serve_fabric(manager.subnet, on="H2", config={"fabric": {"discovery_interval": "200ms"}})
    scrape = daemon.wait_until(lambda scrape: scrape.value("fabric_discoveries_total") >= 4, "more surveys")
    assert scrape.alerts() == scrape.select("fabric_finding") == ports.violations() == []
    assert len(daemon.log_lines("out of reach")) == 1


def test_the_daemon_follows_its_own_table(subnet, ports, serve_fabric):
    daemon = serve_fabric(subnet, *HASTY, on="H2")
    ports.p_keys("H2", [0x8005, 0, 0xffff])
    assert_no_more_violations(daemon, ports)
    wait_for_counters_of(daemon, *SMALL.nodes)


def test_the_daemon_follows_tenants_that_come_and_go(partitioned, serve_fabric):
    manager, ports, file = partitioned(LIMITED + tenant("H2", "H3"))
    daemon = serve_fabric(manager.subnet, *HASTY, on="H2")
    wait_for_counters_of(daemon, "H1", "H2", "H3")
    file.write_text(LIMITED + tenant("H2", "H4"))
    with manager.reconfiguring():
        manager.process.signal(signal.SIGHUP)
    wait_for_counters_of(daemon, "H1", "H2", "H4")
    assert_no_more_violations(daemon, ports)
    daemon.wait_for_no_alert()


def test_the_daemon_looks_at_the_table_of_a_host_that_stops_answering(subnet, ports, serve_fabric):
    ports.p_keys("H1", [0xffff, 0x8005])
    daemon = serve_fabric(subnet, *HASTY)
    ports.p_keys("H3", [0x8005])
    wait_until(lambda: ports.count(node="H3", kind="performance", p_key=0x8005, outcome="passed"), "the other key")
    wait_for_counters_of(daemon, *SMALL.nodes)
    assert_no_more_violations(daemon, ports)


def test_each_node_gets_its_own_keys(subnet, ports, keyed):
    for name in "H3", "H4":
        ports.identity(name, device_id=CONNECTX_6)
    scan = Scan(subnet, *keyed, "--phy", on="H2")
    assert (len(scan.report["links"]), scan.findings, ports.violations()) == (6, [], [])
    assert {(request.node, request.key) for request in ports.requests(kind="smp")} == set(M_KEYS.items())
    assert {(request.node, request.key) for request in ports.requests(kind="vendor")} >= {
        (name, VENDOR_KEYS[name]) for name in ("H3", "H4")}
    for command in ["routes"], ["path", "H1", "H4"], ["sa", "managers"], ["counters"]:
        subnet.fabric(*command, *keyed, on="H2")
    assert ports.violations() == []


def test_one_key_for_all(subnet, ports):
    ports.keys(None, m_key=NEW_KEY)
    Scan(subnet, "--m-key-file", subnet.file(f"{NEW_KEY:#x}\n")).assert_healthy()
    assert ports.violations() == []
    result = subnet.fabric("nodes", *HASTY, "--retries", 0, check=False)
    assert result.status != 0 and "--m-key-file" in complaints(result)


def test_without_the_neighbors_file_it_says_so(subnet, ports, keyed):
    keyed[1].with_name("neighbors").unlink()
    result = subnet.fabric("nodes", "--json", *keyed, *HASTY, check=False)
    assert result.json()["partial"] and "neighbors" in complaints(result)


@pytest.mark.parametrize("node, cables", [("H4", 1), ("S2", 2)])
def test_scan_does_not_repeat_a_key_that_failed(subnet, ports, keyed, node, cables):
    ports.keys(node, m_key=NEW_KEY)
    scan = Scan(subnet, *keyed, *HASTY, "--retries", 5)
    assert {request.node for request in ports.violations()} == {node}
    # The second try tells a wrong key from a dropped packet.
    assert len(ports.violations()) <= 2 * cables
    (finding,) = [finding for finding in scan.findings if finding["check"] == "silent_node"]
    assert mentions(finding["message"], node) and "M_Key" in finding["message"] + finding["next_step"]


@pytest.mark.parametrize("node, from_the_start, surveys", [
    ("H4", True, "200ms"), ("H2", True, "1h"), ("H4", False, "1h"), ("S2", False, "1h"), ("H1", False, "1h"),
    ("H3", False, "1h"), ("H2", False, "1h"), (None, False, "1h"),
], ids=["a host", "its own port", "a host, later", "a switch, later", "the master, later", "the standby, later",
        "its own port, later", "every node, later"])
def test_the_daemon_tries_a_failed_key_again_only_from_a_new_file(subnet, standby, ports, keyed, serve_fabric, node,
                                                                  from_the_start, surveys):
    def change_keys():
        with ports.together():
            for name in [node] if node else SMALL.nodes:
                ports.keys(name, m_key=NEW_KEY)

    def most_at_a_node():
        return max(Counter(request.node for request in ports.violations()).values())

    if from_the_start:
        change_keys()
    daemon = serve_fabric(subnet, *keyed, *HASTY, on="H2", ready=not from_the_start,
                          config={"fabric": {"discovery_interval": surveys}})
    change_keys()
    if node in ("H4", "S2") and not from_the_start:
        # Nothing else makes it ask them before the next survey.
        subnet.set_counters("S2", 2, LinkDownedCounter=1)
    wait_until(ports.violations, "the wrong key")
    # A daemon that cannot use its port counts no sweeps, so there is nothing but time to go by.
    wait_until(lambda: time.monotonic() > ports.violations()[-1].time + 1 or most_at_a_node() > FEW, "calm")
    assert most_at_a_node() <= FEW

    ports.forget()
    rewrite_key_files(ports)
    wait_until(lambda: ports.count(key=NEW_KEY), "the new key")
    wait_for_counters_of(daemon, *SMALL.nodes)
    daemon.wait_for_no_alert()


def test_a_node_that_was_only_away_gets_its_key_again(subnet, ports, keyed, serve_fabric):
    with ports.silence("H4"):
        daemon = serve_fabric(subnet, *keyed, *HASTY)
        daemon.wait_for_alert("RdmaFabricNodeSilent")
    wait_for_counters_of(daemon, *SMALL.nodes)


def test_a_key_that_has_worked_is_tried_again_after_the_discovery_interval(subnet, ports, keyed, serve_fabric):
    daemon = serve_fabric(subnet, *keyed, *HASTY, config={"fabric": {"discovery_interval": "500ms"}})
    # With its counters still answering, this looks just like a wrong key.
    with ports.silence("H4", kind="smp"):
        wait_until(lambda: ports.count(outcome="silent") >= 4, "more tries than a new key gets", timeout=15)
    wait_for_counters_of(daemon, *SMALL.nodes)
    daemon.wait_for_no_alert()


def test_the_daemon_does_not_repeat_a_vendor_key_that_failed(subnet, ports, keyed, serve_fabric):
    ports.identity("H4", device_id=CONNECTX_6)
    ports.keys("H4", vendor_key=NEW_KEY)
    settings = {"discovery_interval": "100ms", "phy": True, "phy_interval": "100ms"}
    daemon = serve_fabric(subnet, *keyed, *HASTY, config={"fabric": settings})
    wait_until(ports.violations, "the wrong key")
    target = daemon.scrape().value("fabric_discoveries_total") + 5
    daemon.wait_until(lambda scrape: scrape.value("fabric_discoveries_total") >= target, "more surveys")
    assert len(ports.violations()) <= 3
    rewrite_key_files(ports)
    wait_until(lambda: ports.count(node="H4", kind="vendor", key=NEW_KEY), "the new key", timeout=10)


def test_an_empty_or_broken_file_leaves_the_daemon_its_keys(subnet, ports, keyed, serve_fabric):
    daemon = serve_fabric(subnet, *keyed, *HASTY, config={"fabric": {"discovery_interval": "100ms"}})
    for text in "", "0x0002c90300a00010 0x":
        keyed[1].write_text(text)
        daemon.wait_for_sweeps()
        assert ports.violations() == [], text


def test_keys_are_never_printed(subnet, ports, keyed, serve_fabric):
    ports.keys("H4", m_key=NEW_KEY)
    folder = subnet.host.scratch()
    results = [subnet.fabric("scan", "--interval", "10ms", "-o", folder, *keyed, *HASTY, check=False)]
    for broken in f"0x11 {NEW_KEY:#x} oops\n", f"{NEW_KEY:#x}z\n", f"0x11 {NEW_KEY}\n0x11 {M_KEYS['H1']}\n":
        results.append(subnet.fabric("nodes", "--m-key-file", subnet.file(broken), check=False))
        assert results[-1].status == 2
    daemon = serve_fabric(subnet, *keyed, *HASTY)
    daemon.wait_for_alert("RdmaFabricNodeSilent")
    printed = [*(result.stdout + result.stderr for result in results), daemon.ask("events").stdout,
               *(daemon.get(path).body for path in ("/", "/metrics", "/api/v1/fabric")),
               daemon.process.output().encode()]
    assert json.loads((folder / "scan.json").read_text())["partial"]
    daemon.stop()
    printed += [file.read_bytes() for top in (folder, daemon.state_dir) for file in top.rglob("*") if file.is_file()]
    keys = [NEW_KEY, *M_KEYS.values(), *VENDOR_KEYS.values()]
    assert re.findall("|".join(f"{key:x}|{key}" for key in keys).encode(), b"\n".join(printed), re.I) == []
