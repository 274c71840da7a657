"""Helm, a real API server, and a stand-in for the kubelet that runs a pod's command on this machine."""

import base64
import contextlib
import http.client
import json
import os
import re
import secrets
import socket
import ssl

import yaml

from lab import tools
from lab.wait import wait_until

CHART = tools.ROOT / "packaging/helm/rdmawatch"
RELEASED_CHART = tools.ROOT / "tests/released/chart-0.1.0"
IMAGE = {"image": {"repository": "site/rdmawatch"}}


def program(name):
    return tools.unpacked(f"kubernetes/bin/{name}")


def without_settings():
    """These programs take flags from the environment, such as another server's address."""
    return ["env", *(f"--unset={name}" for name in os.environ if name.startswith(("HELM_", "KUBE", "ETCD_")))]


def by_name(objects):
    return {(found["kind"], found["metadata"]["name"]): found for found in objects if found}


def secret(name, files):
    data = {key: base64.b64encode(text.encode()).decode() for key, text in files.items()}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": data}


def content(found):
    """The files of a ConfigMap or a Secret."""
    return {key: base64.b64decode(text).decode() if found["kind"] == "Secret" else text
            for key, text in found["data"].items()}


def fields(**properties):
    return {"type": "object", "properties": properties}


def listed(item):
    return {"type": "array", "items": item}


TEXT = {"type": "string"}
DURATION = TEXT | {"pattern": "^([0-9]+(ms|s|m|h))+$"}
LABELS = {"type": "object", "additionalProperties": TEXT}
KEY = fields(name=TEXT, key=TEXT) | {"required": ["key"]}
STEPS = listed(fields(action=TEXT, sourceLabels=listed(TEXT), targetLabel=TEXT, regex=TEXT, replacement=TEXT,
                      modulus={"type": "integer"}))
# The Prometheus Operator's fields that the chart uses. The server refuses any other.
SPECS = {
    "PodMonitor": fields(selector=fields(matchLabels=LABELS), podMetricsEndpoints=listed(fields(
        port=TEXT, interval=DURATION, scrapeTimeout=DURATION, scheme=TEXT | {"enum": ["http", "https"]},
        relabelings=STEPS, metricRelabelings=STEPS, basicAuth=fields(username=KEY, password=KEY),
        tlsConfig=fields(ca=fields(secret=KEY, configMap=KEY), cert=fields(secret=KEY, configMap=KEY), keySecret=KEY,
                         serverName=TEXT, insecureSkipVerify={"type": "boolean"})))),
    "PrometheusRule": fields(groups=listed(fields(name=TEXT, interval=DURATION, rules=listed(fields(
        alert=TEXT, record=TEXT, expr=TEXT, labels=LABELS, annotations=LABELS, keep_firing_for=DURATION,
        **{"for": DURATION}))))),
}


class Helm:
    """Without a kubeconfig it gets an empty one, and is good only for commands that need no cluster."""

    def __init__(self, host, *options, kubeconfig=os.devnull):
        self._host = host
        self._command = [*without_settings(), program("helm"), f"--kubeconfig={kubeconfig}", *options]

    def __call__(self, *args, values=None, **options):
        """`values` is a dict, or the text of a values file."""
        if values is not None:
            args += ("--values", path := self._host.scratch() / "values.yaml")
            path.write_text(values if isinstance(values, str) else json.dumps(values))
        return self._host.run([*self._command, *args], **options)


