"""A real Prometheus and its promtool."""

import functools
import json
import re
import subprocess
from urllib.parse import urlencode

from lab import tools
from lab.wait import wait_until

# Folders of build/lab/. The first is Debian 12's; the others come with `fetch-lab.sh --release`.
PROMETHEUS, PROMETHEUS_3, PROMETHEUS_2_34 = "prometheus/usr/bin", "prometheus-3/usr/bin", "prometheus-2.34/bin"


@functools.cache
def program(release, name):
    path = tools.unpacked(f"{release}/{name}")
    # A build from a newer Debian can need a newer glibc.
    done = subprocess.run([path, "--version"], capture_output=True, text=True, timeout=60)
    if done.returncode != 0:
        tools.cannot_run(f"{path} does not start here: {done.stderr}")
    return path


def promtool_complaints(exposition):
    """What `promtool check metrics` has against a scrape; empty when it is clean."""
    done = subprocess.run([program(PROMETHEUS, "promtool"), "check", "metrics"],
                          input=exposition.data, capture_output=True, timeout=60)
    return (done.stdout + done.stderr).decode() or (f"exit status {done.returncode}" if done.returncode else "")


def port_of(host, process):
    """Asked of the kernel, since not every server logs the port that it was given."""
    def listening():
        assert process.poll() is None, process.output()
        sockets = host.run([tools.installed("ss"), "--listening", "--tcp", "--numeric", "--processes"]).text
        return re.search(rf"127\.0\.0\.1:(\d+) .*pid={process.pid},", sockets)

    return int(wait_until(listening, "the server to listen", timeout=60, pause=0.1)[1])


class QueryApi:
    """Subclasses give `_host` and `port`."""

    def query(self, expression):
        """An instant vector, as (labels, value) pairs."""
        response = self._host.get(self.port, "/api/v1/query?" + urlencode({"query": expression}))
        assert response.status == 200, response.body
        return [(row["metric"], float(row["value"][1])) for row in json.loads(response.body)["data"]["result"]]

    def wait_for(self, expression, timeout=60):
        return wait_until(lambda: self.query(expression), f"the server to have {expression}", timeout, pause=0.2)


class Prometheus(QueryApi):
    """Scrapes one loopback port every second, or follows a whole `config`, until its host is closed."""

    def __init__(self, host, target_port=None, config=None, release=PROMETHEUS):
        self._host = host
        folder, target = host.scratch(), f"127.0.0.1:{target_port}"
        host.write(folder / "prometheus.yml", json.dumps(config or {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "scrape_configs": [{"job_name": "rdmawatch", "static_configs": [{"targets": [target]}]}],
        }))
        self.process = host.start([
            program(release, "prometheus"), f"--config.file={folder}/prometheus.yml",
            f"--storage.tsdb.path={folder}/data", "--web.listen-address=127.0.0.1:0"])
        self.port = port_of(host, self.process)
        wait_until(self._ready, "Prometheus to be ready", timeout=60)

    def _ready(self):
        # It listens before it loads the rules, and exits if they are bad.
        assert self.process.poll() is None, self.process.output()
        return "Server is ready to receive web requests" in self.process.output()

    def rules(self):
        return rules_at(self._host, self.port)


def rules_at(host, port):
    """Every loaded rule, with its health and its alerts."""
    groups = json.loads(host.get(port, "/api/v1/rules").body)["data"]["groups"]
    return [rule for group in groups for rule in group["rules"]]
