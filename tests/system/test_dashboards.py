"""The committed Grafana dashboards' queries, against a Prometheus that has no rules but those for switches.

It scrapes demo daemons, stand-ins for probes, jobs and a switch, and fabric daemons of which one is on a simulated
subnet with faults.
"""

import contextlib
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

from lab import prober, tools, topology
from lab.alerting import PROMETHEUS_FILES, rules_in
from lab.daemon import Daemon
from lab.fabric import FabricDaemon
from lab.host import Host
from lab.ibsim import Subnet
from lab.prometheus import Prometheus
from lab.promtool import assert_results, selector
from lab.real_ports import RealPorts
from lab.sysfs import Sysfs

FILES = {file.stem: file for file in sorted(tools.ROOT.glob("dashboards/json/*.json"))}
DASHBOARDS = {name: json.loads(file.read_text()) for name, file in FILES.items()}
# Each node is named after its scenario. "real" reads a sysfs tree, and "stopped" is a demo that ends early.
SCENARIOS = ("healthy", "port-down", "dying-cable", "incast", "saturated", "pfc-mismatch")
NODES = {*SCENARIOS, "real", "stopped", "prober"}
SWITCH_RULES = ("switches-snmp.yml", "switches.yml")
# A pod's labels as they are, as the Helm chart's PodMonitor leaves them, and where a target has a pod label too.
WORKLOADS = [
    ("dying-cable", "mlx5_0", {"hpc_job": "4711"}), ("port-down", "mlx5_0", {"hpc_job": "4711"}),
    ("incast", "mlx5_4", {"hpc_job": "4711"}), ("stopped", "mlx5_0", {"hpc_job": "4711"}),
    ("port-down", "mlx5_1", {"hpc_job": "4712"}), ("healthy", "mlx5_0", {"namespace": "ml", "pod": "train-0"}),
    ("real", "mlx5_0", {"namespace": "monitoring", "exported_namespace": "ml", "pod": "train-1"}),
    ("saturated", "mlx5_1", {"namespace": "monitoring", "pod": "rdmawatch-x", "exported_namespace": "ml",
                             "exported_pod": "train-2"})]


def jobs_and_switch(seconds):
    """What a demo lacks. Its mlx5_4 hears Ethernet4 of simulated-leaf."""
    for node, device, names in WORKLOADS:
        yield "rdmawatch_workload_info", {"job": "rdma", "instance": node, "device": device, "port": "1", **names}, 1
    interface = {"instance": "simulated-leaf", "ifIndex": "4", "ifName": "Ethernet4"}
    for name in "ifInErrors", "ifInDiscards", "ifOutDiscards", "ieee8021PfcRequests", "ieee8021PfcIndications":
        yield name, interface, 10 * seconds
    switch_port = {"scraped_switch": "simulated-leaf", "scraped_port": "Ethernet4"}
    yield "switch_port:rdmawatch_ecn_marked:rate5m", switch_port, 5


def panels(dashboard):
    return [panel for panel in DASHBOARDS[dashboard]["panels"] if panel["type"] != "row"]


def panel_named(dashboard, title):
    (panel,) = (panel for panel in panels(dashboard) if panel["title"] == title)
    return panel


def filled(text, values):
    return re.sub(r"\$([a-z_]+)", lambda match: values[match[1]], text)


def eventually(check):
    """Rates need two scrapes, and a busy machine can miss one: repeat the assertions until they hold."""
    deadline = time.monotonic() + 60
    while True:
        try:
            return check()
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.3)


