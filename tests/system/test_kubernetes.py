"""`helm install` and `helm upgrade` against a real API server, and what they store against the real binary."""

import contextlib
import json
import secrets

import pytest

from lab import tools, topology
from lab.host import Host
from lab.ibsim import Subnet
from lab.kubernetes import CHART, IMAGE, RELEASED_CHART, SPECS, Cluster, Helm, Pod, config_of, scrape_job, secret
from lab.prometheus import Prometheus
from lab.wait import wait_until
from lab.web import HASH, Site

NAME = "rdmawatch"
FABRIC = {"enabled": True, "nodeSelector": {"role": "management"}}


@pytest.fixture(scope="module")
def cluster():
    with contextlib.closing(Host()) as machine:
        yield Cluster(machine)


class Release:
    """In a namespace of its own."""

    def __init__(self, cluster):
        self.cluster, self.namespace = cluster, f"test-{secrets.token_hex(4)}"
        cluster.call("POST", "/api/v1/namespaces", {"metadata": {"name": self.namespace}})
        self.helm = Helm(cluster.host, f"--namespace={self.namespace}", kubeconfig=cluster.kubeconfig)

    def install(self, values, *args, chart=CHART, **options):
        return self.helm("install", NAME, chart, *args, values=IMAGE | values, **options)

    def upgrade(self, values, *args, **options):
        return self.helm("upgrade", NAME, CHART, *args, values=IMAGE | values, **options)

    def add_secret(self, name, files):
        self.cluster.call("POST", f"/api/v1/namespaces/{self.namespace}/secrets", secret(name, files))

    def objects(self):
        return self.cluster.objects(self.namespace)

    def kinds(self):
        return {kind for kind, _ in self.objects()}


@pytest.fixture
def release(cluster):
    return Release(cluster)


def template(objects, name=NAME):
    return objects["DaemonSet", name]["spec"]["template"]


def test_it_makes_the_operators_objects_once_the_cluster_has_their_kinds(cluster, release):
    cluster.serve_kinds()
    for key, kind in (("podMonitor", "PodMonitor"), ("prometheusRule", "PrometheusRule")):
        refused = release.install({key: {"enabled": True}}, check=False)
        assert refused.status != 0 and f'no matches for kind "{kind}"' in refused.stderr.decode()

    notes = release.helm("install", NAME, CHART, "--set", "image.repository=site/rdmawatch").text
    assert release.kinds() == {"ConfigMap", "DaemonSet"}
    assert all(f"No {kind} was made: the cluster lacks" in notes for kind in SPECS)

    cluster.serve_kinds("PodMonitor")
    notes = release.upgrade({}, "--reuse-values").text
    assert release.kinds() == {"ConfigMap", "DaemonSet", "PodMonitor"}
    assert "No PrometheusRule" in notes and "No PodMonitor" not in notes

    cluster.serve_kinds(*SPECS)
    assert "was made" not in release.upgrade({}).text
    assert release.kinds() == {"ConfigMap", "DaemonSet", *SPECS}

    notes = release.upgrade({"podMonitor": {"enabled": False}}).text
    assert "No PodMonitor was made: podMonitor.enabled is off" in notes
    assert release.kinds() == {"ConfigMap", "DaemonSet", "PrometheusRule"}


# Helm 3 patches objects from the client, and Helm 4 goes on so for a release that began that way.
@pytest.mark.parametrize("install, upgrade", [([], []), (["--server-side=false"], ["--reuse-values"])],
                         ids=["same values", "reused values"])
def test_an_upgrade_from_0_1_0_changes_only_the_image(cluster, release, install, upgrade):
    cluster.serve_kinds(*SPECS)
    values = {"port": 9400, "capabilities": ["NET_ADMIN"], "config": {"sources": {"optics": True}},
              "podMonitor": {"labels": {"release": "monitoring"}, "peerGroup": "gpu"}}
    release.install(values, *install, chart=RELEASED_CHART)
    before = release.objects()
    release.upgrade({} if upgrade else values, *upgrade)
    after = release.objects()

    assert after.keys() == before.keys() and len(after) == 4
    assert template(after)["metadata"]["annotations"].pop("rdmawatch/peer-group") == "gpu"
    old, new = (template(objects)["spec"]["containers"][0].pop("image") for objects in (before, after))
    assert old == "site/rdmawatch:0.1.0" != new
    for key, found in after.items():
        assert found["metadata"]["uid"] == before[key]["metadata"]["uid"]
        assert [found.get(part) for part in ("spec", "data")] == [before[key].get(part) for part in ("spec", "data")]


