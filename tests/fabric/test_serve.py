"""`fabric serve`: its metrics, pages, reload and signals."""

import gzip
import json
import signal

from lab import ib_diags, topology
from lab.exposition import Exposition
from lab.fabric import Scan, complaints, guid, mentions
from lab.prometheus import promtool_complaints

SMALL = topology.small()


def test_a_healthy_subnet_exports_every_port_with_its_zeros(subnet, serve_fabric):
    scrape = serve_fabric(subnet).wait_for_sweeps()
    assert promtool_complaints(scrape) == ""
    nodes = [sample.labels for sample in scrape.select("fabric_node_info")]
    assert sorted((guid(n["guid"]), n["type"], n["name"]) for n in nodes) == sorted(
        (n.guid, n.type, n.name) for n in SMALL.nodes.values())

    guids = {node["name"]: node["guid"] for node in nodes}
    linked = [(node.name, port, far) for node in SMALL.nodes.values() for port, far in node.peers.items()]
    assert len(scrape.select("fabric_link_info")) == len(scrape.select("fabric_port_up")) == len(linked)
    for name, port, far in linked:
        labels = {"guid": guids[name], "port": port}
        assert scrape.value("fabric_link_info", **labels, name=name, peer_guid=guids[far.node], peer_port=far.port,
                            peer_name=far.node, width="4X", speed="QDR") == 1
        assert scrape.value("fabric_port_up", **labels) == 1
        assert scrape.value("fabric_port_rate_bytes_per_second", **labels) == 40e9 / 8
        assert scrape.value("fabric_port_symbol_errors_total", **labels) == 0
        assert scrape.value("fabric_port_transmit_wait_ticks_total", **labels) == 0

    assert scrape.select("fabric_finding") == scrape.alerts() == []
    assert [scrape.value(f"fabric_{name}") for name in ("up", "unread_ports", "discoveries_total")] == [1, 0, 1]
    assert scrape.value("fabric_requests_total") >= len(linked) * scrape.value("fabric_sweeps_total")
    assert scrape.value("fabric_sweep_duration_seconds") > 0 and scrape.value("fabric_discovery_duration_seconds") > 0


def test_each_cable_has_its_own_rate_and_words_become_bytes(managed, serve_fabric):
    layout = topology.small()
    layout.set_rate("H3", 1, "4xEDR")
    layout.set_rate("H4", 1, "1xSDR")
    subnet = managed(layout)
    subnet.set_counters("H3", 1, "PortCountersExtended", PortXmitData=10**12)
    daemon = serve_fabric(subnet)
    scrape = daemon.scrape()
    assert [scrape.value("fabric_port_rate_bytes_per_second", **daemon.labels("S2", port)) for port in (1, 2)] == [
        100e9 / 8, 2.5e9 / 8]
    sent = scrape.value("fabric_port_transmit_bytes_total", **daemon.labels("H3", 1))
    assert 4 * 10**12 <= sent <= 4 * ib_diags.counters(subnet, 13, 1)["PortXmitData"]


def test_a_saturated_counter_is_flagged_and_never_cleared(subnet, serve_fabric):
    subnet.set_counters("S2", 1, SymbolErrorCounter=65535, PortRcvErrors=7)
    daemon = serve_fabric(subnet)
    assert daemon.wait_for_alert("RdmaCounterSaturated", **daemon.labels("S2", 1))["severity"] == "info"
    stuck = [sample.labels for sample in daemon.wait_for_sweeps().select("fabric_saturated") if sample.value == 1]
    assert stuck == [{**daemon.labels("S2", "1"), "counter": "port_symbol_errors"}]
    theirs = ib_diags.counters(subnet, 2, 1)
    assert (theirs["SymbolErrorCounter"], theirs["PortRcvErrors"]) == (65535, 7)


def test_a_counter_that_someone_clears_is_no_growth(subnet, serve_fabric):
    subnet.set_counters("S2", 1, SymbolErrorCounter=500)
    daemon = serve_fabric(subnet)
    subnet.tool("perfquery", "-R", 2, 1)
    scrape = daemon.wait_for_sweeps()
    assert scrape.alerts() == scrape.select("fabric_finding") == []


def test_unread_counters_are_absent_and_come_back(subnet, serve_fabric):
    daemon = serve_fabric(subnet)
    port, timeouts = daemon.labels("H3", 1), daemon.scrape().value("fabric_timeouts_total")
    subnet.console('Error "H3"[1] 100 18')
    assert daemon.wait_for_alert("RdmaFabricNodeSilent")["check"] == "silent_node"
    scrape = daemon.wait_for_value("fabric_unread_ports", 1)
    assert scrape.value("fabric_port_symbol_errors_total", **port) is None
    assert len(scrape.select("fabric_port_symbol_errors_total")) == 11
    assert scrape.value("fabric_timeouts_total") > timeouts
    assert json.loads(daemon.get("/api/v1/fabric").body)["partial"]

    subnet.console('Error "H3"[1] 0')
    daemon.wait_for_no_alert("RdmaFabricNodeSilent")
    assert daemon.wait_for_value("fabric_unread_ports", 0).value("fabric_port_symbol_errors_total", **port) == 0