class Viewer:
    """Asks Prometheus what Grafana would ask."""

    def __init__(self, host, prometheus):
        self._host, self._prometheus = host, prometheus

    def _get(self, path, parameters):
        response = self._host.get(self._prometheus.port, f"/api/v1/{path}?{urlencode(parameters)}")
        if response.status != 200:
            pytest.fail(f"{parameters}: {response.body}")
        return json.loads(response.body)["data"]

    def _options(self, variable, values):
        if listed := re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]):
            return self._get(f"label/{listed[2]}/values", {"match[]": filled(listed[1], values)})
        query = filled(re.fullmatch(r"query_result\((.+)\)", variable["query"])[1], values)
        rows = [selector("", row["metric"]) for row in self._get("query", {"query": query})["result"]]
        return sorted(re.findall(variable["regex"].strip("/"), "\n".join(rows)))

    def variables(self, dashboard, **chosen):
        """Each variable's options, and its value: the chosen one, or else what a new visitor gets."""
        options, values = {}, {"__rate_interval": "1m", "__range": "1h"}
        for variable in DASHBOARDS[dashboard]["templating"]["list"]:
            if variable["type"] == "datasource":
                continue
            name = variable["name"]
            options[name] = self._options(variable, values)
            if name in chosen:
                values[name] = chosen[name]
            elif variable.get("includeAll"):
                values[name] = variable.get("allValue") or f"({'|'.join(options[name])})"
            else:
                values[name] = options[name][0]
        return options, values

    def run(self, target, values):
        """The series of one query, as (labels, latest value) pairs."""
        query = {"query": filled(target["expr"], values)}
        if target["instant"]:
            return [(row["metric"], float(row["value"][1])) for row in self._get("query", query)["result"]]
        now = time.time()
        rows = self._get("query_range", {**query, "start": now - 60, "end": now, "step": 1})["result"]
        return [(row["metric"], float(row["values"][-1][1])) for row in rows]

    def show(self, dashboard, title, **chosen):
        panel = panel_named(dashboard, title)
        values = self.variables(dashboard, **chosen)[1]
        return [row for target in panel["targets"] for row in self.run(target, values)]

    def number(self, dashboard, title, **chosen):
        """What a stat panel shows, or None for its "no data" text."""
        rows = self.show(dashboard, title, **chosen)
        assert len(rows) <= 1
        return rows[0][1] if rows else None


def start_fabric(stack):
    """A subnet in which H4's cable is narrow, and its daemons: "blind" is told to use a port that is not there."""
    layout = topology.small()
    layout.set_rate("H4", 1, "1xQDR")
    subnet = stack.enter_context(contextlib.closing(Subnet(layout)))
    subnet.start_manager()
    subnet.set_counters("S1", 1, PortRcvErrors=65535)
    registers = RealPorts(subnet).phy
    registers.ratios("S2", 2, raw=1e-6)
    registers.module("H2", 1, rx_uw=[900, 300, 900, 900])
    daemons = {name: stack.enter_context(contextlib.closing(FabricDaemon(subnet, *args))).start(name == "subnet")
               for name, args in {"subnet": ("--phy",), "blind": ("--port", "absent/1")}.items()}
    return subnet, daemons


@pytest.fixture(scope="module")
def viewer():
    with contextlib.ExitStack() as stack:
        host = stack.enter_context(contextlib.closing(Host()))
        sysfs = Sysfs(host.scratch())
        sysfs.add_device("mlx5_0")
        arguments = {name: ("--demo", name) for name in SCENARIOS}
        arguments |= {"real": ("--sysfs-root", sysfs.root), "stopped": ("--demo", "port-down")}
        daemons = {name: stack.enter_context(contextlib.closing(Daemon(host, *args, interval="1s")))
                   for name, args in arguments.items()}
        # A demo first plays its past, which takes a second or two.
        with ThreadPoolExecutor() as pool:
            list(pool.map(Daemon.start, daemons.values()))
        daemons["prober"] = stack.enter_context(contextlib.closing(prober.Prober()))
        stand_in = stack.enter_context(contextlib.closing(prober.Prober(jobs_and_switch, prefix="")))
        subnet, fabrics = start_fabric(stack)
        ports = {name: daemon.port for name, daemon in (daemons | fabrics).items()}

        def targets(names):
            return [{"targets": [f"127.0.0.1:{ports[name]}"], "labels": {"instance": name}} for name in names]

        # The job's name must not matter, and another exporter that is down must not pass for a sick node.
        other = targets(["real"])[0] | {"labels": {"instance": "other"}}
        prometheus = Prometheus(host, config={
            "global": {"scrape_interval": "2s", "evaluation_interval": "2s"},
            "rule_files": [str(PROMETHEUS_FILES / file) for file in SWITCH_RULES],
            "scrape_configs": [{"job_name": "rdma", "static_configs": targets(daemons)},
                               {"job_name": "fabric", "static_configs": targets(fabrics)},
                               {"job_name": "stand-in", "honor_labels": True,
                                "static_configs": [{"targets": [f"127.0.0.1:{stand_in.port}"]}]},
                               {"job_name": "other", "metrics_path": "/absent", "static_configs": [other]}]})
        prometheus.wait_for(f"count(count_over_time(rdmawatch_build_info[5m])) == {len(ports)}")
        subnet.set_counters("S2", 1, SymbolErrorCounter=500)
        subnet.set_counters("S1", 3, SymbolErrorCounter=5, PortXmitWait=10**9, PortXmitDiscards=200)
        prometheus.wait_for('up{job="other"} == 0')
        daemons["stopped"].stop()
        prometheus.wait_for('up{instance="stopped"} == 0')
        yield Viewer(host, prometheus)


