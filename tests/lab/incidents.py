"""A cluster of real daemons whose minutes pass in moments.

A story changes sysfs trees and the simulated subnet, and then lets time pass. Each daemon is scraped once for that
step, and the scrape is stamped for every 15 s of it. The times that the daemons report are moved to the story's clock.
"""

import bisect
import contextlib
import json
import re
import time
from datetime import datetime, timezone

from lab.cables import equip, plug
from lab.daemon import SOURCES, Daemon
from lab.fabric import STRUCTURAL_RULES, FabricDaemon
from lab.host import Host
from lab.ibsim import Subnet
from lab.real_ports import RealPorts
from lab.sysfs import Sysfs
from lab.topology import End, Topology
from lab.verdicts import AT_ONCE
from lab.wait import wait_until

MINUTE, HOUR, DAY = 60, 3600, 86400
SCRAPE_INTERVAL = 15
# 02:13 UTC yesterday. A story's times are seconds from then.
END = int(time.time()) // DAY * DAY - DAY + 2 * HOUR + 13 * MINUTE
JOB, CARD, SERIAL = "4711", "mlx5_4", "MT2312FT01234"
LEAVES = {"leaf3": ["gpu01", "gpu02", "gpu03"], "leaf4": ["gpu05", "gpu06", "gpu07", "gpu08"], "leaf5": ["gpu09"]}
JOB_NODES = ["gpu01", "gpu02", "gpu05", "gpu06", "gpu07"]
UPLINKS = {"spine1": 11, "spine2": 12}
GIVEN_UP = "hw_counters/req_transport_retries_exceeded"
JOB_END = "rdmawatch_workload_end_timestamp_seconds"
LAST_READING = "rdmawatch_source_last_success_timestamp_seconds"
READINGS = re.compile(LAST_READING + r'\{source="(?:inventory|state|counters|driver_counters|workloads)".*\} (.*)')
SAMPLE = re.compile(r"^(\w+)(?:\{(.*)\})? (\S+)$", re.M)


def switch_port(node):
    return End(next(leaf for leaf, nodes in LEAVES.items() if node in nodes), int(node[3:]) + 1)


def three_tiers():
    """gpu07 is on leaf4/8, and so on. Each leaf has a cable to both spines, and those have one to the core."""
    layout = Topology()
    for lid, name in enumerate([*LEAVES, *UPLINKS, "core"], 1):
        layout.add(name, "switch", lid, ports=12)
    for number, (spine, port) in enumerate(UPLINKS.items(), 1):
        layout.connect(End(spine, 9), End("core", number))
        for leaf in LEAVES:
            layout.connect(End(leaf, port), End(spine, int(leaf[4:])))
    layout.add_host("mgmt", 10, End("leaf3", 1))
    for node in sum(LEAVES.values(), []):
        layout.add_host(node, 10 + int(node[3:]), switch_port(node))
        layout[node].description = f"{node} {CARD}"
    return layout


def clock(seconds):
    """As --at takes it and the JSON gives it."""
    return datetime.fromtimestamp(END + seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def labels_text(**labels):
    return ",".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in labels.items())


class Target:
    """A daemon as Prometheus sees it. One daemon may stand for several nodes to which the same happens."""

    def __init__(self, daemon, job, instances):
        self.daemon, self.job, self.instances = daemon, job, instances
        self.answers = True
        self.clock_error = 0
        self.only_metrics = None
        # Series that need a real network card, by name and labels.
        self.made_up = {}

    def text(self):
        response = self.daemon.get("/metrics")
        assert response.status == 200
        return response.body.decode()

    def samples(self, text):
        found = SAMPLE.findall(text) + [(*series, str(value)) for series, value in self.made_up.items()]
        # A job that has ended is still shown for its first real minute, which in a story is long over.
        ended = tuple(labels for name, labels, _ in found if name == JOB_END)
        return [(name, labels, value) for name, labels, value in found
                if not (name == "rdmawatch_workload_info" and labels.endswith(ended))
                and (self.only_metrics is None or name in self.only_metrics)]


