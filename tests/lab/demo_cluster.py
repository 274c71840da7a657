"""The demo's cluster: real daemons on made-up sysfs trees and a simulated subnet, which break and mend together."""

import contextlib
import dataclasses
import json
import random

import yaml

from lab import topology
from lab.cables import equip, plug
from lab.daemon import Daemon
from lab.fabric import FabricDaemon
from lab.ibsim import Subnet
from lab.paging import Site
from lab.real_ports import RealPorts, grouped
from lab.sysfs import Port, Sysfs

HOSTS, RAILS = 6, (0, 1)
# Words of four bytes that a port carries in a second while its node has a job: 120 Gb/s.
BUSY = 120 * 10**9 // 32
PACKET_WORDS = 1024
ERRORS_A_SECOND = 5


@dataclasses.dataclass
class Cable:
    """Between a node's adapter, by its name in the simulator, and a leaf."""

    adapter: str
    leaf: topology.End
    port: Port
    cut: bool = False
    dirty: bool = False
    up: bool = True
    drops: int = 0
    errors: int = 0
    words: int = 0


class Node:
    def __init__(self, site: Site, layout: topology.Topology, name: str) -> None:
        sysfs, self._job_folder = Sysfs(site.host.scratch()), site.host.scratch()
        self.name, self.running = name, False
        self.job: str | None = None
        self.cables = {}
        for rail in RAILS:
            adapter = layout[f"{name}-{rail}"]
            card = sysfs.add_device(f"mlx5_{rail}")
            card.update({"node_guid": grouped(adapter.guid), "sys_image_guid": grouped(adapter.guid),
                         "node_desc": adapter.description})
            card.port().update({"rate": "200 Gb/sec (4X HDR)", "lid": hex(adapter.lid),
                                "sm_lid": hex(layout["mgmt"].lid), "hw_counters/req_transport_retries_exceeded": 0,
                                "gids/0": f"fe80:0000:0000:0000:{grouped(adapter.guid + 1)}"})
            self.cables[f"mlx5_{rail}"] = Cable(adapter.name, adapter.peers[1], card.port())
        config = yaml.safe_load(site.daemon_config) | {"sources": {"job_folder": str(self._job_folder)}}
        self.daemon = Daemon(site.host, "--sysfs-root", sysfs.root, config=json.dumps(config))

    def run(self, job: str | None) -> None:
        self.job = job
        for device in self.cables:
            (self._job_folder / "new").write_text(f"{job}\n" if job else "")
            (self._job_folder / "new").replace(self._job_folder / device)


