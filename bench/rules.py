"""Times the shipped rule groups in a real Prometheus with 100 nodes and in one with 1,000, in calm and in a storm.

Usage: /usr/bin/python3 bench/rules.py [--minutes M] [--lean], after scripts/test.sh. It needs two idle cores, and
without --lean 8 GB of memory. RDMAWATCH_BINARY names the binary. The exit status is 1 if a target is missed.
"""

# The lab is not typed throughout.
# mypy: allow-untyped-calls

import argparse
import contextlib
import functools
import http.server
import os
import re
import statistics
import sys
import threading
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from fabric_rows.common import Row  # noqa: E402
from lab.alerting import PROMETHEUS_FILES  # noqa: E402
from lab.host import Host  # noqa: E402
from lab.prometheus import Prometheus  # noqa: E402

SIZES = 100, 1000
INTERVAL = 15
EVALUATIONS = 7
NODES_ON_A_LEAF = 25
# Linear would be 10, and this allows a fifth for noise.
MOST_GROWTH = 12
DEMO_GUID = "0x02c0de03"
# The demo's first four cards are InfiniBand, and the others RoCE.
STORM = {"mlx5_0": "RdmaPortDown", "mlx5_1": "RdmaNoSubnetManager", "mlx5_2": "RdmaLinkErrors",
         "mlx5_3": "RdmaPortFlapping", "mlx5_4": "RdmaPortDown"}


class Fleet:
    """Serves the demo's metrics as those of any node at /node/N, and at /fabric/N what ties N nodes to a subnet."""

    def __init__(self, demo: str) -> None:
        self.storm = False
        self._demo = demo
        self._guids: dict[str, str] = dict(re.findall(r'_device_info\{device="(\w+)".*?node_guid="(\w+)"', demo))
        fleet = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                _, kind, number = self.path.split("/")
                body = fleet.node(int(number)) if kind == "node" else fleet.fabric(int(number))
                self.send_response(200)
                self.send_header("Content-Type", "text/plain; version=0.0.4")
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, format: str, *args: object) -> None:
                pass

        self._server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket.listen(1024)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def _guid(self, node: int, device: str) -> str:
        return self._guids[device].replace(DEMO_GUID, f"0x{node:08x}")

    @functools.cache
    def _calm_node(self, number: int) -> str:
        text = self._demo.replace(DEMO_GUID, f"0x{number:08x}")
        return text.replace("simulated-leaf", f"leaf{number // NODES_ON_A_LEAF}")

    def node(self, number: int) -> str:
        text = self._calm_node(number)
        for device, rule in STORM.items() if self.storm else []:
            labels = f'rule="{rule}",severity="critical",device="{device}",port="1"'
            values = {"": 1, "_value": 3, "_limit": 3, "_last_evidence_timestamp_seconds": time.time()}
            text += "".join(f"rdmawatch_alert{suffix}{{{labels}}} {value}\n" for suffix, value in values.items())
            if rule != "RdmaNoSubnetManager":
                text += f'rdmawatch_alert_cable_info{{{labels},cable="{self._guid(number, device)}/1"}} 1\n'
        return text

    def fabric(self, nodes: int) -> str:
        lines = []
        for number in range(nodes):
            for rail in range(4):
                guid, leaf = self._guid(number, f"mlx5_{rail}"), f"leaf{rail}-{number // NODES_ON_A_LEAF}"
                lines += [f'fabric_port_up{{guid="{guid}",port="1"}} 1',
                          f'fabric_host_cable_info{{cable="{guid}/1",far_end="{leaf}/{number % NODES_ON_A_LEAF}"}} 1']
                if self.storm and rail == 0:
                    lines.append(f'excused_until_timestamp_seconds{{cable="{guid}/1",cause="switch",guid="{leaf}",'
                                 f'host="n{number}"}} {time.time() + 120}')
        return "".join(f"rdmawatch_{line}\n" for line in lines)

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


def read_by_rules(metrics: str) -> str:
    names = {name for file in PROMETHEUS_FILES.iterdir() for name in re.findall(r"rdmawatch_\w+", file.read_text())}
    return "".join(line for line in metrics.splitlines(keepends=True) if re.split("[{ ]", line)[0] in names)