class Cluster:
    """etcd and kube-apiserver on loopback, until the host is closed. Nothing acts on the objects."""

    def __init__(self, host):
        self.host, self._kinds = host, set()
        folder, self._token = host.scratch(), secrets.token_hex()
        folder.chmod(0o700)
        host.run([tools.installed("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj",
                  "/CN=lab", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", folder / "key",
                  "-out", folder / "crt"])
        self._trust = ssl.create_default_context(cafile=folder / "crt")
        (folder / "tokens").write_text(f"{self._token},admin,1,system:masters\n")

        with reserved_port() as self._port:
            # etcd takes a socket's name in the place of host:port, and makes it in the working folder.
            self._servers = [host.start([*without_settings(), *command], cwd=folder) for command in (
                [program("etcd"), "--data-dir=data", "--listen-client-urls=unix://client:0",
                 "--advertise-client-urls=unix://client:0", "--listen-peer-urls=unix://peer:0",
                 "--initial-advertise-peer-urls=unix://peer:0", "--initial-cluster=default=unix://peer:0"],
                [program("kube-apiserver"), "--etcd-servers=unix://client:0", "--bind-address=127.0.0.1",
                 "--advertise-address=127.0.0.1", f"--secure-port={self._port}", "--permit-port-sharing",
                 "--endpoint-reconciler-type=none", "--tls-cert-file=crt", "--tls-private-key-file=key",
                 "--token-auth-file=tokens", "--authorization-mode=RBAC", "--service-account-key-file=crt",
                 "--service-account-signing-key-file=key", "--service-account-issuer=https://lab.invalid",
                 "--service-cluster-ip-range=10.96.0.0/24", "--allow-privileged"])]
            wait_until(self._ready, "the API server", timeout=120, pause=0.2)

        self.kubeconfig = folder / "kubeconfig"
        self.kubeconfig.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": {"server": f"https://127.0.0.1:{self._port}",
                                                     "certificate-authority": str(folder / "crt")}}],
            "users": [{"name": "lab", "user": {"token": self._token}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}]}))

    def _ready(self):
        for server in self._servers:
            assert server.poll() is None, server.output()
        with contextlib.suppress(ConnectionRefusedError):
            return self.request("GET", "/readyz")[0] == 200

    def request(self, method, path, body=None):
        connection = http.client.HTTPSConnection("127.0.0.1", self._port, timeout=60, context=self._trust)
        with contextlib.closing(connection):
            connection.request(method, path, body and json.dumps(body),
                               {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"})
            response = connection.getresponse()
            return response.status, response.read()

    def call(self, method, path, body=None):
        status, answer = self.request(method, path, body)
        assert status < 300, answer
        return json.loads(answer)

    def kubectl(self, *args, **options):
        return self.host.run([*without_settings(), program("kubectl"), f"--kubeconfig={self.kubeconfig}", *args],
                             **options)

    def serve_kinds(self, *kinds):
        """Adds and removes the Operator's CRDs, so that exactly these are there."""
        path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
        for kind in self._kinds - set(kinds):
            self.call("DELETE", crd := f"{path}/{kind.lower()}s.monitoring.coreos.com")
            wait_until(lambda: self.request("GET", crd)[0] == 404, "the CRD to go")
        for kind in set(kinds) - self._kinds:
            self.call("POST", path, {
                "metadata": {"name": f"{kind.lower()}s.monitoring.coreos.com"},
                "spec": {"group": "monitoring.coreos.com", "scope": "Namespaced",
                         "names": {"kind": kind, "plural": f"{kind.lower()}s"},
                         "versions": [{"name": "v1", "served": True, "storage": True,
                                       "schema": {"openAPIV3Schema": fields(spec=SPECS[kind])}}]}})
        if self._kinds != set(kinds):
            self._kinds = set(kinds)
            wait_until(lambda: self._discovered() == self._kinds, "clients to see the change of CRDs")

    def _discovered(self):
        """Asks a client, since the list that clients read follows the CRDs with a delay."""
        names = self.kubectl("api-resources", "--api-group=monitoring.coreos.com", "--no-headers", check=False).text
        return {line.split()[-1] for line in names.splitlines()}

    def objects(self, namespace):
        """By kind and name, without Helm's own records."""
        groups = {"ConfigMap": "api/v1", "Secret": "api/v1", "DaemonSet": "apis/apps/v1"}
        groups |= dict.fromkeys(self._kinds, "apis/monitoring.coreos.com/v1")
        return by_name(found | {"kind": kind} for kind, group in groups.items() for found in self.call(
            "GET", f"/{group}/namespaces/{namespace}/{kind.lower()}s?labelSelector=owner!=helm")["items"])


@contextlib.contextmanager
def reserved_port():
    """The API server cannot pick a port. This holds one, which only a server that shares ports can bind too."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        yield holder.getsockname()[1]


class Pod:
    """Runs a DaemonSet's container with the binary under test. Its volumes are folders, and it listens on loopback."""

    def __init__(self, host, objects, name, *args, launcher=()):
        self.host, self.root = host, host.scratch()
        self.spec = objects["DaemonSet", name]["spec"]["template"]["spec"]
        (self.container,) = self.spec["containers"]
        self._mounts = {mount["name"]: mount["mountPath"] for mount in self.container["volumeMounts"]}
        self.mount(objects)
        self.mounted = set(self.root.rglob("*"))
        (port,) = self.container["ports"]
        assert f"--listen=:{port['containerPort']}" in self.container["args"]
        own = [re.sub(r"^--listen=.*", "--listen=127.0.0.1:0", self._moved(arg)) for arg in self.container["args"]]
        self.process = host.start([*launcher, host.rdmawatch, *own, *args])
        self.port = int(wait_until(self._announced_port, "the daemon to listen")[1])

    def _announced_port(self):
        assert self.process.poll() is None, self.process.output()
        return re.search(r"listening on 127\.0\.0\.1:(\d+)", self.process.output())

    def _moved(self, text):
        return re.sub("|".join(f"{path}(?=/)|{path}$" for path in self._mounts.values()),
                      lambda match: f"{self.root}{match[0]}", text)

    def mount(self, objects):
        """Writes the ConfigMaps and Secrets. As under the kubelet, one that is missing is an error."""
        for volume in self.spec["volumes"]:
            folder = self.root / self._mounts[volume["name"]][1:]
            folder.mkdir(parents=True, exist_ok=True)
            for source in volume.get("projected", {}).get("sources", [volume]):
                for field, kind in (("configMap", "ConfigMap"), ("secret", "Secret")):
                    if field not in source:
                        continue
                    files = content(objects[kind, source[field]["name"]])
                    for item in source[field].get("items", [{"key": key, "path": key} for key in files]):
                        text = files[item["key"]]
                        (folder / item["path"]).write_text(self._moved(text))

    def passes(self, probe, timeout=30):
        probe = self.container[f"{probe}Probe"]
        if "exec" in probe:
            command = probe["exec"]["command"]
            assert not re.search(r"\$[$(]", " ".join(command)), "the kubelet would expand this"
            return self.host.run([self._moved(word) for word in command], timeout=timeout, check=False).status == 0
        get = probe["httpGet"]
        assert get["port"] == self.container["ports"][0]["name"]
        # The kubelet checks no certificate.
        return self.status(get["path"], trusting() if get.get("scheme") == "HTTPS" else None) == 200

    def status(self, path, context=None):
        connection = (http.client.HTTPSConnection("127.0.0.1", self.port, timeout=30, context=context) if context
                      else http.client.HTTPConnection("127.0.0.1", self.port, timeout=30))
        with contextlib.closing(connection):
            connection.request("GET", path)
            return connection.getresponse().status

    def wait_until_ready(self):
        wait_until(lambda: self.passes("readiness"), "the pod to be ready")
        assert self.passes("liveness")


def trusting():
    context = ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def config_of(objects, name):
    return yaml.safe_load(objects["ConfigMap", name]["data"]["rdmawatch.yaml"])


def scrape_job(objects, name, pod):
    """What the Operator makes of a PodMonitor, for that pod on a node named node1."""
    (endpoint,) = objects["PodMonitor", name]["spec"]["podMetricsEndpoints"]

    def value(selector):
        return content(objects["Secret", selector["name"]])[selector["key"]]

    def file(selector):
        (path := pod.host.scratch() / "file").write_text(value(selector))
        return str(path)

    labels = {"__meta_kubernetes_pod_node_name": "node1", "pod": "changes"}
    job = {"job_name": name, "scheme": endpoint.get("scheme", "http"), "tls_config": {},
           "static_configs": [{"targets": [f"127.0.0.1:{pod.port}"], "labels": labels}],
           "relabel_configs": [{key.replace("Label", "_label"): item for key, item in step.items()}
                               for step in endpoint["relabelings"]]}
    for key, item in endpoint.get("tlsConfig", {}).items():
        if key == "serverName":
            job["tls_config"]["server_name"] = item
        else:
            job["tls_config"][f"{key.removesuffix('Secret')}_file"] = file(item.get("secret", item))
    if "basicAuth" in endpoint:
        job["basic_auth"] = {key: value(selector) for key, selector in endpoint["basicAuth"].items()}
    return job