class Cluster:
    """`folder` has the binary and the daemons' sockets. All of it lasts until `stack` is closed."""

    def __init__(self, stack: contextlib.ExitStack, speed: int) -> None:
        self.site = stack.enter_context(contextlib.closing(Site(speed))).start()
        self.folder = self.site.host.scratch()
        (self.folder / "rdmawatch").symlink_to(self.site.host.rdmawatch)
        self._layout = layout = topology.rails(HOSTS)
        for part in layout.nodes.values():
            part.rates = dict.fromkeys(part.rates, "4xHDR")
        self.nodes = {f"gpu{number}": Node(self.site, layout, f"gpu{number}") for number in range(1, HOSTS + 1)}
        self.cables = [cable for node in self.nodes.values() for cable in node.cables.values()]
        # The subnet manager and the fabric daemon hang on leaf0.
        self.switches = ["leaf1", "spine1", "spine2"]
        self._dead_switches: set[str] = set()
        self._dead_uplinks: set[topology.End] = set()

        self._subnet = stack.enter_context(contextlib.closing(Subnet(layout)))
        self._subnet.start_manager()
        self._registers = equip(RealPorts(self._subnet))
        self._registers.phy.spread(seed=1)
        self._serials = 0
        for cable in self.cables:
            self._plug_new(cable)
        fabric = FabricDaemon(self._subnet, "--phy", config=self.site.daemon_config)
        fabric.socket = self.folder / "fabric.sock"
        self.site.scrape(fabric.start(), instance="mgmt")
        for node in self.nodes.values():
            node.daemon.socket = self.folder / f"{node.name}.sock"
            self._boot(node)

    def pass_time(self, seconds: float) -> None:
        """Jobs send, and dirty cables damage symbols."""
        for node in self.nodes.values():
            for cable in (cable for cable in node.cables.values() if cable.up):
                if node.job:
                    self._carry(cable, int(BUSY * seconds * random.uniform(0.95, 1.05)))
                if cable.dirty:
                    # The counter has 16 bits, and sticks at its maximum.
                    cable.errors = min(cable.errors + round(ERRORS_A_SECOND * seconds), 0xffff)
                    cable.port.write("counters/symbol_error", cable.errors)
                    self._subnet.set_counters(cable.adapter, 1, SymbolErrorCounter=cable.errors)

    def set_cut(self, cable: Cable, cut: bool) -> None:
        cable.cut = cut
        self._settle()

    def kill_switch(self, name: str) -> None:
        self._dead_switches.add(name)
        self._settle()

    def crash(self, node: Node) -> None:
        if node.running:
            node.daemon.process.kill()
        node.running = False
        self._settle()

    def broken_jobs(self) -> set[str]:
        return {node.job for node in self.nodes.values()
                if node.job and not all(cable.up for cable in node.cables.values())}

    def end_job(self, job: str, timed_out: bool = False) -> None:
        """If it `timed_out`, its nodes first give up their connections on each rail that has lost one of them."""
        members = [node for node in self.nodes.values() if node.job == job]
        lost = {device for node in members for device, cable in node.cables.items() if timed_out and not cable.up}
        for node in members:
            for device in lost:
                if node.cables[device].up:
                    node.cables[device].port.add("hw_counters/req_transport_retries_exceeded", 1)
            node.run(None)

    def pull_dirty_cables(self) -> None:
        for cable in self.cables:
            cable.cut |= cable.dirty
        self._settle()
        self._wait_until_seen()

    def repair(self) -> None:
        """Plugs a new cable in wherever one is pulled, and switches on what is off."""
        for cable in self.cables:
            if cable.cut:
                cable.cut = cable.dirty = False
                self._plug_new(cable)
        self._dead_switches.clear()
        for node in self.nodes.values():
            if not node.running:
                self._boot(node)
        self._settle()
        self._wait_until_seen()

    def _wait_until_seen(self) -> None:
        for node in (node for node in self.nodes.values() if node.running):
            for device, cable in node.cables.items():
                node.daemon.wait_for_value("port_up", int(cable.up), device=device)

    def _boot(self, node: Node) -> None:
        self.site.scrape(node.daemon.start(), instance=node.name, peer_group="gpu")
        node.running = True

    def _plug_new(self, cable: Cable) -> None:
        self._serials += 1
        plug(self._registers, cable.adapter, 1, serial=f"DEMO{self._serials:04}")

    def _carry(self, cable: Cable, words: int) -> None:
        cable.words += words
        packets = cable.words // PACKET_WORDS
        for way in "xmit", "rcv":
            cable.port.update({f"counters/port_{way}_data": cable.words, f"counters/port_{way}_packets": packets})
        self._subnet.set_counters(cable.adapter, 1, "PortCountersExtended", PortXmitData=cable.words)
        self._subnet.set_counters(*cable.leaf, "PortCountersExtended", PortXmitData=cable.words)

    def _settle(self) -> None:
        """A link is up if its cable is whole and both ends have power."""
        for node in self.nodes.values():
            for cable in node.cables.values():
                self._set_link(cable, node.running and not cable.cut and cable.leaf.node not in self._dead_switches)
        dead = {leaf for spine in ("spine1", "spine2") for leaf in self._layout[spine].peers.values()
                if {spine, leaf.node} & self._dead_switches}
        self._subnet.console(*(f'{"Unlink" if end in dead else "ReLink"} "{end.node}"[{end.port}]'
                               for end in dead ^ self._dead_uplinks))
        self._dead_uplinks = dead

    def _set_link(self, cable: Cable, up: bool) -> None:
        if cable.up == up:
            return
        cable.up = up
        cable.port.set_up(up)
        self._subnet.console(f'{"ReLink" if up else "Unlink"} "{cable.adapter}"[1]')
        if not up:
            cable.drops = min(cable.drops + 1, 0xff)
            cable.port.write("counters/link_downed", cable.drops)
            for node, port in (cable.adapter, 1), cable.leaf:
                self._subnet.set_counters(node, port, LinkDownedCounter=cable.drops)
