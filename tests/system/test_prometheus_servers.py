"""Real servers scrape both daemons, evaluate the shipped rule files and tell a real Alertmanager."""

import contextlib
import json
import re
from typing import NamedTuple

import pytest
import yaml

from lab import topology
from lab.alerting import PROMETHEUS_FILES, Alertmanager, Webhook, rules_in, at_the_common_interval
from lab.fabric import FabricDaemon
from lab.ibsim import Subnet
from lab.prometheus import PROMETHEUS, Prometheus
from lab.victoria_metrics import VICTORIA_1_79, VictoriaMetrics
from lab.wait import wait_until

FILES = ["recording.yml", "fleet.yml", "alerts-promql.yml", "alerts.yml"]
DOCS = "https://example.org/docs"


class Server(NamedTuple):
    kind: type
    release: str
    keeps_firing: bool = True

    def __str__(self):
        return self.release.split("/")[0]


@pytest.fixture(params=[Server(Prometheus, PROMETHEUS), Server(VictoriaMetrics, VICTORIA_1_79, False)], ids=str)
def server(request):
    """tests/release/ runs this file with others."""
    return request.param


@pytest.fixture
def fabric():
    with contextlib.closing(Subnet(topology.small())) as subnet:
        subnet.start_manager()
        with contextlib.closing(FabricDaemon(subnet)) as daemon:
            yield daemon.start()


@pytest.fixture
def alertmanager(host):
    with contextlib.closing(Webhook()) as webhook:
        yield Alertmanager(host, webhook)


def example(files, alertmanager, node, fabric):
    """The shipped prometheus.yml, for these ports and without its waiting."""
    config = yaml.safe_load((PROMETHEUS_FILES / "prometheus.yml").read_text())
    config["global"] = {"evaluation_interval": "1s", "external_labels": {"rdmawatch_docs": DOCS}}
    config["rule_files"] = [str(file) for file in files]
    config["alerting"]["alertmanagers"][0]["static_configs"][0]["targets"] = [f"127.0.0.1:{alertmanager.port}"]
    for job, daemon in zip(config["scrape_configs"], [node, fabric], strict=True):
        job.update(scrape_interval="1s", scrape_timeout="1s")
        job["static_configs"][0]["targets"] = [f"127.0.0.1:{daemon.port}"]
    return config


def test_the_demos_alerts_arrive(host, start_daemon, fabric, alertmanager, server):
    demo = start_daemon(host, "--demo", config="\n")
    files = [at_the_common_interval(host, name) for name in FILES]
    if not server.keeps_firing:
        with pytest.raises(AssertionError, match="keep_firing_for"):
            server.kind(host, config=example(files, alertmanager, demo, fabric), release=server.release)
        # What docs/prometheus.md tells the users of such a server to do.
        original, files[2] = files[2], host.scratch() / files[2].name
        host.write(files[2], re.sub(r".*keep_firing_for:.*\n", "", original.read_text()))
    running = server.kind(host, config=example(files, alertmanager, demo, fabric), release=server.release)

    def received(name, forwarded):
        return [alert for alert in json.loads(host.get(alertmanager.port, "/api/v2/alerts").body)
                if alert["labels"]["alertname"] == name and ("rule" in alert["labels"]) == forwarded]

    for name, forwarded in ("RdmaEcnMarking", True), ("RdmaSymbolErrors", False):
        alert = wait_until(lambda: received(name, forwarded), f"{name} to reach Alertmanager", 120, pause=0.2)[0]
        labels, annotations = alert["labels"], alert["annotations"]
        assert labels["device"] in {raised["device"] for raised in demo.wait_until(
            lambda scrape: scrape.alerts(name), "the daemon's own alert").alerts(name)}
        assert f"{labels['device']}/1 on 127.0.0.1:{demo.port}" in annotations["description"]
        assert annotations["runbook_url"] == f"{DOCS}/alerts.md#{name.lower()}"

    running.wait_for(f"count(rdmawatch_fabric_port_up) == {len(fabric.scrape().select('fabric_port_up'))}")
    running.wait_for("instance:rdmawatch_ports_up:sum == 8")
    fabric.ask("maintenance", "start", "--for", "1h", "--reason", "so that every recording rule has a result")
    for name in ("recording.yml", "fleet.yml"):
        for record in [rule["record"] for rule in rules_in(name) if "record" in rule]:
            running.wait_for(record)
    rules = running.rules()
    assert len(rules) == sum(len(rules_in(name)) for name in FILES)
    assert [(rule["name"], rule["lastError"]) for rule in rules if rule["health"] != "ok"] == []
