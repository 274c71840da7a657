"""Real servers that hold samples of the past, given as lines of OpenMetrics. They run until their host is closed."""

import http.client
import itertools
import json
from urllib.parse import urlencode

from lab.prometheus import port_of, program
from lab.wait import wait_until


def prometheus_with(host, lines, release):
    """Returns its port."""
    folder = host.scratch()
    host.write(folder / "samples", "".join([*lines, "# EOF\n"]))
    host.run([program(release, "promtool"), "tsdb", "create-blocks-from", "openmetrics", folder / "samples",
              folder / "data"], timeout=600)
    host.write(folder / "prometheus.yml", "{}")
    port = port_of(host, host.start([program(release, "prometheus"), f"--config.file={folder}/prometheus.yml",
                                     f"--storage.tsdb.path={folder}/data", "--web.listen-address=127.0.0.1:0"]))
    wait_until(lambda: host.get(port, "/-/ready").status == 200, "Prometheus to be ready", timeout=60)
    return port


def victoria_metrics_with(host, lines, release):
    """Returns its port. The samples are of the last week, and have the label `job`."""
    port = port_of(host, host.start([program(release, "victoria-metrics"), f"-storageDataPath={host.scratch()}",
                                     "-httpListenAddr=127.0.0.1:0", "-search.disableCache"]))
    wait_until(lambda: host.get(port, "/health").status == 200, "VictoriaMetrics to be ready", timeout=60)
    text = "".join(lines)
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=600)
    connection.request("POST", "/api/v1/import/prometheus", text.encode())
    assert connection.getresponse().status == 204
    connection.close()

    # Samples can be found only a while after they were accepted. What a selector matched is remembered for 10 s.
    attempts = itertools.count()

    def has_all():
        assert host.get(port, "/internal/force_flush").status == 200
        count = urlencode({"query": f'sum(count_over_time({{job=~".+|{next(attempts)}"}}[7d]) keep_metric_names)'})
        rows = json.loads(host.get(port, "/api/v1/query?" + count).body)["data"]["result"]
        return rows and int(rows[0]["value"][1]) == text.count("\n")

    wait_until(has_all, "the samples to be stored", timeout=120, pause=0.3)
    return port