def test_new_settings_have_their_defaults_on_top_of_reused_values(cluster, release):
    cluster.serve_kinds(*SPECS)
    values = {"fabric": FABRIC, "nodeGroups": [{"name": "gpu", "nodeSelector": {"pool": "gpu"}}],
              "tls": {"secretName": "server"}, "workloads": {"enabled": True}}
    release.install({}, chart=RELEASED_CHART)
    release.upgrade(values, "--reuse-values")
    (fresh := Release(cluster)).install(values)
    upgraded, installed = ({key: found.get("spec") or found["data"] for key, found in each.objects().items()}
                           for each in (release, fresh))
    assert upgraded == installed and len(installed) == 11


def test_numbers_are_stored_as_text_wherever_the_server_wants_text(cluster, release):
    cluster.serve_kinds(*SPECS)
    number, text = 20261229, "20261229"
    labels = {"build": number, "on": True}
    notes = release.install({
        "image": IMAGE["image"] | {"tag": number, "pullSecrets": [{"name": number}]}, "priorityClassName": number,
        "tolerations": [{"key": number, "value": number, "effect": "NoExecute", "tolerationSeconds": number}],
        "nodeSelector": labels, "nodeGroups": [{"name": number, "nodeSelector": {"rack": number}}],
        "tls": {"secretName": number, "clientCASecret": number}, "basicAuth": {"existingSecret": number},
        "fabric": {"enabled": True, "nodeSelector": labels, "files": [{"secret": {"name": number}}],
                   "podMonitor": {"metricRelabelings": [{"action": "drop", "regex": number}]}},
        "prometheusRule": {"labels": labels},
        "podMonitor": {"labels": labels, "peerGroup": number, "clientSecret": number, "loginSecret": number,
                       "tlsConfig": {"serverName": number},
                       "relabelings": [{"action": "hashmod", "modulus": number, "targetLabel": "a", "regex": number}]},
    }).text
    assert "image.tag was read as a number" in notes
    objects = release.objects()
    assert "e+07" not in json.dumps(list(objects.values()))
    pod = template(objects, f"{NAME}-{text}")["spec"]
    assert pod["containers"][0]["image"] == f"site/rdmawatch:{text}"
    assert pod["nodeSelector"] == {"kubernetes.io/os": "linux", "build": text, "on": "true", "rack": text}


def test_groups_come_and_go_and_each_runs_with_its_own_config_and_peer_group(host, sysfs, cluster, release):
    cluster.serve_kinds(*SPECS)
    for device in ("mlx5_0", "mlx5_1"):
        sysfs.add_device(device)
    release.install({})
    release.upgrade({"podMonitor": {"peerGroup": "rest"}, "nodeGroups": [
        {"name": "gpu", "nodeSelector": {"pool": "gpu", "rails": 8}, "config": {"devices": {"exclude": ["mlx5_0"]}}},
        {"name": "disks", "nodeSelector": {"disks": True}, "config": {"devices": {"exclude": ["mlx5_1"]}},
         "peerGroup": "storage", "privileged": True}]})
    objects = release.objects()
    pods = {name: Pod(host, objects, name, "--sysfs-root", sysfs.root) for kind, name in objects if kind == "DaemonSet"}
    for pod in pods.values():
        pod.wait_until_ready()
    prometheus = scrape(host, *(scrape_job(objects, name, pod) for name, pod in pods.items()))
    prometheus.wait_for("count(up) == 3")
    assert sorted((labels["peer_group"], labels["device"]) for labels, _ in prometheus.query(
        'rdmawatch_port_up{job="rdmawatch", instance="node1", pod=""}')) == [
        ("gpu", "mlx5_1"), ("rest", "mlx5_0"), ("rest", "mlx5_1"), ("storage", "mlx5_0")]

    release.upgrade({})
    objects = release.objects()
    assert {name for _, name in objects} == {NAME} and "affinity" not in template(objects)["spec"]


def scrape(host, *jobs):
    return Prometheus(host, config={"global": {"scrape_interval": "1s"}, "scrape_configs": jobs})


GUARDED = {"tls": {"secretName": "server", "clientCASecret": "scrapers"}, "basicAuth": {"users": {"prometheus": HASH}},
           "podMonitor": {"clientSecret": "client", "loginSecret": "login", "tlsConfig": {"serverName": "127.0.0.1"}}}