def test_pages(managed, serve_fabric):
    layout = topology.small()
    layout.set_rate("S1", 4, "1xQDR")
    subnet = managed(layout)
    daemon = serve_fabric(subnet)
    daemon.wait_for_alert("RdmaLinkDegraded")
    scan, served = Scan(subnet, on="H2").report, json.loads(daemon.get("/api/v1/fabric").body)
    assert served.keys() >= scan.keys()
    for key in "status", "nodes", "links", "findings", "partial":
        assert served[key] == scan[key]
    page = daemon.get("/")
    assert page.headers.get_content_type() == "text/html"
    assert mentions(page.body.decode(), "<svg", "S1", "S2", "1X")
    assert [daemon.get(path).status for path in ("/-/healthy", "/-/ready", "/nothing")] == [200, 200, 404]
    packed = daemon.get("/metrics", {"Accept-Encoding": "gzip"})
    assert len(Exposition(gzip.decompress(packed.body)).select("fabric_link_info")) == 12


def test_it_is_ready_only_after_the_first_sweep_and_stops_in_the_middle_of_it(subnet, serve_fabric):
    # At this pace, discovery takes a minute.
    daemon = serve_fabric(subnet, "--rate-limit", 1, ready=False)
    assert [daemon.get(path).status for path in ("/-/healthy", "/-/ready")] == [200, 503]
    assert daemon.scrape().select("fabric_port_up") == []
    assert daemon.ask("check", check=False).status == 3
    daemon.stop()


def test_sigint_in_back_to_back_discoveries_is_a_clean_exit(managed, serve_fabric):
    daemon = serve_fabric(managed(topology.fat_tree()), config={"fabric": {"discovery_interval": "100ms"}})
    daemon.wait_until(lambda s: s.value("fabric_discoveries_total") >= 3, "more discoveries")
    daemon.process.signal(signal.SIGINT)
    assert daemon.process.wait() == 0
    assert not daemon.socket.exists()


def test_reload_takes_a_good_config_and_keeps_the_old_for_a_bad_one(subnet, serve_fabric):
    name_map = subnet.file("")
    daemon = serve_fabric(subnet, config={"fabric": {"node_name_map": str(name_map)}})
    name_map.write_text(f'{SMALL["H3"].guid:#x} "gpu17"\n')
    daemon.reload({"fabric": {"node_name_map": str(name_map), "expect": [{"match": "gpu17", "speed": "HDR"}]}})
    assert daemon.wait_for_alert("RdmaLinkDegraded")["check"] == "slow_link"
    assert "gpu17" in daemon.scrape().label_values("fabric_node_info", "name")

    daemon.configure("fabric: {sweep_interval: 1ms}")
    refused = daemon.ask("config", "reload", check=False)
    assert refused.status != 0 and "sweep_interval" in complaints(refused)
    assert len(daemon.wait_for_sweeps().alerts("RdmaLinkDegraded")) == 1

    daemon.configure({})
    daemon.ask("config", "reload")
    daemon.wait_for_no_alert()


def test_the_first_start_saves_the_baseline_and_later_ones_keep_it(subnet, serve_fabric):
    daemon = serve_fabric(subnet)
    daemon.stop()
    subnet.console('Unlink "S2"[2]')
    daemon.start()
    result = subnet.fabric("diff", "--state-dir", daemon.state_dir, "--json", on="H2", check=False)
    assert [change["change"] for change in result.json()["changes"]] == ["lost"]


def test_the_log_as_json(subnet, serve_fabric):
    daemon = serve_fabric(subnet, "--log-format", "json")
    lines = [json.loads(line) for line in daemon.log_lines() if not line.startswith("ibwarn")]
    assert {frozenset(line) for line in lines} == {frozenset(["time", "level", "message"])}


def test_a_command_for_a_node_learns_that_this_is_the_fabric_daemon(subnet, serve_fabric):
    daemon = serve_fabric(subnet)
    for command in "diagnose", "history", "baseline list", "audit":
        result = daemon.ask(*command.split(), check=False)
        assert result.status != 0 and b"the fabric daemon, which answers only check, events" in result.stderr


def test_events_refuses_a_node_that_never_was(subnet, serve_fabric):
    daemon = serve_fabric(subnet)
    assert daemon.ask("events", "H2").text == "No events.\n"
    result = daemon.ask("events", "nope", check=False)
    assert result.status == 1 and b"nope" in result.stderr
