"""Debian's node_exporter, as the reference for `compat: [node_exporter]`."""

import re

from lab import tools
from lab.exposition import Exposition
from lab.wait import wait_until


def start_node_exporter(host, sysfs_root):
    """Returns the process, which ends with the host, and its port."""
    process = host.start([
        tools.unpacked("node-exporter/usr/bin/prometheus-node-exporter"), f"--path.sysfs={sysfs_root}",
        "--collector.disable-defaults", "--collector.infiniband", "--web.disable-exporter-metrics",
        "--web.listen-address=127.0.0.1:0"])
    address = wait_until(lambda: re.search(r"address=127\.0\.0\.1:([1-9]\d*)", process.output()), "node_exporter")
    return process, int(address[1])


def scrape_node_exporter(host, sysfs_root):
    process, port = start_node_exporter(host, sysfs_root)
    try:
        return Exposition(host.get(port, "/metrics").body)
    finally:
        process.kill()


def infiniband_series(scrape):
    """Name, type and labels to value. To Prometheus an empty label is an absent one."""
    return {(s.name, scrape.types[s.name], *sorted(pair for pair in s.labels.items() if pair[1])): s.value
            for s in scrape.samples if s.name.startswith("node_infiniband_")}
