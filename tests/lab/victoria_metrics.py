"""A real VictoriaMetrics with its vmalert."""

import json

from lab.prometheus import QueryApi, port_of, program, rules_at

# Folders of build/lab/. The first is Debian 12's; the other comes with `fetch-lab.sh --release`.
VICTORIA_1_79, VICTORIA_1_112 = "victoria-metrics/usr/bin", "victoria-metrics-1.112/usr/bin"


class VictoriaMetrics(QueryApi):
    """Does what a Prometheus `config` says, until its host is closed."""

    def __init__(self, host, config, release):
        self._host = host
        folder = host.scratch()
        labels = config["global"]["external_labels"]
        host.write(folder / "scrape.yml", json.dumps(
            {"global": {"external_labels": labels}, "scrape_configs": config["scrape_configs"]}))
        self.port = self._start(
            program(release, "victoria-metrics"), f"-storageDataPath={folder}/data",
            f"-promscrape.config={folder}/scrape.yml", "-search.latencyOffset=1s")
        url = f"http://127.0.0.1:{self.port}"
        (alertmanager,) = config["alerting"]["alertmanagers"][0]["static_configs"][0]["targets"]
        self._vmalert_port = self._start(
            program(release, "vmalert"), *(f"-rule={file}" for file in config["rule_files"]),
            *(f"-{use}.url={url}" for use in ["datasource", "remoteWrite", "remoteRead"]),
            f"-notifier.url=http://{alertmanager}", f"-evaluationInterval={config['global']['evaluation_interval']}",
            *(f"-external.label={key}={value}" for key, value in labels.items()),
            "-remoteWrite.flushInterval=500ms", *([] if release == VICTORIA_1_79 else ["-rule.evalDelay=1s"]))

    def _start(self, *command):
        return port_of(self._host, self._host.start([*command, "-httpListenAddr=127.0.0.1:0"]))

    def rules(self):
        return rules_at(self._host, self._vmalert_port)