WEB_CONFIG = f"""
tls_server_config:
  cert_file: tls.crt
  key_file: tls.key
  client_ca_file: client-ca.crt
  client_auth_type: RequireAndVerifyClientCert
basic_auth_users:
  prometheus: {HASH}
"""


@pytest.fixture
def site(host, release):
    """Makes the Secrets that GUARDED names."""
    site = Site(host)
    files = {path.name: path.read_text() for path in site.folder.iterdir()}
    for name in ("server", "client"):
        release.add_secret(name, {"tls.crt": files[f"{name}.crt"], "tls.key": files[f"{name}.key"],
                                  "ca.crt": files[f"{name}.crt"]})
    release.add_secret("scrapers", {"ca.crt": files["client.crt"]})
    release.add_secret("login", {"username": "prometheus", "password": "open sesame"})
    return site


def test_prometheus_gets_into_guarded_node_and_fabric_daemons_and_nobody_else(host, sysfs, cluster, release, site):
    cluster.serve_kinds(*SPECS)
    sysfs.add_device("mlx5_0")
    layout = topology.small()
    release.add_secret("subnet", {"names": f'{layout.nodes["S1"].guid:#x} "spine-one"\n', "m_key": "0\n"})
    files = {"node_name_map": "/etc/rdmawatch-files/names", "m_key_file": "/etc/rdmawatch-files/m_key"}
    release.install({})
    release.upgrade(GUARDED | {"fabric": FABRIC | {"config": {"fabric": files},
                                                   "files": [{"secret": {"name": "subnet"}}]}})
    objects = release.objects()
    assert config_of(objects, f"{NAME}-fabric") == {"fabric": files}
    with contextlib.closing(Subnet(layout)) as subnet:
        subnet.start_manager()
        pods = {NAME: Pod(host, objects, NAME, "--sysfs-root", sysfs.root),
                f"{NAME}-fabric": Pod(subnet.host, objects, f"{NAME}-fabric", launcher=subnet.launcher())}
        for pod in pods.values():
            pod.wait_until_ready()
            assert pod.status("/metrics", site.trust("client")) == 401
            with pytest.raises(OSError):
                pod.status("/metrics", site.trust("stranger"))
        prometheus = scrape(host, *(scrape_job(objects, name, pod) for name, pod in pods.items()))
        prometheus.wait_for('rdmawatch_port_up{job="rdmawatch"}')
        prometheus.wait_for('rdmawatch_fabric_node_info{job="rdmawatch-fabric", name="spine-one", peer_group=""}')


def test_an_existing_secret_is_used_only_if_it_agrees_with_the_values(host, sysfs, cluster, release, site):
    cluster.serve_kinds(*SPECS)
    release.add_secret("whole", {"web.yml": WEB_CONFIG})
    release.add_secret("users", {"web.yml": f"basic_auth_users: {{prometheus: {HASH}}}"})
    for name, tls, complaint in [
        ("login", GUARDED["tls"], "needs a web.yml with basic_auth_users"),
        ("users", GUARDED["tls"], "so it needs tls_server_config"),
        ("whole", {}, "so set tls.secretName"),
        ("whole", {"secretName": "server"}, "so set tls.clientCASecret"),
    ]:
        refused = release.install({"basicAuth": {"existingSecret": name}, "tls": tls, "podMonitor": {"enabled": False}},
                                  check=False)
        assert refused.status != 0 and complaint in refused.stderr.decode()

    release.install(GUARDED | {"basicAuth": {"existingSecret": "whole"}})
    objects = release.objects()
    assert ("Secret", f"{NAME}-web") not in objects
    pod = Pod(host, objects, NAME, "--sysfs-root", sysfs.root)
    pod.wait_until_ready()
    assert pod.status("/metrics", site.trust("client")) == 401


def test_the_server_takes_the_detectors_example_and_lets_it_set_a_condition(cluster):
    example = tools.ROOT / "packaging/node-problem-detector/daemonset.yaml"
    cluster.kubectl("apply", "--validate=strict", "--warnings-as-errors", "-f", example)
    daemons = cluster.call("GET", "/apis/apps/v1/namespaces/kube-system/daemonsets")["items"]
    account = daemons[0]["spec"]["template"]["spec"]["serviceAccountName"]
    wait_until(lambda: cluster.kubectl(
        "auth", "can-i", "patch", "nodes", "--subresource=status", f"--as=system:serviceaccount:kube-system:{account}",
        check=False).text == "yes\n", "the role to apply")