def test_variables_offer_the_nodes_and_priorities(viewer):
    def check():
        assert viewer.variables("fleet")[0] == {"job": ["rdma"], "node": sorted(NODES)}
        assert viewer.variables("node")[0] == {"job": ["rdma"], "node": sorted(NODES)}
        assert viewer.variables("congestion", node="incast")[0] == {
            "job": ["rdma"], "node": sorted(NODES - {"real", "prober"}), "priority": ["0", "3"]}
        assert viewer.variables("fabric", fabric="subnet")[0] == {"fabric": ["blind", "subnet"], "switch": ["S1", "S2"]}

    eventually(check)


@pytest.mark.parametrize("dashboard", DASHBOARDS)
def test_every_query_answers_with_the_labels_that_its_panel_shows(viewer, dashboard):
    # No one node has every fault. Each query must run on all of them, and find something on one.
    choices = {"fleet": [{}], "job": [{}], "fabric": [{"fabric": "subnet"}]}.get(dashboard) or [
        {"node": node} for node in viewer.variables(dashboard)[0]["node"]]
    views = [viewer.variables(dashboard, **choice)[1] for choice in choices]
    pending = [(panel["title"], panel, target) for panel in panels(dashboard) for target in panel["targets"]]
    assert pending

    def complaint(title, panel, target):
        rows = [labels for values in views for labels, _ in viewer.run(target, values)]
        shown = set(re.findall(r"{{(\w+)}}", target.get("legendFormat", "")))
        for step in panel.get("transformations", []):
            shown |= set(step["options"].get("renameByName", {})) - {"Value"}
        # Only some counters have a netdev, and only some alerts. The demo's switch sends no address or description.
        absent = shown.difference(*rows) - {"netdev", "neighbor_address", "neighbor_port_description"}
        return f"{title}: no result" if not rows else absent and f"{title}: no label {absent}"

    def check():
        complaints = [complaint(*query) for query in pending]
        pending[:] = [query for query, text in zip(pending, complaints) if text]
        assert [text for text in complaints if text] == []

    eventually(check)


def test_faulty_nodes_lead_the_fleet_table_worst_first(viewer):
    def check():
        rows = viewer.show("fleet", "Sick ports, worst first")
        severities = [severity for _, severity in rows]
        assert severities == sorted(severities, reverse=True)
        assert {labels["instance"] for labels, _ in rows} == NODES - {"healthy", "real"}
        assert {(labels["instance"], labels["rule"], labels.get("device"), severity) for labels, severity in rows} >= {
            ("port-down", "RdmaPortDown", "mlx5_0", 3), ("incast", "RdmaPfcPauseGrowth", "mlx5_4", 2),
            ("stopped", "RdmaWatchDown", None, 2), ("saturated", "RdmaCounterSaturated", "mlx5_0", 1)}
        chosen = viewer.show("fleet", "Sick ports, worst first", node="incast")
        assert {labels["instance"] for labels, _ in chosen} == {"incast"}

    eventually(check)


def test_fleet_counts_are_right(viewer):
    """They fall back to zero, so a result alone shows nothing."""
    def check():
        for title, nodes, expected in [
                ("Nodes answering", ".+", len(NODES) - 1), ("Nodes not answering", ".+", 1),
                ("Simulated nodes", ".+", len(SCENARIOS)), ("Ports not up", ".+", 1),
                ("Critical nodes", "port-down|saturated|healthy", 1), ("Critical nodes", "healthy", 0),
                ("Nodes with warnings", "incast|saturated|healthy", 1)]:
            assert viewer.number("fleet", title, node=nodes) == expected, title

    eventually(check)


def test_a_silent_node_does_not_look_healthy(viewer):
    def check():
        worst = {node: viewer.number("node", "Worst alert", node=node) for node in ("port-down", "healthy", "stopped")}
        assert worst == {"port-down": 3, "healthy": 0, "stopped": None}

    eventually(check)


