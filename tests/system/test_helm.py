"""The Helm chart, as far as it can be checked without a cluster."""

import itertools
import subprocess

import pytest
import yaml

from lab import tools
from lab.kubernetes import CHART, IMAGE, Helm, Pod, by_name, config_of, content, secret, trusting
from lab.web import HASH, Site

NAME = "site-rdmawatch"
FABRIC = {"enabled": True, "nodeSelector": {"role": "management"}}
GPU = {"name": "gpu", "nodeSelector": {"pool": "gpu"}}
OFF = {"enabled": False}
POD_LOGS = "/var/log/pods"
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
    return Helm(host)


@pytest.fixture
def render_all(helm):
    """The chart's objects by kind and name. `values` may be the text of a values file."""
    def objects(values, *args, chart=CHART):
        text = helm("template", "site", chart, "--set=image.repository=site/rdmawatch", *args, values=values).text
        return by_name(yaml.safe_load_all(text))

    return objects


@pytest.fixture
def render(render_all):
    """The objects of the nodes that are in no group, by kind."""
    return lambda *args, **options: {
        kind: found for (kind, name), found in render_all(*args, **options).items() if name == NAME}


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
    rules = render(values, chart=next(folder.glob("*.tgz")))["PrometheusRule"]["spec"]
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


def test_the_pods_command_line_serves_its_probes_and_writes_only_to_its_volumes(host, sysfs, render_all):
    sysfs.add_device("mlx5_0")
    pod = Pod(host, render_all({}), NAME, "--sysfs-root", sysfs.root)
    pod.wait_until_ready()
    assert {f"/{path.parent.relative_to(pod.root)}" for path in set(pod.root.rglob("*")) - pod.mounted} == {
        mount["mountPath"] for mount in pod.container["volumeMounts"] if not mount.get("readOnly")}


@pytest.fixture
def guarded_pod(host, sysfs, render_all):
    def start(values):
        site = Site(host)
        files = {path.name: path.read_text() for path in site.folder.iterdir()}
        objects = render_all(values | {"podMonitor": OFF}) | by_name([
            secret("server", {"tls.crt": files["server.crt"], "tls.key": files["server.key"]}),
            secret("scrapers", {"ca.crt": files["client.crt"]})])
        return Pod(host, objects, NAME, "--sysfs-root", sysfs.root)

    return start


@pytest.mark.parametrize("values, stranger", [
    ({"tls": {"secretName": "server"}}, 200),
    ({"tls": {"secretName": "server", "clientCASecret": "scrapers"}}, None),
    ({"basicAuth": {"users": {"prometheus": HASH}}}, 401),
], ids=["tls", "client certificates", "logins"])
def test_the_probes_of_a_guarded_pod_tell_alive_from_ready(sysfs, guarded_pod, values, stranger):
    with sysfs.add_device("mlx5_0").port().hang("counters/symbol_error"):
        pod = guarded_pod(values | {"config": {"intervals": {"counters": "1h"}}})
        assert not pod.passes("readiness") and pod.passes("liveness")
    pod.wait_until_ready()
    try:
        status = pod.status("/metrics", trusting() if "tls" in values else None)
    except OSError:
        status = None
    assert status == stranger


def test_the_probes_on_the_socket_fail_for_a_daemon_that_is_stuck_or_dead(guarded_pod):
    pod = guarded_pod({"basicAuth": {"users": {"prometheus": HASH}}})
    pod.wait_until_ready()
    with pod.process.paused(), pytest.raises(subprocess.TimeoutExpired):
        pod.passes("liveness", timeout=0.5)
    pod.process.kill()
    assert not pod.passes("liveness") and not pod.passes("readiness")


def test_hashes_are_only_in_a_secret_and_only_the_end_of_logins_restarts_the_pods(render_all):
    def objects(*users):
        return render_all({"tls": {"secretName": "server", "clientCASecret": "scrapers"}, "podMonitor": OFF,
                           "basicAuth": {"users": dict.fromkeys(users, HASH)}})

    none, one, two = objects(), objects("a"), objects("a", "0123")
    assert HASH not in str(two)
    web_config = yaml.safe_load(content(two["Secret", f"{NAME}-web"])["web.yml"])
    assert web_config["basic_auth_users"] == {"a": HASH, "0123": HASH}
    assert none["DaemonSet", NAME] != one["DaemonSet", NAME] == two["DaemonSet", NAME]


