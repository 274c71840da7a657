"""The Helm chart, as far as it can be checked without a cluster."""

import json
import re
import shutil

import pytest
import yaml

from lab import tools
from lab.wait import wait_until

CHART = tools.ROOT / "packaging/helm/rdmawatch"
IMAGE = {"image": {"repository": "site/rdmawatch"}}
SITE = {
    "port": 9400, "capabilities": ["NET_ADMIN"],
    "config": {"sources": {"optics": True}, "expect": [{"match": "mlx5_*", "active_ports": 8, "rate": "400Gb/s"}],
               "overrides": [{"match": "mlx5_0", "rules": {"RdmaPortDown": {"critical": "off", "warning": 1}}}]},
    "podMonitor": {"labels": {"release": "monitoring"}, "peerGroup": "gpu",
                   "relabelings": [{"action": "labeldrop", "regex": "container"}]},
    "prometheusRule": {"labels": {"release": "monitoring"}, "files": ["alerts.yml", "alerts-promql.yml"]},
}


@pytest.fixture
def helm(host):
    program = shutil.which("helm") or tools.unpacked("kubernetes/bin/helm")

    def run(*args, values=None, **options):
        if values is not None:
            args += ("--values", path := host.scratch() / "values.json")
            path.write_text(json.dumps(values))
        return host.run([program, *args], **options)

    return run


@pytest.fixture
def render(helm):
    """The chart's objects by kind."""
    def objects(values, chart=CHART):
        text = helm("template", "site", chart, values=IMAGE | values).text
        return {found["kind"]: found for found in yaml.safe_load_all(text)}

    return objects


def container(objects):
    return objects["DaemonSet"]["spec"]["template"]["spec"]["containers"][0]


@pytest.mark.parametrize("values", [{}, SITE, {"privileged": True, "config": None}], ids=["default", "site", "bare"])
def test_it_lints_and_renders_a_config_that_the_daemon_accepts(host, helm, render, values):
    helm("lint", "--strict", CHART, values=IMAGE | values)
    config = host.scratch() / "rdmawatch.yaml"
    config.write_text(render(values)["ConfigMap"]["data"][config.name])
    host.cli("config", "check", config)
    assert (values.get("config") or {}).items() <= yaml.safe_load(config.read_text()).items()


@pytest.mark.parametrize("values, files", [({}, ["recording.yml", "fleet.yml", "alerts.yml"]),
                                           (SITE, SITE["prometheusRule"]["files"])], ids=["default", "site"])
def test_a_packaged_chart_carries_the_shipped_rules_and_promtool_accepts_them(host, helm, render, values, files):
    folder = host.scratch()
    helm("package", CHART, "--destination", folder)
    rules = render(values, *folder.glob("*.tgz"))["PrometheusRule"]["spec"]
    shipped = [yaml.safe_load((tools.ROOT / "config/prometheus" / name).read_text()) for name in files]
    assert rules["groups"] == [group for file in shipped for group in file["groups"]]
    (folder / "rules.yml").write_text(yaml.safe_dump(rules))
    host.run([tools.unpacked("prometheus/usr/bin/promtool"), "check", "rules", folder / "rules.yml"])


def test_the_pod_monitor_finds_the_pods_under_the_job_name_of_the_rules(render):
    objects = render(SITE)
    monitor, pod = objects["PodMonitor"], objects["DaemonSet"]["spec"]["template"]
    assert monitor["spec"]["selector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()
    (endpoint,) = monitor["spec"]["podMetricsEndpoints"]
    assert container(objects)["ports"] == [{"name": endpoint["port"], "containerPort": 9400}]
    assert "--listen=:9400" in container(objects)["args"] and pod["spec"]["hostNetwork"]
    fixed = {step["targetLabel"]: step["replacement"] for step in endpoint["relabelings"] if "replacement" in step}
    assert fixed == {"job": "rdmawatch", "peer_group": "gpu"}
    assert endpoint["relabelings"][-1] == SITE["podMonitor"]["relabelings"][0]
    for kind in ("PodMonitor", "PrometheusRule"):
        assert objects[kind]["metadata"]["labels"]["release"] == "monitoring"


def test_the_pods_command_line_serves_its_probes_and_writes_only_to_its_volumes(host, sysfs, render):
    objects, root = render({}), host.scratch()
    spec = container(objects)
    for mount in spec["volumeMounts"]:
        (root / mount["mountPath"][1:]).mkdir(parents=True)
    (root / "etc/rdmawatch/rdmawatch.yaml").write_text(objects["ConfigMap"]["data"]["rdmawatch.yaml"])
    before = set(root.rglob("*"))
    args = [arg.replace("=/", f"={root}/").replace("=:19879", "=127.0.0.1:0") for arg in spec["args"]]
    sysfs.add_device("mlx5_0")
    daemon = host.start([host.rdmawatch, *args, "--sysfs-root", sysfs.root])
    port = int(wait_until(lambda: re.search(r"listening on 127\.0\.0\.1:(\d+)", daemon.output()), "the port")[1])
    for probe in ("livenessProbe", "readinessProbe"):
        wait_until(lambda: host.get(port, spec[probe]["httpGet"]["path"]).status == 200, probe)
    assert {f"/{path.parent.relative_to(root)}" for path in set(root.rglob("*")) - before} == {
        mount["mountPath"] for mount in spec["volumeMounts"] if not mount.get("readOnly")}


def test_a_new_config_restarts_the_pods(render):
    default, site = (render(values)["DaemonSet"]["spec"]["template"]["metadata"] for values in ({}, SITE))
    assert default["annotations"] != site["annotations"]


def test_it_works_without_the_prometheus_operator(render):
    off = {"enabled": False}
    assert render({"podMonitor": off, "prometheusRule": off}).keys() == {"ConfigMap", "DaemonSet"}


def test_its_default_image_is_of_this_version(host, render):
    assert container(render({}))["image"] == f"site/rdmawatch:{host.cli('--version').text.split()[1]}"


@pytest.mark.parametrize("values, complaint", [
    ({}, "set image.repository"),
    (IMAGE | {"prometheusRule": {"files": ["alert.yml"]}}, "config/prometheus/alert.yml is not a rule file"),
])
def test_it_refuses_values_that_cannot_work(helm, values, complaint):
    refused = helm("template", "site", CHART, values=values, check=False)
    assert refused.status != 0 and complaint in refused.stderr.decode()