def test_simulated_nodes_are_marked_and_real_ones_are_not(viewer):
    def check():
        for dashboard in ("node", "congestion"):
            assert [viewer.number(dashboard, "Readings", node=node) for node in ("incast", "real")] == [1, 0]
        rows = viewer.show("fleet", "Sick ports, worst first")
        assert {(labels["instance"] == "prober", labels.get("simulated")) for labels, _ in rows} == {
            (False, "SIMULATED"), (True, None)}
        assert [labels.get("simulated") for labels, _ in viewer.show("fleet", "Firmware", node="real")] == [None]

    eventually(check)


def test_pauses_are_shown_for_the_chosen_priority(viewer):
    def check():
        assert (viewer.number("congestion", "Paused by the network", node="incast", priority="3") or 0) > 0.01
        assert viewer.number("congestion", "Paused by the network", node="healthy", priority="3") == 0
        rows = viewer.show("congestion", "Received", node="incast", priority="0")
        assert {labels["priority"] for labels, _ in rows} == {"0"}

    eventually(check)


def test_the_audit_shows_the_priority_that_only_the_switch_pauses(viewer):
    def pfc(node, device):
        rows = viewer.show("congestion", "PFC, host against switch", node=node)
        panel = panel_named("congestion", "PFC, host against switch")
        ((names,),) = (setting["value"] for override in panel["fieldConfig"]["overrides"]
                       for setting in override["properties"] if setting["id"] == "mappings")
        return sorted((labels["priority"], names["options"][f"{value:.0f}"]["text"])
                      for labels, value in rows if labels["device"] == device)

    def check():
        assert pfc("pfc-mismatch", "mlx5_4") == [("3", "both"), ("4", "the switch only")]
        assert pfc("prober", "mlx5_0") == [("3", "the host; switch unknown")]
        findings = viewer.show("node", "Audit findings", node="pfc-mismatch")
        assert ("mlx5_4", "pfc_mismatch", 2) in [(labels["device"], labels["check"], n) for labels, n in findings]
        notes = viewer.show("node", "Audit findings", node="healthy")
        assert [(labels["check"], n) for labels, n in notes] == [("mixed_link_layers", 1)]

    eventually(check)


def test_probes_show_their_round_trips_and_losses_and_a_dead_peer(viewer):
    def shown(title):
        return {(labels["peer"], labels.get("transport")): value
                for labels, value in viewer.show("node", title, node="prober")}

    def check():
        rc, ud, usual = ((prober.SLOW, transport) for transport in ("rc", "ud", None))
        assert shown("Round trip") == pytest.approx({rc: 37.5e-6, ud: 37.5e-6, usual: 20e-6})
        assert shown("Round trip, 99th percentile") == pytest.approx({rc: 49.75e-6, ud: 49.75e-6})
        assert shown("Probes lost") == pytest.approx({rc: 0, ud: 0.2, (prober.DEAD, None): 1})

    eventually(check)


def test_the_stand_in_for_probes_has_the_daemons_names_and_labels():
    table = dict(re.findall(r'{"rdmawatch_(\w+)", [\w:]+, "([^"]*)"',
                            (tools.ROOT / "src/outputs/metric_table.hpp").read_text()))
    for name, labels, _ in prober.samples(0):
        assert set(labels) - {"le"} <= set(re.findall(r"\w+", table[name.removesuffix("_bucket")])), name


def test_peaks_show_on_a_congested_node_and_not_on_a_calm_one(viewer):
    def peak(title, node):
        return max((value for _, value in viewer.show("congestion", title, node=node)), default=-1)

    def check():
        for title in "Peak pause rate", "Peak ECN rate":
            assert peak(title, "incast") > peak(title, "healthy") >= 0, title

    eventually(check)


def test_the_worst_cables_lead_with_both_ends_named(viewer):
    def ends(title, **chosen):
        return ["{name}/{port} {peer_name}/{peer_port}".format(**labels)
                for labels, _ in viewer.show("fabric", title, fabric="subnet", **chosen)]

    def check():
        assert ends("Worst cables") == ["S2/1 H3/1", "S1/3 S2/3"]
        assert ends("Worst cables", switch="S1") == ["S1/3 S2/3"]
        assert ends("Wait for each packet") == ends("Discards") == ["S1/3 S2/3"]
        assert ends("Stuck counters") == ["S1/1 H1/1"]
        assert ends("Thinnest margins")[:1] == ["S2/2 H4/1"]
        assert ends("Weakest light")[:1] == ["H2/1 S1/2"]

    eventually(check)