@pytest.mark.parametrize("given", [{"insecureSkipVerify": True}, {"ca": {"configMap": {"name": "a", "key": "b"}}}])
def test_the_scrapes_own_trust_replaces_the_default(render, given):
    monitor = render({"tls": {"secretName": "server"}, "podMonitor": {"tlsConfig": given}})["PodMonitor"]
    assert monitor["spec"]["podMetricsEndpoints"][0]["tlsConfig"] == given


@pytest.mark.parametrize("typed", ["20261229", "202612291030001", "0", "1.5", "true"])
def test_text_that_looks_like_a_number_stays_as_typed(render, typed):
    for objects in (render(f"{{image: {{tag: {typed}}}, nodeSelector: {{a: {typed}}}}}"),
                    render({}, f"--set=image.tag={typed},nodeSelector.a={typed}")):
        assert container(objects)["image"] == f"site/rdmawatch:{typed}"
        assert objects["DaemonSet"]["spec"]["template"]["spec"]["nodeSelector"]["a"] == typed


def test_every_setting_means_the_same_in_a_values_file(host, render):
    text = (tools.ROOT / "tests/golden/every-key.yaml").read_text()
    text = text.replace("min_count: 9", "min_count: 20261229").replace("0x7fff]", "0x7fff, 0x0010]")
    text = text.replace("{pfc: [],", "{pkeys: 0x0a, pfc: [],")
    direct, rendered = host.scratch() / "direct.yaml", host.scratch() / "rendered.yaml"
    direct.write_text(text)
    rendered.write_text(render("config:\n  " + text.replace("\n", "\n  "))["ConfigMap"]["data"]["rdmawatch.yaml"])
    assert host.cli("config", "print", rendered).text == host.cli("config", "print", direct).text


def test_a_groups_settings_go_over_the_common_ones_and_reach_no_other_daemon(render_all):
    common = {"sources": {"optics": True, "lldp": True}, "boot_grace": "1m", "compat": ["node_exporter"]}
    objects = render_all({"config": common, "capabilities": ["NET_ADMIN"], "fabric": FABRIC, "nodeGroups": [
        GPU | {"config": {"sources": {"optics": False}, "boot_grace": None, "compat": []}, "capabilities": [],
               "peerGroup": ""},
        {"name": "cpu", "nodeSelector": {"pool": "cpu"}}]})
    names = [f"{NAME}-gpu", f"{NAME}-cpu", NAME, f"{NAME}-fabric"]
    assert [config_of(objects, name) for name in names] == [
        {"sources": {"optics": False, "lldp": True}, "compat": []}, common, common, {}]
    pods = [objects["DaemonSet", name]["spec"]["template"] for name in names[:3]]
    assert [pod["spec"]["containers"][0]["securityContext"]["capabilities"]["add"] for pod in pods] == [
        [], ["NET_ADMIN"], ["NET_ADMIN"]]
    assert [pod["metadata"]["annotations"].get("rdmawatch/peer-group") for pod in pods] == [None, "cpu", None]

    for (kind, name), found in objects.items():
        if kind in ("DaemonSet", "PodMonitor"):
            assert [other for other in names if found["spec"]["selector"]["matchLabels"].items()
                    <= objects["DaemonSet", other]["spec"]["template"]["metadata"]["labels"].items()] == [name]


def runs_on(daemon_set, labels):
    pod = daemon_set["spec"]["template"]["spec"]
    if not pod["nodeSelector"].items() <= labels.items():
        return False
    if "affinity" not in pod:
        return True
    terms = pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
    return any(all(test["operator"] == "NotIn" and labels.get(test["key"]) not in test["values"]
                   for test in term["matchExpressions"]) for term in terms)