class Node(Target):
    def __init__(self, host, names, cards=(CARD,), link_layer="InfiniBand"):
        self.sysfs, self._jobs = Sysfs(host.scratch()), host.scratch()
        self._link_layer = link_layer
        self._functions = {card: self.sysfs.add_function() for card in cards}
        for card in cards:
            self._add_card(card)
        self._config = {"sources": {"job_folder": str(self._jobs)},
                        "intervals": dict.fromkeys([*SOURCES, "workloads"], "100ms")}
        daemon = Daemon(host, "--sysfs-root", self.sysfs.root, config=self._config)
        super().__init__(daemon, "rdmawatch", [f"{name}:19879" for name in names])

    def start(self):
        self.daemon.start()

    def _add_card(self, card):
        guid = f"0002:c903:00a1:{int(card[5:]):04x}"
        self.sysfs.add_device(card, self._link_layer, function=self._functions[card]).update({
            "node_guid": guid, "sys_image_guid": guid, f"ports/1/{GIVEN_UP}": 0})

    def remove_card(self, card=CARD):
        self.sysfs.remove_device(card)
        self.daemon.wait_until(lambda scrape: card not in scrape.devices(), "the card to go")

    def return_card(self, card=CARD):
        with self.daemon.process.paused():
            self._add_card(card)
        self.daemon.wait_until(lambda scrape: scrape.select("port_up", device=card), "the card to return")

    def port(self, card=CARD):
        return self.sysfs.device(card).port()

    def run(self, job, card=CARD):
        """None ends it."""
        (self._jobs / "new").write_text(job + "\n" if job else "")
        (self._jobs / "new").replace(self._jobs / card)

    def set_link(self, up, card=CARD):
        self.port(card).set_up(up)
        self.port(card).add("counters/link_downed", 0 if up else 1)

    def wait_for_alert(self, rule):
        """For when the time that its rule waits has passed in the story."""
        self.daemon.reload({**self._config, "rules": AT_ONCE})
        self.daemon.wait_until(lambda scrape: scrape.alerts(rule), rule)

    def read_after(self, moment):
        def text():
            times = READINGS.findall(body := self.text())
            return times and min(map(float, times)) > moment and body

        return wait_until(text, "new readings", pause=0.04)


class PausedNode(Target):
    """A RoCE node. A sysfs tree has no pause counters, so its daemon replays a recording of one moment."""

    def __init__(self, host, names):
        self._recording, self._paused = host.scratch() / "recording", {"tx": 0, "rx": 0}
        super().__init__(Daemon(host, "--replay", self._recording), "rdmawatch", [f"{name}:19879" for name in names])

    def start(self):
        counters = [{"name": f"{way}_prio3_pause_duration", "value": total} for way, total in self._paused.items()]
        payloads = {"inventory": {"inventory": {"ports": [{"port": 1, "link_layer": 2, "netdev": "eth0"}]}},
                    "state": {"state": [{"port": 1, "state": 4, "physical_state": 5}]},
                    "counters": {"not_offered": {}}, "driver_counters": {"not_offered": {}},
                    "ethtool": {"counters": [{"origin": "ethtool", "port": 1, "netdev": "eth0", "counters": counters}]}}
        self._recording.write_text("".join(json.dumps(line) + "\n" for line in [
            {"format": "rdmawatch recording", "version": 1, "host": "paused", "started": 1.7e9},
            {"after": 0, "listing": [{"name": CARD, "driver": "mlx5_core", "pci_address": "0000:18:00.0"}]},
            *({"after": 0, "reading": {"device": CARD, "source": source, "interval": 15, "payload": payload}}
              for source, payload in payloads.items())]))
        # It never gets ready, for want of the other sources.
        self.daemon.start(ready=False)

    def pause(self, way, seconds):
        """The way is "tx" or "rx"."""
        self._paused[way] += seconds * 1_000_000
        self.daemon.stop()
        self.start()

    def read_after(self, _moment):
        return wait_until(lambda: "pfc_pause_sent_seconds_total{" in (body := self.text()) and body, "the replay")


class Fabric(Target):
    def __init__(self, stack, with_serial):
        self.subnet = stack.enter_context(contextlib.closing(Subnet(three_tiers())))
        self._manager = self.subnet.start_manager()
        if with_serial:
            plug(equip(RealPorts(self.subnet)), "gpu07", 1, serial=SERIAL)
        self._config = {"fabric": {"phy": True, "phy_interval": "200ms"} if with_serial else {},
                        "rules": dict.fromkeys(STRUCTURAL_RULES, {"for": "1m"})}
        daemon = stack.enter_context(contextlib.closing(FabricDaemon(self.subnet, config=self._config))).start()
        if with_serial:
            daemon.wait_until(lambda scrape: scrape.select("fabric_cable_info", serial=SERIAL), "the serial")
        super().__init__(daemon, "rdmawatch-fabric", ["mgmt:19880"])

    def unlink(self, switch, port=None):
        self._change("Unlink", switch, port)

    def relink(self, switch, port=None):
        self._change("ReLink", switch, port)

    def _change(self, command, switch, port):
        def ports_up():
            return len(re.findall(r"^rdmawatch_fabric_port_up.* 1$", self.text(), re.M))

        ends = 2 * (1 if port else len(three_tiers()[switch].peers))
        wanted = ports_up() + (ends if command == "ReLink" else -ends)
        with self.daemon.process.paused(), self._manager.reconfiguring(), self._manager.process.paused():
            self.subnet.console(f'{command} "{switch}"' + (f"[{port}]" if port else ""))
        wait_until(lambda: ports_up() == wanted, "the fabric daemon to see the change")

    def wait_for_alert(self, rule):
        self.daemon.reload({**self._config, "rules": {rule: {"for": "0s"}}})
        self.daemon.wait_until(lambda scrape: scrape.alerts(rule), rule)

    def read_after(self, _moment):
        def sweeps(text):
            return float(re.search(r"^rdmawatch_fabric_sweeps_total (.*)", text, re.M)[1])

        before = sweeps(self.text())
        return wait_until(lambda: sweeps(body := self.text()) > before and body, "a sweep")


