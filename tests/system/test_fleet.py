"""One Prometheus with the shipped rules, and a hundred simulated nodes."""

import contextlib
import json
import re

from lab import tools
from lab.alerting import at_the_common_interval
from lab.daemon import Daemon
from lab.prometheus import Prometheus

NODES = 100
FAULTS = {"node7": ("port-down", "RdmaPortDown"), "node42": ("bad-cable", "RdmaSymbolErrors"),
          "node99": ("pfc-storm", "RdmaPfcStorm")}


def sick_ports_query():
    fleet = json.loads((tools.ROOT / "dashboards/json/fleet.json").read_text())
    (panel,) = (panel for panel in fleet["panels"] if panel["title"] == "Sick ports, worst first")
    return re.sub(r"\$(job|node)", ".+", panel["targets"][0]["expr"])


def test_only_the_faulty_nodes_alert_and_they_lead_the_fleet_dashboard(host):
    with contextlib.ExitStack() as stack:
        targets = []
        for number in range(NODES):
            name = f"node{number}"
            scenario = FAULTS[name][0] if name in FAULTS else "healthy"
            daemon = stack.enter_context(contextlib.closing(Daemon(host, "--demo", scenario, config="{}"))).start()
            targets.append({"targets": [f"127.0.0.1:{daemon.port}"], "labels": {"instance": name, "peer_group": "a"}})
        prometheus = Prometheus(host, config={
            "global": {"scrape_interval": "10s", "evaluation_interval": "2s"},
            "rule_files": [str(at_the_common_interval(host, f"{name}.yml"))
                           for name in ("recording", "fleet", "alerts")],
            "scrape_configs": [{"job_name": "rdmawatch", "static_configs": targets}]})
        prometheus.wait_for(f"sum(up) == {NODES}", timeout=180)
        prometheus.wait_for(f'count(ALERTS{{alertstate="firing"}}) >= {len(FAULTS)}')

        expected = {(name, rule) for name, (_, rule) in FAULTS.items()}
        firing = prometheus.query('ALERTS{alertstate="firing"}')
        assert {(labels["instance"], labels["alertname"]) for labels, _ in firing} == expected
        sick = [(labels["instance"], labels["rule"]) for labels, _ in prometheus.query(sick_ports_query())]
        assert set(sick) == expected and sick[-1] == ("node42", "RdmaSymbolErrors")
        # docs/prometheus.md sizes Prometheus from this.
        assert 1500 < prometheus.query('count({instance="node0"})')[0][1] < 1700