@pytest.mark.parametrize("others", [True, False])
def test_each_node_gets_the_daemon_of_the_first_group_that_selects_it(render_all, others):
    groups = {"a": {"x": "1", "y": "1"}, "b": {"x": "1", "z": "1"}, "c": {"x": "2"}, "d": {"y": "2", "z": "2"},
              "e": {"y": "1"}}
    objects = render_all({"otherNodes": others,
                          "nodeGroups": [{"name": name, "nodeSelector": labels} for name, labels in groups.items()]})
    for chosen in itertools.product([None, "1", "2"], repeat=3):
        labels = {"kubernetes.io/os": "linux"} | dict(zip("xyz", chosen))
        wanted = [f"{NAME}-{name}" for name, own in groups.items() if own.items() <= labels.items()] + [NAME] * others
        assert [name for (kind, name), found in objects.items()
                if kind == "DaemonSet" and runs_on(found, labels)] == wanted[:1]


def test_the_fabric_daemon_has_its_own_folders_and_alone_gets_the_devices(render_all):
    def pods(fabric):
        objects = render_all({"fabric": FABRIC | fabric})
        return [objects["DaemonSet", name]["spec"]["template"]["spec"] for name in (NAME, f"{NAME}-fabric")]

    def access(pod):
        return (pod["containers"][0]["securityContext"].get("privileged", False),
                {volume["hostPath"]["path"] for volume in pod["volumes"] if "hostPath" in volume} - {"/etc/machine-id"})

    node, fabric = pods({})
    folders = {"/var/lib/rdmawatch-fabric", "/run/rdmawatch-fabric"}
    assert access(node) == (False, {"/var/lib/rdmawatch", "/run/rdmawatch"})
    assert access(fabric) == (True, folders | {"/dev/infiniband"})
    assert fabric["nodeSelector"] == FABRIC["nodeSelector"]
    assert fabric["containers"][0]["ports"][0]["containerPort"] == 19880
    assert access(pods({"privileged": False, "resources": {"limits": {"rdma/hca": 1}}})[1]) == (False, folders)


@pytest.mark.parametrize("enabled", [True, "false", None])
def test_only_on_request_do_the_nodes_daemons_see_processes_and_the_pods_log_folders(render_all, enabled):
    objects = render_all({"workloads": {"enabled": enabled}, "nodeGroups": [GPU], "fabric": FABRIC})

    def access(name):
        pod = objects["DaemonSet", name]["spec"]["template"]["spec"]
        logs = [volume["name"] for volume in pod["volumes"] if volume.get("hostPath", {}).get("path") == POD_LOGS]
        mounts = {mount["name"]: mount for mount in pod["containers"][0]["volumeMounts"]}
        return pod.get("hostPID", False), [(mounts[name]["mountPath"], mounts[name]["readOnly"]) for name in logs]

    assert access(NAME) == access(f"{NAME}-gpu") == ((True, [(POD_LOGS, True)]) if enabled is True else (False, []))
    assert access(f"{NAME}-fabric") == (False, [])


@pytest.mark.parametrize("monitor, timeout", [({}, "25s"), ({"interval": "2m"}, "100s"), ({"interval": "1s"}, "1s"),
                                              ({"scrapeTimeout": "7s"}, "7s")])
def test_the_fabrics_scrape_may_take_most_of_its_interval(render_all, monitor, timeout):
    objects = render_all({"fabric": FABRIC | {"podMonitor": monitor}})
    assert objects["PodMonitor", f"{NAME}-fabric"]["spec"]["podMetricsEndpoints"][0]["scrapeTimeout"] == timeout


def test_a_new_config_restarts_the_pods(render):
    default, site = (render(values)["DaemonSet"]["spec"]["template"]["metadata"] for values in ({}, SITE))
    assert default["annotations"] != site["annotations"]


@pytest.mark.parametrize("enabled", [False, "false", None])
def test_the_operators_objects_can_be_turned_off(render, enabled):
    off = {"enabled": enabled}
    assert render({"podMonitor": off, "prometheusRule": off}).keys() == {"ConfigMap", "DaemonSet"}


def test_without_a_cluster_to_ask_it_renders_the_operators_objects(render_all):
    kinds = ("ConfigMap", "DaemonSet", "PodMonitor", "PrometheusRule")
    assert render_all({}).keys() == {(kind, NAME) for kind in kinds}