def test_fabric_counts_are_right_and_a_blind_daemon_shows_none(viewer):
    def check():
        for title, seeing, blind in [("Sweep", 1, 0), ("Nodes", 6, None), ("Cables", 6, None),
                                     ("Unread ports", 0, None)]:
            assert [viewer.number("fabric", title, fabric=name) for name in ("subnet", "blind")] == [seeing, blind]
        for title in "Critical findings", "Warnings":
            assert viewer.number("fabric", title, fabric="subnet")
            assert viewer.number("fabric", title, fabric="blind") is None
        rows = viewer.show("fabric", "Widths and speeds", fabric="subnet")
        assert {(labels["width"], labels["speed"]): n for labels, n in rows} == {("4X", "QDR"): 5, ("1X", "QDR"): 1}

    eventually(check)


def test_a_job_or_a_pod_brings_its_own_nodes_and_only_its_own_ports(viewer):
    def nodes(**chosen):
        return viewer.variables("job", **chosen)[0]["node"]

    def check():
        options = viewer.variables("job")[0]
        assert (options["hpc_job"], options["namespace"]) == (["4711", "4712"], ["ml"])
        assert options["pod"] == ["train-0", "train-1", "train-2"]
        assert [nodes(namespace="ml", pod=pod) for pod in options["pod"]] == [["healthy"], ["real"], ["saturated"]]
        assert nodes(hpc_job="4711") == ["dying-cable", "incast", "port-down", "stopped"]
        for title, sick, sound in [("Nodes", 4, 1), ("Nodes with gaps", 1, 0)]:
            assert [viewer.number("job", title, hpc_job=job) for job in ("4711", "4712")] == [sick, sound]
        for title in "Alerts in the time range", "Ports not up":
            assert ("port-down", "mlx5_0") in {(labels["instance"], labels.get("device"))
                                               for labels, _ in viewer.show("job", title, hpc_job="4711")}
            assert viewer.show("job", title, hpc_job="4712") == []

    eventually(check)


def test_the_switchs_side_is_shown_for_the_port_with_a_match_and_the_others_are_counted(viewer):
    def check():
        rows = viewer.show("congestion", "Errors and discards at the switch", node="healthy")
        assert [labels["device"] for labels, _ in rows] == ["mlx5_4"] * 3
        assert viewer.number("congestion", "Ports without a match", node="healthy") == 3
        rows = viewer.show("congestion", "Why they have no match", node="healthy")
        assert {(labels["neighbor_port"], labels["missing"]) for labels, _ in rows} == {
            (f"Ethernet{number}", "port") for number in (5, 6, 7)}

    eventually(check)


def expression(dashboard, title, **values):
    """A panel's first query, for promtool."""
    query = panel_named(dashboard, title)["targets"][0]["expr"]
    return filled(query, {"__range": "2h", "__rate_interval": "4m", **values})


@pytest.mark.parametrize("minute, titles", [
    (60, ["Worst cables", "Thinnest margins", "Weakest light"]),
    (12, ["Symbol errors", "Wait for each packet", "Discards", "Throughput", "Link utilisation"])])
def test_a_cable_that_has_died_stays_for_as_long_as_a_panel_looks_back(host, minute, titles):
    counters = ["symbol_errors", "fec_corrected_errors", "phy_line_bytes", "transmit_wait_ticks", "transmit_packets",
                "transmit_discards", "transmit_bytes"]
    names = [*(f"port_{name}_total" for name in counters), "port_rate_bytes_per_second",
             "module_lowest_receive_power_watts"]
    dead, moved = ({"instance": "m", "guid": "0x1", "port": port} for port in "12")
    series = [(f"rdmawatch_fabric_{name}", port, values) for name in names
              for port, values in [(dead, "1+500x10 stale"), (moved, "1+500x60")]]
    series += [("rdmawatch_fabric_link_info", port | {"name": "leaf", "peer_name": peer}, values)
               for port, peer, values in [(dead, "gone", "1x10 stale"), (moved, "before", "1x10 stale"),
                                          (moved, "now", "_x11 1x50")]]
    assert_results(host, series, {
        f"count by (peer_name) ({expression('fabric', title, fabric='m', switch='leaf')})":
            [({"peer_name": "gone"}, 1), ({"peer_name": "now"}, 1)] for title in titles}, minute)


