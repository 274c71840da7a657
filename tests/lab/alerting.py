"""The shipped Prometheus and Alertmanager files, a real Alertmanager, and a webhook for it to call."""

import http.client
import http.server
import json
import re
import threading
import time

import yaml

from lab import tools
from lab.wait import wait_until

PROMETHEUS_FILES = tools.ROOT / "config/prometheus"
ALERTMANAGER_FILE = tools.ROOT / "config/alertmanager/alertmanager.yml"
SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def rules_in(file):
    groups = yaml.safe_load((PROMETHEUS_FILES / file).read_text())["groups"]
    return [rule for group in groups for rule in group["rules"]]


def sped_up(text, speed=60):
    """The same file with every duration divided by `speed`, and nothing else changed."""
    if speed == 1:
        return text
    text = re.sub(r"(?<=time\(\) - )\d+", lambda m: f"{int(m[0]) / speed:g}", text)
    # A description may name a command with a duration of its own.
    return re.sub(r'(?<=[ \["])(\d+)([smhd])\b(?!\s+--clear)',
                  lambda m: f"{int(m[1]) * SECONDS[m[2]] * 1000 // speed}ms", text)


def at_the_common_interval(host, name):
    """A copy of that rule file whose groups have no interval of their own."""
    copy = host.scratch() / name
    host.write(copy, re.sub(r"(?m)^ +interval: .*\n", "", (PROMETHEUS_FILES / name).read_text()))
    return copy


def shipped_config(host, alertmanager, speed=60, with_promql=False):
    """The example prometheus.yml and its rule files, sped up, for this Alertmanager. The caller sets the targets."""
    folder = host.scratch()
    for file in PROMETHEUS_FILES.iterdir():
        host.write(folder / file.name, sped_up(file.read_text(), speed))
    example = (folder / "prometheus.yml").read_text()
    config = yaml.safe_load(example.replace("# - alerts-promql", "- alerts-promql") if with_promql else example)
    config["rule_files"] = [str(folder / name) for name in config["rule_files"]]
    config["alerting"]["alertmanagers"][0]["static_configs"][0]["targets"] = [f"127.0.0.1:{alertmanager.port}"]
    return config


def amtool(host, *args, **options):
    return host.run([tools.unpacked("alertmanager/usr/bin/amtool"), *args], **options)


class Webhook:
    """Keeps the notifications that it gets, each with its `path` and the time that it `arrived`."""

    def __init__(self):
        self.notifications = notifications = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                notifications.append({**body, "path": self.path, "arrived": time.monotonic()})
                self.send_response(200)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def alerts(self, path, status, **labels):
        return [alert for notification in self.notifications if notification["path"] == path
                for alert in notification["alerts"]
                if alert["status"] == status and labels.items() <= alert["labels"].items()]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class Alertmanager:
    """Runs the shipped example, sped up and with `webhook` for its receivers, until its host is closed."""

    def __init__(self, host, webhook, speed=60):
        self._host = host
        folder, unpacked = host.scratch(), tools.unpacked("alertmanager")
        example = sped_up(ALERTMANAGER_FILE.read_text(), speed)
        host.write(folder / "config.yml", example.replace(":5001/", f":{webhook.port}/"))
        # Debian's build reads its templates from /usr/share, so it gets a mount namespace in which they are there.
        private = [tools.installed("unshare"), "--map-root-user", "--mount"]
        if host.run([*private, "true"], check=False).status != 0:
            tools.cannot_run("the unpacked Alertmanager needs a user namespace, which this machine refuses")
        self.process = host.start([
            *private, "sh", "-ec", 'mount --bind "$0/usr/share" /usr/share; exec "$@"', unpacked,
            unpacked / "usr/bin/prometheus-alertmanager", f"--config.file={folder}/config.yml",
            f"--storage.path={folder}/data", "--web.listen-address=127.0.0.1:0", "--cluster.listen-address="])
        self.port = int(wait_until(self._announced_port, "Alertmanager to listen", timeout=60)[1])

    def _announced_port(self):
        assert self.process.poll() is None, self.process.output()
        return re.search(r'msg="Listening on" address=127\.0\.0\.1:(\d+)', self.process.output())

    def add(self, alerts):
        """Fire alerts with these label sets, all in one request."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            connection.request("POST", "/api/v2/alerts", json.dumps([{"labels": labels} for labels in alerts]),
                               {"Content-Type": "application/json"})
            assert connection.getresponse().status == 200
        finally:
            connection.close()

    def alerts(self):
        return json.loads(self._host.get(self.port, "/api/v2/alerts").body)

    def inhibited(self):
        return [alert["labels"] for alert in self.alerts() if alert["status"]["inhibitedBy"]]
