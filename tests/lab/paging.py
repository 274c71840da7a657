"""Small clusters of real daemons under one Prometheus and one Alertmanager, all with the shipped files.

Every duration of those files and of the daemons' defaults is divided by one `speed`.
"""

import contextlib
import json
import threading
import time
import uuid
from pathlib import Path

from lab import tools
from lab.alerting import Alertmanager, Webhook, shipped_config, sped_up
from lab.daemon import Daemon
from lab.fabric import FabricDaemon
from lab.host import Host
from lab.ibsim import Subnet
from lab.prometheus import Prometheus
from lab.sysfs import Sysfs
from lab.topology import End, Topology
from lab.wait import wait_until

RAILS = 0, 1


class Site:
    """The servers, and the clock by which the stories are told."""

    def __init__(self, speed):
        self.speed, self.host, self.webhook = speed, Host(), Webhook()
        self._targets, self._lock = {}, threading.Lock()

    def start(self):
        self._folder = self.host.scratch()
        self.host.write(self._folder / "empty.yaml", "{}")
        defaults = self.host.cli("config", "print", "--json", "--config", self._folder / "empty.yaml").json()
        timed = {"boot_grace": defaults["boot_grace"], "intervals": defaults["intervals"],
                 "rules": {name: {key: rule[key] for key in ("for", "clear_after", "window")}
                           for name, rule in defaults["rules"].items() if name != "RdmaPfcStorm"},
                 "fabric": {key: defaults["fabric"][key]
                            for key in ("sweep_interval", "discovery_interval", "manager_patience")}}
        self.daemon_config = "{}" if self.speed == 1 else sped_up(json.dumps(timed), self.speed)
        self.alertmanager = Alertmanager(self.host, self.webhook, self.speed)
        config = shipped_config(self.host, self.alertmanager, self.speed)
        for job in config["scrape_configs"]:
            del job["static_configs"]
            job["file_sd_configs"] = [{"files": [f"{self._folder}/{job['job_name']}.json"], "refresh_interval": "1s"}]
        self.prometheus = Prometheus(self.host, config=config)
        return self

    def close(self):
        self.host.close()
        self.webhook.close()

    def scrape(self, daemon, **labels):
        """A daemon that has started anew on another port takes the place of its `instance`."""
        job = "rdmawatch-fabric" if isinstance(daemon, FabricDaemon) else "rdmawatch"
        with self._lock:
            targets = self._targets.setdefault(job, {})
            targets[labels["instance"]] = {"targets": [f"127.0.0.1:{daemon.port}"], "labels": labels}
            self.host.write(self._folder / "new", json.dumps(list(targets.values())))
            (self._folder / "new").replace(self._folder / f"{job}.json")


class Node:
    """A fake sysfs tree with a card on each rail, and its daemon."""

    def __init__(self, cluster, name, guids):
        self.name, self._cluster = name, cluster
        self._sysfs, self._state = Sysfs(cluster.host.scratch()), cluster.host.scratch()
        self.ports = []
        for rail, guid in zip(RAILS, guids):
            card = self._sysfs.add_device(f"mlx5_{rail}", link_layer=cluster.link_layer)
            card.write("node_guid", guid.to_bytes(8, "big").hex(":", 2))
            # An Ethernet port pages only once it has carried RDMA.
            card.port().update({"counters/port_rcv_packets": 10**6, "hw_counters/rx_write_requests": 10**6})
            self.ports.append(card.port())
        self._start()

    def _start(self, launcher=()):
        self.daemon = self._cluster.run(self.name, Daemon(
            self._cluster.host, "--sysfs-root", self._sysfs.root, config=self._cluster.site.daemon_config,
            launcher=launcher, state_dir=self._state))

    def switch_off(self):
        self.daemon.stop()
        self.daemon.process = None

    def boot(self):
        """In namespaces in which the kernel has a new boot ID and has only just started."""
        boot_id = self._cluster.host.scratch() / "boot_id"
        boot_id.write_text(f"{uuid.uuid4()}\n")
        for port in self.ports:
            port.write("counters/link_downed", 0)
        uptime = int(float(Path("/proc/uptime").read_text().split()[0]))
        self._start([tools.installed("unshare"), "--map-root-user", "--mount", "--time", f"--boottime=-{uptime}",
                     "sh", "-ec", 'mount --bind "$0" /proc/sys/kernel/random/boot_id; exec "$@"', boot_id])


