"""Each command as text and as JSON, its settings, and its exit status."""

import contextlib
import os
import pty
import re
import subprocess

import pytest

from lab import ib_diags, topology
from lab.fabric import Scan, complaints, ends, guid, mentions

SMALL = topology.small()
CABLES = [{"S1/1", "H1/1"}, {"S1/2", "H2/1"}, {"S1/3", "S2/3"}, {"S1/4", "S2/4"}, {"S2/1", "H3/1"}, {"S2/2", "H4/1"}]
REPORTS = [["nodes"], ["links"], ["counters"], ["routes"], ["path", "H1", "H4"], ["sa", "nodes"], ["scan"]]


def lines_with(result, *words):
    return [line for line in result.text.splitlines() if mentions(line, *words)]


@pytest.mark.parametrize("command", ["scan", "nodes", "links", "counters", "routes", "path", "sa", "diff", "serve"])
def test_help_has_an_example(host, command):
    assert f"Example:\n  rdmawatch fabric {command}" in host.cli("fabric", command, "--help").text


def test_nodes(subnet):
    nodes = subnet.fabric("nodes", "--json").json()["nodes"]
    assert {n["name"]: (guid(n["guid"]), n["type"], n["description"], n["lid"], n["ports"], n["firmware"])
            for n in nodes} == {n.name: (n.guid, n.type, n.name, n.lid, n.ports, None) for n in SMALL.nodes.values()}
    text = subnet.fabric("nodes")
    for node in nodes:
        assert len(lines_with(text, node["name"], node["guid"], node["type"], str(node["lid"]))) == 1


def test_links(subnet):
    links = subnet.fabric("links", "--json").json()["links"]
    assert sorted(map(sorted, map(ends, links))) == sorted(map(sorted, CABLES))
    for link in links:
        assert (link["width"], link["speed"], link["state"]) == ("4X", "QDR", "ACTIVE")
        for end in link["a"], link["b"]:
            assert (guid(end["guid"]), end["lid"]) == (SMALL[end["name"]].guid, SMALL[end["name"]].lid)
    text = subnet.fabric("links")
    assert [len(lines_with(text, *pair, "4X", "QDR")) for pair in [("S1", "S2"), ("S2", "H3")]] == [2, 1]


def test_links_without_a_manager_are_in_init(simulate):
    assert [link["state"] for link in simulate().fabric("links", "--json").json()["links"]] == ["INIT"] * 6


def test_every_host_sees_the_same_cables(subnet):
    views = [sorted(map(sorted, map(ends, subnet.fabric("links", "--json", on=on).json()["links"])))
             for on in ("H1", "H4")]
    assert views[0] == views[1]


def test_counters_of_a_node_a_port_and_only_errors(subnet):
    def ports(*args):
        found = subnet.fabric("counters", *args, "--json").json()["ports"]
        return {(port["name"], port["port"]): port for port in found}

    subnet.set_counters("S2", 1, SymbolErrorCounter=65535, PortRcvErrors=4321)
    assert list(ports("S2")) == [("S2", number) for number in (1, 2, 3, 4)]
    assert list(ports("S2/3")) == [("S2", 3)]
    (port,) = ports("--nonzero").values()
    assert port["counters"] == {"port_symbol_errors": 65535, "port_receive_errors": 4321}
    assert port["saturated"] == ["port_symbol_errors"]
    text = subnet.fabric("counters", "--nonzero").text
    assert mentions(text, "S2", "port_receive_errors", "saturated") and re.search("4,?321", text)
    assert not mentions(text, "S1")


def test_counters_keep_all_64_bits(subnet):
    subnet.set_counters("S2", 1, "PortCountersExtended", PortUnicastRcvPkts=2**63 + 1)
    (port,) = subnet.fabric("counters", "S2/1", "--json").json()["ports"]
    assert port["counters"]["port_receive_unicast_packets"] == 2**63 + 1


def test_unread_counters_are_null_and_the_result_is_partial(subnet):
    subnet.console('Error "H3"[1] 100 18')
    result = subnet.fabric("counters", "--json", check=False)
    report = result.json()
    assert (result.status, report["partial"]) == (1, True) and report["unchecked"]
    assert [port["name"] for port in report["ports"] if port["counters"] is None] == ["H3"]
    assert len(report["ports"]) == 12
    assert subnet.fabric("counters", check=False).status == 1