def test_a_job_that_has_ended_keeps_its_errors_and_its_alerts(host):
    node = {"job": "rdma", "instance": "n1"}
    own, other = (node | {"device": device, "port": "1"} for device in ("mlx5_0", "mlx5_1"))
    series = [("up", node, "1x60"), ("rdmawatch_workload_info", own | {"hpc_job": "7"}, "1x10 stale"),
              ("rdmawatch_alert", node | {"rule": "RdmaStoreFailing", "severity": "warning"}, "1x12 stale")]
    for port in own, other:
        series += [("rdmawatch_port_link_downed_total", port, "0x9 2x50"),
                   ("rdmawatch_phy_link_down_events_total", port | {"netdev": "eth0"}, "0x9 2x50"),
                   ("rdmawatch_transport_retries_exceeded_total", port, "0x9 5x50"),
                   ("rdmawatch_alert", port | {"rule": "RdmaPortDown", "severity": "critical"}, "_x9 1 1 stale")]

    def query(title):
        return expression("job", title, job="rdma", node="n1", hpc_job="7", namespace=".*", pod=".*")

    assert_results(host, series, {
        query("Link drops"): [({}, 2)], query("Connections given up"): [({}, 5)],
        f"sum by (rule, device) ({query('Alerts in the time range')})": [
            ({"rule": "RdmaPortDown", "device": "mlx5_0"}, 3), ({"rule": "RdmaStoreFailing"}, 2)]}, minute=60)


def test_a_fabric_daemon_with_a_nodes_instance_shows_on_fabric_alone_and_the_node_does_not(host):
    """The fabric's job serves every series that a node's panel names, so any panel that lets it in has a result."""
    chosen = {"job": "rdma", "node": "m", "priority": ".+", "hpc_job": ".*", "namespace": ".*", "pod": ".*"}
    queries = [filled(target["expr"], chosen | {"__range": "1h", "__rate_interval": "4m"})
               for dashboard in DASHBOARDS.keys() - {"fabric"} for panel in panels(dashboard)
               for target in panel["targets"]]
    fabric = {"job": "fabric", "instance": "m"}
    series = [(name, fabric | {"severity": "warning", "priority": "3", "side": "host"}, "1+100000x5")
              for name in {name for query in queries for name in re.findall(r"([\w:]+)\{", query)}]
    assert_results(host, series, {f"({query}) != 0": [] for query in queries}, minute=5)

    series = [("rdmawatch_fabric_up", fabric, "1x5"), *(
        ("rdmawatch_alert", {"job": job, "instance": "m", "severity": "warning"}, "1x5") for job in ("rdma", "fabric"))]
    assert_results(host, series, {
        f"count by (job) ({expression('fabric', 'Alerts, worst first', fabric='m')})": [({"job": "fabric"}, 1)]}, 5)


@pytest.mark.parametrize("dashboard", DASHBOARDS)
def test_queries_name_only_metrics_of_the_catalog(dashboard):
    """A misspelt name beside an `or` would still give a result."""
    catalog = set(re.findall(r"^\| `(rdmawatch_\w+)`", (tools.ROOT / "docs/metrics.md").read_text(), re.MULTILINE))
    catalog |= {name.replace("_port_", "_fabric_port_", 1) for name in catalog if name.endswith("_total")}
    catalog |= {rule["record"] for file in SWITCH_RULES for rule in rules_in(file)}
    used = {name.removesuffix("_bucket") for panel in panels(dashboard) for target in panel["targets"]
            for name in re.findall(r"([\w:]+)\{", target["expr"])}
    assert used and used - {"up"} <= catalog


@pytest.mark.parametrize("dashboard", DASHBOARDS)
def test_links_lead_to_the_other_dashboards(dashboard):
    others = {other["uid"] for name, other in DASHBOARDS.items() if name != dashboard}
    assert set(re.findall(r'"/d/([\w-]+)', FILES[dashboard].read_text())) == others
    assert [link.get("placement") for link in DASHBOARDS[dashboard]["links"]] == [None] * len(others), "in a menu"
