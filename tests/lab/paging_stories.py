"""Faults from their start to their repair, each with the pages that it must give. None may open a ticket."""

import concurrent.futures
import contextlib
import json
import re
import time
from collections.abc import Callable
from typing import NamedTuple

from lab.daemon import Daemon
from lab.paging import Cluster, Site


class Story(NamedTuple):
    """`pages` has a pattern for each page, which is matched with its alert's name and description."""

    play: Callable
    pages: tuple


class Outcome(NamedTuple):
    pages: list
    tickets: list
    seconds_to_page: float | None

    def faults(self, story):
        unmatched = [pattern for pattern in story.pages if not any(re.search(pattern, page) for page in self.pages)]
        return [*(f"no page matches {pattern}" for pattern in unmatched),
                *([f"{len(self.pages)} pages: {self.pages}"] if len(self.pages) != len(story.pages) else []),
                *(f"a ticket: {ticket}" for ticket in self.tickets)]


STORIES = {}


def story(*pages):
    def register(play):
        STORIES[play.__name__] = Story(play, pages)
        return play

    return register


def leaf_dies_and_returns(cluster):
    cluster.set_leaf(0, up=False)
    cluster.wait_for_pages()
    cluster.set_leaf(0, up=True)
    cluster.wait_until_calm()


def leaf_bounces(cluster):
    for _ in range(3):
        cluster.set_leaf(0, up=False)
        cluster.let_pass(5)
        cluster.set_leaf(0, up=True)
        cluster.let_pass(10)
    cluster.wait_for_pages()
    cluster.let_pass(6 * 60)


@story(r"^RdmaFabricSwitchDown: The switch leaf0 .* Hosts behind it, \d+ in all: \S+-n0 \S+-n1 ")
def dead_leaf_with_two_fabric_daemons(cluster, nodes):
    cluster.build(nodes, fabric_daemons=2)
    leaf_dies_and_returns(cluster)


@story(r"^RdmaSharedFault: \d+ ports of the rail mlx5_0/1 .* The nodes: \S+-n0 \S+-n1")
def dead_leaf_without_a_fabric_daemon(cluster, nodes):
    cluster.build(nodes)
    leaf_dies_and_returns(cluster)


def roce_recording(number, speed, dies, returns):
    """A port whose switch names itself by LLDP while it lives. A fake sysfs tree has no frames to hear."""
    lines = [{"format": "rdmawatch recording", "version": 1, "host": f"n{number}", "started": time.time()},
             {"after": 0, "listing": [{"name": "roce0", "driver": "mlx5_core", "pci_address": "0000:18:00.0"}]}]

    def reading(second, source, payload):
        return {"after": second / speed,
                "reading": {"device": "roce0", "source": source, "interval": 15 / speed, "payload": payload}}

    lines += [reading(0, source, {"not_offered": {}})
              for source in "counters ethtool pcie temperature link optics resources speed".split()]
    traffic = {"origin": "hw_counters", "port": 1, "counters": [{"name": "rx_write_requests", "value": 10**6}]}
    for second in range(0, returns + 1800, 5):
        up = not dies <= second < returns
        lldp = {"neighbor": {"name": "leaf7", "port": f"Ethernet{number}"}} if up else {}
        payloads = {
            "inventory": {"inventory": {"ports": [{"port": 1, "link_layer": 2, "netdev": "eth0"}]}},
            "state": {"state": [{"port": 1, "state": 4 if up else 1, "physical_state": 5 if up else 3}]},
            "driver_counters": {"counters": [traffic]},
            "dcb": {"settings": [{"port": 1, "netdevs": [{"netdev": "eth0", "lldp": lldp}]}]}}
        lines += [reading(second, source, payload) for source, payload in payloads.items()]
    return "".join(json.dumps(line) + "\n" for line in lines)


@story(r"^RdmaSharedFault: \d+ ports of the switch leaf7 .* The nodes: \S+-n0 \S+-n1")
def dead_roce_leaf(cluster, nodes):
    # A recording does not wait, and Prometheus looks for new targets only every five real seconds.
    dies = 90 + 10 * cluster.site.speed
    recordings = [cluster.host.scratch() / "recording" for _ in range(nodes)]
    for number, file in enumerate(recordings):
        file.write_text(roce_recording(number, cluster.site.speed, dies, returns=dies + 120))
    cluster.fault_began = time.monotonic() + dies / cluster.site.speed
    for number, file in enumerate(recordings):
        cluster.run(f"{cluster.name}-n{number}",
                    Daemon(cluster.host, "--replay", file, config=cluster.site.daemon_config))
    cluster.wait_for_pages()
    cluster.wait_until_calm()


@story(r"^RdmaFabricSwitchDown: The switch leaf0 ")
def bouncing_leaf_with_a_fabric_daemon(cluster, nodes):
    cluster.build(nodes, fabric_daemons=1)
    leaf_bounces(cluster)


@story(r"^RdmaSharedFault: \d+ ports of the rail mlx5_0/1 ")
def bouncing_roce_leaf_without_lldp(cluster, nodes):
    cluster.build(nodes, link_layer="Ethernet")
    leaf_bounces(cluster)


@story(r"^RdmaFabricSwitchDown: The switch leaf0 ", r"^RdmaPortDown: mlx5_1/1 on \S+-n1 .* The far end is leaf1/2\.")
def dead_leaf_and_another_cable(cluster, nodes):
    cluster.build(nodes, fabric_daemons=1)
    cluster.set_leaf(0, up=False)
    cluster.set_links(1, cluster.nodes[1:2], up=False)
    cluster.wait_for_pages(2)
    cluster.let_pass(6 * 60)