def start_prometheus(host: Host, fleet: Fleet, nodes: int) -> Prometheus:
    def target(path: str, **labels: str) -> dict[str, object]:
        return {"targets": [f"127.0.0.1:{fleet.port}"], "labels": {"__metrics_path__": path, **labels}}

    return Prometheus(host, config={
        "global": {"scrape_interval": f"{INTERVAL}s", "evaluation_interval": f"{INTERVAL}s"},
        "rule_files": [str(file) for file in PROMETHEUS_FILES.iterdir() if file.name != "prometheus.yml"],
        "scrape_configs": [
            {"job_name": "rdmawatch", "static_configs": [
                target(f"/node/{number}", instance=f"n{number}", peer_group="gpu") for number in range(nodes)]},
            {"job_name": "rdmawatch-fabric", "static_configs": [target(f"/fabric/{nodes}", instance="admin")]}]})


def time_groups(host: Host, servers: dict[int, Prometheus]) -> dict[int, dict[str, list[float]]]:
    """By size and group, the seconds of each of the next evaluations."""
    times: dict[int, dict[str, list[float]]] = {nodes: {} for nodes in servers}
    for _ in range(EVALUATIONS):
        time.sleep(INTERVAL)
        for nodes, server in servers.items():
            own = host.get(server.port, "/metrics").body.decode()
            if any(map(float, re.findall(r"^prometheus_rule_evaluation_failures_total\S+ (\S+)", own, re.M))):
                sys.exit(f"a rule has failed:\n{server.process.output()[-2000:]}")
            for group, took in re.findall(r'^prometheus_rule_group_last_duration_seconds\S+;(\S+)"} (\S+)', own, re.M):
                times[nodes].setdefault(group, []).append(float(took))
    return times


def interval_of(group: str) -> float:
    text = "".join(file.read_text() for file in PROMETHEUS_FILES.iterdir())
    own = re.search(rf"name: {group}\n +interval: (\d+)m", text)
    return 60 * int(own[1]) if own else INTERVAL


def rows(weather: str, times: dict[int, dict[str, list[float]]]) -> list[Row]:
    small, large = ({group: statistics.median(took) for group, took in times[nodes].items()} for nodes in SIZES)
    table = [Row(f"{weather}, {group.removeprefix('rdmawatch-')}",
                 f"{small[group]:.3f} s and {large[group]:.3f} s, at worst {max(took):.3f} s",
                 f"{interval_of(group) / 3:g} s", max(took) < interval_of(group) / 3)
             for group, took in times[SIZES[1]].items()]
    growth = sum(large.values()) / sum(small.values())
    return [*table, Row(f"{weather}, all groups", f"{sum(small.values()):.3f} s and {sum(large.values()):.3f} s, "
                        f"{growth:.1f} times as much", str(MOST_GROWTH), growth <= MOST_GROWTH)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="how long to scrape before the first measurement")
    parser.add_argument("--lean", action="store_true", help="serve only the series that some rule reads")
    args = parser.parse_args()

    with contextlib.ExitStack() as stack:
        host = stack.enter_context(contextlib.closing(Host()))
        demo = host.cli("metrics", "--demo", "healthy").text
        fleet = stack.enter_context(contextlib.closing(Fleet(read_by_rules(demo) if args.lean else demo)))
        servers = {nodes: start_prometheus(host, fleet, nodes) for nodes in SIZES}
        time.sleep(60 * args.minutes)
        table = rows("calm", time_groups(host, servers))
        fleet.storm = True
        time.sleep(2 * INTERVAL)
        table += rows("storm", time_groups(host, servers))
        for nodes, server in servers.items():
            series, held, sent = (int(server.query(f"{expression} or vector(0)")[0][1]) for expression in [
                "sum(scrape_samples_scraped)", "count(rdmawatch:alert:held)", 'count(ALERTS{alertstate="firing"})'])
            table.append(Row(f"{nodes} nodes", f"{series} series; in the storm, {held} alerts, of which {sent} fire",
                             f"{len(STORM) * nodes} alerts", held == len(STORM) * nodes))
    print(*table, Row("load", f"{os.getloadavg()[1]:.1f} over the last five minutes"), sep="\n")
    return 0 if all(row.met for row in table) else 1


if __name__ == "__main__":
    sys.exit(main())