@pytest.mark.parametrize("command", ["nodes", "links"])
def test_a_silent_node_makes_a_listing_partial(subnet, command):
    subnet.console('Error "H3"[1] 100')
    result = subnet.fabric(command, "--json", check=False)
    assert (result.status, result.json()["partial"], len(result.json()[command])) == (1, True, 5)
    assert result.json()["unchecked"][0]["reason"] in subnet.fabric(command, check=False).text


def test_routes_of_one_switch(subnet):
    (switch,) = subnet.fabric("routes", "S2", "--json").json()["switches"]
    assert (switch["name"], switch["lid"], guid(switch["guid"])) == ("S2", 2, SMALL["S2"].guid)
    assert {route["lid"]: route["port"] for route in switch["routes"]} == ib_diags.routes(subnet, 2)
    assert len(lines_with(subnet.fabric("routes", "S2"), "H4", "14", "2")) == 1
    refused = subnet.fabric("routes", "H3", check=False)
    assert refused.status != 0 and "switch" in complaints(refused)


def test_path_has_the_sas_record_and_each_hops_errors_and_wait(subnet):
    subnet.set_counters("S2", 2, SymbolErrorCounter=777, PortXmitWait=888)
    path = subnet.fabric("path", "H2", "H4", "--json").json()
    theirs = ib_diags.record(subnet, "-p", "--src-to-dst", "12:14")
    assert (theirs["pkey"], theirs["sl"], theirs["mtu"], theirs["rate"]) == ("0xFFFF", "0x0", "0x84", "0x87")
    assert path["record"] == {"source_lid": 12, "destination_lid": 14, "service_level": 0, "pkey": "0xffff",
                              "mtu": 2048, "rate": "40 Gb/s", "rate_bits_per_second": 40e9}
    assert (path["reached"], path["problem"]) == (True, None)
    assert [(hop["from"]["name"], hop["to"]["name"], hop["width"], hop["speed"]) for hop in path["hops"]] == [
        ("H2", "S1", "4X", "QDR"), ("S1", "S2", "4X", "QDR"), ("S2", "H4", "4X", "QDR")]
    last = path["hops"][-1]
    assert [(end["counters"]["port_symbol_errors"], end["counters"]["port_transmit_wait_ticks"])
            for end in (last["from"], last["to"])] == [(777, 888), (0, 0)]
    assert mentions(subnet.fabric("path", "H2", "H4").text, "H2", "S1", "S2", "H4", "777", "888")


def test_scan_as_text_says_what_its_json_does(subnet):
    healthy = Scan(subnet)
    assert (healthy.report["status"], len(healthy.report["nodes"]), len(healthy.report["links"])) == ("ok", 6, 6)
    assert healthy.report["requests"]["sent"] > 24
    assert healthy.report["summary"] in subnet.fabric("scan", "--interval", "100ms").text

    subnet.console('Baselid "H4"[1] 13')
    scan, text = Scan(subnet), subnet.fabric("scan", "--interval", "100ms", check=False)
    assert (scan.report["status"], text.status) == ("critical", 2)
    assert scan.findings[0]["message"] in text.text and scan.findings[0]["next_step"] in text.text


def test_no_command_changes_a_counter_or_the_subnet(subnet):
    def state():
        errors = ib_diags.counters(subnet, 2, 1)
        return (errors["SymbolErrorCounter"], errors["PortUnicastRcvPkts"], ib_diags.discover(subnet),
                subnet.tool("dump_fts").text, subnet.tool("smpquery", "switchinfo", 2).text)

    subnet.set_counters("S2", 1, SymbolErrorCounter=60000)
    subnet.set_counters("S2", 1, "PortCountersExtended", PortUnicastRcvPkts=99)
    before = state()
    for command in REPORTS:
        report = subnet.fabric(*command, *(["--interval", "100ms"] if command == ["scan"] else []), "--json").json()
        assert (report["partial"], report["unchecked"]) == (False, []), command
    assert state() == before and before[:2] == (60000, 99)


def test_the_tightest_and_widest_windows_give_the_same(managed):
    subnet = managed(topology.fat_tree())

    def ports(*args):
        return [(p["name"], p["port"], p["counters"]["port_symbol_errors"])
                for p in subnet.fabric("counters", "--json", *args).json()["ports"]]

    subnet.set_counters("leaf3", 2, SymbolErrorCounter=3)
    one_by_one = ports("--window", 1, "--smp-window", 1, "--rate-limit", 20000)
    assert one_by_one == ports("--window", 128, "--smp-window", 128)
    assert len(one_by_one) == 192 and ("leaf3", 2, 3) in one_by_one