@story(r"^Rdma(FabricSubnetManager|NoSubnetManager): ")
def lost_subnet_manager(cluster, nodes):
    cluster.build(nodes, fabric_daemons=1)
    cluster.manager.kill()
    for node in cluster.nodes:
        node.ports[0].write("state", "2: INIT")
    cluster.wait_for_pages()
    cluster.wait_until(lambda: cluster.query("rdmawatch:alert:held{$, check='no_master_sm'}"), "the fabric's alert")
    cluster.let_pass(60)


@story()
def reboot(cluster, _):
    cluster.build(1, fabric_daemons=1)
    (node,) = cluster.nodes
    cluster.set_node_links(node, up=False)
    cluster.let_pass(5)
    node.switch_off()
    cluster.let_pass(3 * 60)
    node.boot()
    cluster.let_pass(60)
    cluster.set_node_links(node, up=True)
    cluster.let_pass(6 * 60)


@story()
def announced_work_on_a_leaf(cluster, nodes):
    cluster.build(nodes, fabric_daemons=1)
    cluster.fabrics[0].ask("maintenance", "start", "leaf0", "--for", "1h", "--reason", "new firmware")
    cluster.set_leaf(0, up=False)
    cluster.wait_until(lambda: len(cluster.query("rdmawatch_alert{$, rule='RdmaPortDown'}")) == nodes, "their alerts")
    cluster.let_pass(3 * 60)
    cluster.set_leaf(0, up=True)
    cluster.let_pass(60)
    cluster.fabrics[0].ask("maintenance", "end", "leaf0")
    cluster.wait_until_calm()


@story(r"^RdmaPortDown: mlx5_1/1 on ")
def announced_work_that_leaves_a_port_dead(cluster, _):
    cluster.build(1, fabric_daemons=1)
    (node,) = cluster.nodes
    node.daemon.ask("maintenance", "start", "--for", "1h", "--reason", "new cables")
    for up in [False, True] * 3 + [False]:
        cluster.set_node_links(node, up)
        cluster.let_pass(20)
    node.switch_off()
    cluster.let_pass(2 * 60)
    cluster.set_links(0, [node], up=True)
    node.boot()
    cluster.let_pass(2 * 60)
    assert cluster.notifications("/page") == []
    node.daemon.ask("maintenance", "end")
    cluster.fault_began = time.monotonic()
    cluster.wait_for_pages()


@story(r"^RdmaSymbolErrors: (mlx5_0/1 on \S+-n0 .* far end is leaf0/1|leaf0/1 in the fabric .* far end is \S+-n0 )",)
def failing_cable_seen_from_both_ends(cluster, _):
    cluster.build(1, fabric_daemons=1)
    (node,) = cluster.nodes
    errors = 0
    while len(cluster.query("rdmawatch_alert{$, rule='RdmaSymbolErrors', severity='critical'}")) < 2:
        errors += 500
        assert errors < 50_000, "both daemons should have alerted"
        node.ports[0].write("counters/symbol_error", errors)
        for end in ("leaf0", 1), ("n0r0", 1):
            cluster.subnet.set_counters(*end, SymbolErrorCounter=errors)
        cluster.let_pass(10)
    cluster.wait_for_pages()
    (alert,) = (alert for alert in cluster.notifications("/page")[0]["alerts"] if alert["status"] == "firing")
    description = alert["annotations"]["description"]
    assert re.search(r" The ratio is \S+e-\d+, and the limit is 1e-12\. ", description), description

    # The command of the page, in the one daemon that it names, ends the page.
    daemon = cluster.fabrics[0] if "check" in alert["labels"] else node.daemon
    daemon.ask("verify", re.search(r"'rdmawatch verify (\S+) --for 15m --clear", description)[1], "--for", "1s",
               "--clear", timeout=120)
    cluster.wait_until(lambda: not cluster.query("ALERTS{$}"), "the page to resolve")
    assert cluster.query("rdmawatch_alert{$, rule='RdmaSymbolErrors'}"), "the other daemon still has its alert"
    cluster.let_pass(3 * 60)


@story(r"^RdmaPortDown: mlx5_0/1 on \S+-n0 .* The far end is leaf0/1\. .*'rdmawatch verify mlx5_0/1 ")
def lone_dead_port(cluster, _):
    cluster.build(1, fabric_daemons=1)
    cluster.set_links(0, cluster.nodes, up=False)
    cluster.wait_for_pages()
    cluster.set_links(0, cluster.nodes, up=True)
    cluster.wait_until_calm()


def text_of(notification):
    return " | ".join(f"{alert['labels']['alertname']}: {alert['annotations']['description']}"
                      for alert in notification["alerts"] if alert["status"] == "firing")


def play(site, name, nodes):
    with Cluster(site, name, list(STORIES).index(name)) as cluster:
        STORIES[name].play(cluster, nodes)
        cluster.wait_until_all_is_sent()
        broken = {rule["name"]: rule.get("lastError") for rule in site.prometheus.rules() if rule["health"] != "ok"}
        assert not broken, broken
        pages, tickets = cluster.notifications("/page"), cluster.notifications("/ticket")
        return Outcome([*map(text_of, pages)], [*map(text_of, tickets)],
                       pages[0]["arrived"] - cluster.fault_began if pages else None)


def play_all(speed, nodes):
    """Side by side, with `nodes` on a leaf. Gives a finished future of each story's `Outcome`."""
    with contextlib.closing(Site(speed)) as site, concurrent.futures.ThreadPoolExecutor(len(STORIES)) as threads:
        site.start()
        return {name: threads.submit(play, site, name, nodes) for name in STORIES}