class Story:
    """Its series have the label `cluster`, so that all stories fit in one server."""

    def __init__(self, name):
        self.name, self.now = name, None
        self.nodes, self.fabric = {}, None
        self.lines = []
        self._stack = contextlib.ExitStack()
        self._host = self._stack.enter_context(contextlib.closing(Host()))
        self._real_times, self._story_times = [], []

    def close(self):
        self._stack.close()

    def __getitem__(self, name):
        return self.nodes[name]

    def start(self, *own, others=None, fabric=False, job=JOB, at=-6 * MINUTE, **hardware):
        """The job runs on the nodes `own`, which have a daemon each, and on `others`, which share one."""
        others = [name for name in JOB_NODES if name not in own] if others is None else others
        for names in filter(None, [*([name] for name in own), others]):
            self.add_node(*names, **hardware).run(job)
        if fabric:
            self.fabric = Fabric(self._stack, with_serial=fabric == "with serial")
        self.jump(at)
        return self

    def add_node(self, *names, kind=Node, **hardware):
        node = kind(self._host, names, **hardware)
        self._stack.callback(node.daemon.close)
        node.start()
        self.nodes |= dict.fromkeys(names, node)
        return node

    def each_node(self):
        return list(dict.fromkeys(self.nodes.values()))

    def set_link(self, name, up):
        """At both ends."""
        self[name].set_link(up)
        if self.fabric:
            (self.fabric.relink if up else self.fabric.unlink)(*switch_port(name))

    def give_up(self, *names):
        for node in {self[name] for name in names}:
            node.port().add(GIVEN_UP, 16)

    def end_job(self):
        for node in self.each_node():
            node.run(None)

    def finish(self):
        """The job ends at 02:13, and nothing happens after that."""
        self.until(0)
        self.end_job()
        self.until(5 * MINUTE + SCRAPE_INTERVAL)

    def jump(self, moment):
        """Nothing is scraped until then."""
        self.now = moment
        self._real_times.append(time.time())
        self._story_times.append(moment)

    def until(self, moment):
        """What has been done since the last step happened at its end, and holds until `moment`."""
        assert moment >= self.now
        if moment == self.now:
            return
        targets = [*self.each_node(), *filter(None, [self.fabric])]
        # A reading that was under way may have missed the change.
        for _ in range(2):
            changed = time.time()
            texts = {target: target.read_after(changed) for target in targets if target.answers}
        for index, target in enumerate(targets):
            samples = target.samples(texts[target]) if target.answers else []
            phase = (3 + 4 * index) % SCRAPE_INTERVAL
            for scraped in range(self.now + (phase - self.now) % SCRAPE_INTERVAL, moment, SCRAPE_INTERVAL):
                self._stamp(target, samples, scraped)
        self.jump(moment)

    def _stamp(self, target, samples, scraped):
        for instance in target.instances:
            own = labels_text(cluster=self.name, job=target.job, instance=instance)
            self.lines.append(f"up{{{own}}} {int(target.answers)} {END + scraped}\n" + "".join(
                f"{name}{{{own}{labels and ','}{labels}}} {value} {END + scraped}\n"
                for name, labels, value in self._on_story_clock(target, samples, scraped)))

    def _on_story_clock(self, target, samples, scraped):
        for name, labels, value in samples:
            if name == LAST_READING:
                value = END + scraped + target.clock_error - 0.5
            elif name.endswith("_timestamp_seconds"):
                # They are given in milliseconds.
                moment = self._story_times[max(bisect.bisect(self._real_times, float(value) + 0.001) - 1, 0)]
                value = END + moment + target.clock_error
                # The daemon shows a job's end for two minutes.
                if name == JOB_END and scraped > moment + 2 * MINUTE:
                    continue
            yield name, labels, value