def test_its_default_image_is_of_this_version(host, render):
    assert container(render({}))["image"] == f"site/rdmawatch:{host.cli('--version').text.split()[1]}"


REFUSED = {
    "set image.repository": {"image": {}},
    "config/prometheus/alert.yml is not a rule file": {"prometheusRule": {"files": ["alert.yml"]}},
    "image.tag was read as a number and has lost digits": {"image": IMAGE["image"] | {"tag": 20261229103000123456}},
    "image.tag must be a single value": {"image": IMAGE["image"] | {"tag": ["a"]}},
    'port must be a number from 1 to 65535, not "20261229"': {"port": 20261229},
    'must be true or false, not "atuo"': {"podMonitor": {"enabled": "atuo"}},
    'tls has the unknown key "secret"': {"tls": {"secret": "a"}},
    'workloads has the unknown key "enable"': {"workloads": {"enable": True}},
    "workloads must be a map": {"workloads": True},
    "tls.clientCASecret needs tls.secretName": {"tls": {"clientCASecret": "a"}},
    "set podMonitor.clientSecret": {"tls": {"secretName": "a", "clientCASecret": "a"}},
    "podMonitor.clientSecret need tls.secretName": {"podMonitor": {"clientSecret": "a"}},
    "set podMonitor.loginSecret": {"basicAuth": {"users": {"a": HASH}}},
    "basicAuth.users.a is not a bcrypt hash": {"basicAuth": {"users": {"a": "open sesame"}}},
    "has a colon": {"basicAuth": {"users": {"a:b": HASH}}},
    "not both": {"basicAuth": {"users": {"a": HASH}, "existingSecret": "a"}},
    "nodeGroups must be a list": {"nodeGroups": {"gpu": GPU}},
    'nodeGroups[0] has the unknown key "peer_group"': {"nodeGroups": [GPU | {"peer_group": "a"}]},
    "nodeGroups[0].name must be": {"nodeGroups": [GPU | {"name": "GPU_nodes"}]},
    "nodeGroups[0].config must be a map": {"nodeGroups": [GPU | {"config": "a: b"}]},
    "is kept for the fabric daemon": {"nodeGroups": [GPU | {"name": "fabric"}]},
    'two node groups are named "gpu"': {"nodeGroups": [GPU, GPU]},
    '"gpu" needs a nodeSelector': {"nodeGroups": [{"name": "gpu"}]},
    '"b" gets no node, since "gpu" comes first': {"nodeGroups": [GPU, GPU | {"name": "b"}]},
    '"gpu" selects every node': {"nodeGroups": [GPU], "nodeSelector": GPU["nodeSelector"]},
    "over 256 affinity terms": {"nodeGroups": [
        {"name": name, "nodeSelector": {f"{name}{number}": "1" for number in range(7)}} for name in "abc"]},
    "neither a node group nor a fabric daemon": {"otherNodes": False},
    "set fabric.nodeSelector": {"fabric": {"enabled": True}},
    "fabric.port must differ": {"fabric": FABRIC | {"port": 19879}},
    "fabric.stateDir must differ": {"fabric": FABRIC | {"stateDir": "/var/lib/rdmawatch/"}},
    "cannot open /dev/infiniband": {"fabric": FABRIC | {"privileged": False}},
    "fabric.files is empty": {"fabric": FABRIC | {"config": {"fabric": {"m_key_file": "/etc/rdmawatch-files/a"}}}},
}


@pytest.mark.parametrize("complaint", REFUSED)
def test_it_refuses_values_that_cannot_work(helm, complaint):
    refused = helm("template", "site", CHART, values=IMAGE | REFUSED[complaint], check=False)
    assert refused.status != 0 and complaint in refused.stderr.decode() and b"open sesame" not in refused.stderr


def test_the_notes_name_a_misspelt_value_and_no_other(helm):
    notes = helm("install", "site", CHART, "--dry-run=client", "--set=image.repository=site/rdmawatch",
                 values={"basicauth": {"users": {}}, "global": {}}).text
    assert notes.count("has no value named") == 1 and "has no value named basicauth," in notes
