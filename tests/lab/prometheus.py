"""A real Prometheus and its promtool."""

import json
import re
import subprocess
from urllib.parse import urlencode

from lab import tools
from lab.wait import wait_until


def promtool_complaints(exposition):
    """What `promtool check metrics` has against a scrape; empty when it is clean."""
    done = subprocess.run([tools.unpacked("prometheus/usr/bin/promtool"), "check", "metrics"],
                          input=exposition.data, capture_output=True, timeout=60)
    return (done.stdout + done.stderr).decode() or (f"exit status {done.returncode}" if done.returncode else "")


class Prometheus:
    """Scrapes one loopback port every second, or follows a whole `config`, until its host is closed."""

    def __init__(self, host, target_port=None, config=None):
        self._host = host
        folder, target = host.scratch(), f"127.0.0.1:{target_port}"
        host.write(folder / "prometheus.yml", json.dumps(config or {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "scrape_configs": [{"job_name": "rdmawatch", "static_configs": [{"targets": [target]}]}],
        }))
        self.process = host.start([
            tools.unpacked("prometheus/usr/bin/prometheus"), f"--config.file={folder}/prometheus.yml",
            f"--storage.tsdb.path={folder}/data", "--web.listen-address=127.0.0.1:0"])
        self.port = int(wait_until(self._announced_port, "Prometheus to listen", timeout=60)[1])
        wait_until(lambda: host.get(self.port, "/-/ready").status == 200, "Prometheus to be ready", timeout=60)

    def _announced_port(self):
        assert self.process.poll() is None, self.process.output()
        return re.search(r'msg="Listening on" address=127\.0\.0\.1:(\d+)', self.process.output())

    def query(self, expression):
        """An instant vector, as (labels, value) pairs."""
        response = self._host.get(self.port, "/api/v1/query?" + urlencode({"query": expression}))
        assert response.status == 200, response.body
        return [(row["metric"], float(row["value"][1])) for row in json.loads(response.body)["data"]["result"]]

    def wait_for(self, expression, timeout=60):
        return wait_until(lambda: self.query(expression), f"Prometheus to have {expression}", timeout, pause=0.2)