def test_a_flag_overrides_its_key(subnet):
    config = subnet.file("fabric: {port: mlx5_9/1}")
    refused = subnet.fabric("nodes", "--config", config, check=False)
    assert refused.status == 1 and "mlx5_9" in complaints(refused)
    assert len(subnet.fabric("nodes", "--json", "--config", config, "--port", "ibsim0/1").json()["nodes"]) == 6


@pytest.mark.parametrize("command, status", [("scan", 3), ("diff", 2), ("links", 1)])
def test_a_port_that_is_not_there(subnet, command, status):
    result = subnet.fabric(command, "--port", "ibsim0/7", *(["--save"] if command == "diff" else []), check=False)
    assert result.status == status and "ibsim0" in complaints(result)


def test_a_device_that_is_not_there_is_not_taken_for_ethernet(subnet):
    assert complaints(subnet.fabric("nodes", "--port", "nope/1", check=False)) == (
        "rdmawatch: this machine has no InfiniBand port nope/1, only ibsim0/1\n")


@pytest.mark.parametrize("args, culprit", [
    (["nodes", "--window", "0"], "window"), (["nodes", "--window", "129"], "window"),
    (["nodes", "--smp-window", "0"], "smp"), (["nodes", "--timeout", "soon"], "soon"),
    (["nodes", "--retries", "-1"], "retries"), (["path", "H1"], "required"),
    (["nodes", "--bogus"], "--bogus")], ids=str)
def test_usage_errors(subnet, args, culprit):
    result = subnet.fabric(*args, check=False)
    assert result.status == 2 and culprit in complaints(result)
    assert ("not expected" in complaints(result)) == (culprit == "--bogus")


@pytest.mark.parametrize("flag, value", [("--expect-width", "3X"), ("--expect-speed", "ZDR"), ("--window", "999")])
def test_a_scan_with_a_bad_flag_is_unknown_rather_than_critical(subnet, flag, value):
    result = subnet.fabric("scan", flag, value, check=False)
    assert result.status == 3 and flag[2:].removeprefix("expect-") in complaints(result)


def test_an_unknown_key_is_refused_with_the_nearest(subnet):
    result = subnet.fabric("nodes", "--config", subnet.file("fabric:\n  windw: 3\n"), check=False)
    assert result.status == 2 and mentions(complaints(result), "windw", "window")


def on_terminal(subnet, stream, *args):
    """The exit status, what `stream` showed on a terminal, and what the other stream wrote to a pipe."""
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as screen:
        process = subprocess.Popen([*subnet.launcher(), "TERM=xterm", subnet.host.rdmawatch, "fabric", *args],
                                   env={key: value for key, value in os.environ.items() if key != "NO_COLOR"},
                                   **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: theirs})
        os.close(theirs)
        shown = b""
        # Reading ends with EIO once the other side is closed.
        with contextlib.suppress(OSError):
            while chunk := screen.read(4096):
                shown += chunk
    output, errors = process.communicate(timeout=60)
    return process.returncode, shown, output or errors


@pytest.mark.parametrize("args, status, painted", [
    ([], 0, [b"\x1b[32mok\x1b[0m: "]),
    (["--expect-speed", "HDR"], 1, [b"\x1b[33mwarning\x1b[0m \x1b[1mslow_link", b"\x1b[33mwarning\x1b[0m: "])],
    ids=["ok", "warning"])
def test_a_scan_is_coloured_by_severity(subnet, args, status, painted):
    ended, shown, _ = on_terminal(subnet, "stdout", "scan", "--interval", "100ms", *args)
    assert ended == status
    for text in painted:
        assert text in shown


def test_progress_shows_on_a_terminal_only(subnet):
    scan = ["scan", "--json", "--interval", "500ms"]
    piped = subnet.fabric(*scan)
    assert complaints(piped) == "" and b"\x1b" not in piped.stdout

    status, shown, output = on_terminal(subnet, "stderr", *scan)
    assert status == 0 and output.startswith(b"{") and b"\r" not in output
    assert re.search(rb"\r[^\n]*\w", shown), "a line is drawn over"