class Cluster(contextlib.ExitStack):
    """Nodes with a port on leaf0 and one on leaf1. Its targets have its name as their `cluster` label."""

    def __init__(self, site, name, number):
        super().__init__()
        self.site, self.name, self.host = site, name, self.enter_context(contextlib.closing(Host()))
        self.subnet, self.nodes, self.fabrics, self._instances = None, [], [], set()
        self._number, self._drops = number, {}

    def build(self, nodes, fabric_daemons=0, link_layer="InfiniBand"):
        """Only a fabric daemon looks at the subnet, so without one there is none."""
        self.link_layer, self.layout = link_layer, self._topology(nodes)
        if fabric_daemons:
            self.subnet = self.enter_context(contextlib.closing(Subnet(self.layout)))
            self.manager = self.subnet.start_manager(on="admin0")
        for number in range(fabric_daemons):
            self.fabrics.append(self.run(f"{self.name}-admin{number}", FabricDaemon(
                self.subnet, on=f"admin{number + 1}", config=self.site.daemon_config)))
        self.nodes = [Node(self, f"{self.name}-n{index}", [self.layout[f"n{index}r{rail}"].guid for rail in RAILS])
                      for index in range(nodes)]
        self.wait_until_watched()

    def _topology(self, nodes):
        layout = Topology()
        layout.add("spine", "switch", 1, ports=8)
        for number in range(3):
            layout.add_host(f"admin{number}", 4 + number, End("spine", 3 + number))
        for rail in RAILS:
            layout.add(f"leaf{rail}", "switch", 2 + rail, ports=nodes + 1)
            layout.connect(End(f"leaf{rail}", nodes + 1), End("spine", 1 + rail))
            for index in range(nodes):
                layout.add_host(f"n{index}r{rail}", 10 + 2 * index + rail, End(f"leaf{rail}", index + 1))
                layout[f"n{index}r{rail}"].description = f"{self.name}-n{index} mlx5_{rail}"
        for node in layout.nodes.values():
            node.guid += self._number << 14
        return layout

    def run(self, instance, daemon):
        self.enter_context(contextlib.closing(daemon)).start()
        self.site.scrape(daemon, instance=instance, cluster=self.name)
        self._instances.add(instance)
        return daemon

    def set_links(self, rail, nodes, up, uplink=False):
        """At both ends, and with the counters that a drop moves, which the simulator leaves alone."""
        leaf = self.layout[f"leaf{rail}"]
        numbers = [self.nodes.index(node) + 1 for node in nodes] + ([leaf.ports] if uplink else [])
        for node in nodes:
            node.ports[rail].set_up(up)
            node.ports[rail].add("counters/link_downed", 0 if up else 1)
        if self.subnet is None:
            return
        # The rest of the subnet sees the leaf go and come with its uplink.
        for number in numbers if up else reversed(numbers):
            self.subnet.console(f'{"ReLink" if up else "Unlink"} "{leaf.name}"[{number}]')
            for end in [] if up else [End(leaf.name, number), leaf.peers[number]]:
                self._drops[end] = self._drops.get(end, 0) + 1
                self.subnet.set_counters(*end, LinkDownedCounter=self._drops[end])

    def set_leaf(self, rail, up):
        self.set_links(rail, self.nodes, up, uplink=True)

    def set_node_links(self, node, up):
        for rail in RAILS:
            self.set_links(rail, [node], up)

    def let_pass(self, seconds):
        time.sleep(seconds / self.site.speed)

    def wait_until(self, condition, what):
        try:
            return wait_until(condition, what, timeout=30 + 900 / self.site.speed, pause=0.5)
        except AssertionError as error:
            raise AssertionError(f"{error}; the alerts are {self.query('rdmawatch:alert:held{$}')}") from None

    def query(self, expression):
        return self.site.prometheus.query(sped_up(expression, self.site.speed).replace("$", f'cluster="{self.name}"'))

    def wait_until_watched(self):
        """A fault is new only to a Prometheus that saw the node before. It begins now, unless a story says so."""
        self.wait_until(lambda: len(self.query("up{$} offset 75s == 1")) == len(self._instances), "a minute of scrapes")
        self.fault_began = time.monotonic()

    def wait_until_calm(self):
        self.wait_until(lambda: not self.query("rdmawatch:alert:held{$, severity!='info'}"), "every alert to end")

    def notifications(self, path):
        """All but those that say that everything is over."""
        return [sent for sent in self.site.webhook.notifications if (sent["path"], sent["status"]) == (path, "firing")
                and any(alert["labels"].get("cluster") == self.name for alert in sent["alerts"])]

    def wait_for_pages(self, count=1):
        self.wait_until(lambda: len(self.notifications("/page")) >= count, f"{count} pages")

    def wait_until_all_is_sent(self):
        """After this, no later change of a group can add a notification."""
        def unsent():
            sent = {alert["fingerprint"] for path in ("/page", "/ticket") for one in self.notifications(path)
                    for alert in one["alerts"]}
            return [alert for alert in self.site.alertmanager.alerts() if alert["labels"].get("cluster") == self.name
                    and alert["labels"]["severity"] != "info" and not alert["status"]["inhibitedBy"]
                    and alert["fingerprint"] not in sent]

        self.wait_until(lambda: not unsent(), "Alertmanager to send what it has")
