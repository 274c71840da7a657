"""The demo's cluster: real daemons on made-up sysfs trees and a simulated subnet, which break and mend together."""

import contextlib
import dataclasses
import random
import re
import shlex
from pathlib import Path
from typing import Any

import yaml

from lab import tools, topology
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
ON = r"""#!/usr/bin/env bash
# Usage: on NODE [COMMAND...]. As ssh does, it runs a command or a shell on a node of the demo.
home=$(dirname "$(realpath "$0")")/${1:-}
[[ ${1:-} && -d $home/.bin ]] || { echo "usage: on NODE [COMMAND...]; the nodes are @NODES@" >&2; exit 2; }
cd "$home" && export PATH=$home/.bin:$PATH
(($# > 1)) && exec "${@:2}"
PS1="$1\$ " exec bash --norc
"""
# What `rdmawatch` is on a node: the binary, with that node's config in the place of the one in /etc.
WRAPPER = r"""#!/usr/bin/env bash
words=("$@")
[[ $# == 0 || " $* " =~ \ (--config|--version|--demo|--replay|config\ check\ [^-]|config\ print\ [^-]) ]] ||
  if [[ $1 == config && ${2:-} != reload ]]; then words+=(@CONFIG@); else words+=(--config @CONFIG@); fi
[[ ${1:-} == fabric ]] || exec @BINARY@ "${words[@]}"
# The simulator's library greets on standard error.
set -o pipefail
{ @LAUNCHER@ @BINARY@ "${words[@]}" 2>&1 >&3 | sed -u '/^ibwarn: .* sim_connect: /d' >&2; } 3>&1
"""


def write_script(path: Path, text: str, **values: str) -> None:
    for name, value in values.items():
        text = text.replace(f"@{name}@", value)
    path.write_text(text)
    path.chmod(0o755)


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
        self.settings = {"sysfs_root": str(sysfs.root), "sources": {"job_folder": str(self._job_folder)}}
        self.daemon = Daemon(site.host, launcher=[tools.installed("unshare"), "--map-root-user", "--uts", "sh", "-ec",
                                                  'hostname "$0"; exec "$@"', name])

    def run(self, job: str | None) -> None:
        self.job = job
        for device in self.cables:
            (self._job_folder / "new").write_text(f"{job}\n" if job else "")
            (self._job_folder / "new").replace(self._job_folder / device)


class Cluster:
    """`folder` has the script `on`, and a home for each node. All of it lasts until `stack` is closed.

    With `lasting_alerts` no alert runs out by itself, and a flap never counts as an outage. So a slow machine
    shows what a fast one does.
    """

    def __init__(self, stack: contextlib.ExitStack, speed: int, lasting_alerts: bool = False) -> None:
        self.site = stack.enter_context(contextlib.closing(Site(speed))).start()
        self.folder = self.site.host.scratch()
        self._settings = self._useful_settings()
        if lasting_alerts:
            for rule in self._settings["rules"].values():
                for key in "window", "clear_after":
                    rule.pop(key, None)
            for name in "RdmaPortDown", "RdmaFabricLinkLost", "RdmaFabricLinkInit":
                self._settings["rules"][name]["for"] = "5s"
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
        self.fabric = FabricDaemon(self._subnet, "--phy")
        fabric_settings = self._settings.get("fabric", {}) | {"state_dir": str(self.fabric.state_dir)}
        self._make_home("mgmt", self.fabric, {"fabric": fabric_settings})
        self.site.scrape(self.fabric.start(), instance="mgmt")
        for node in self.nodes.values():
            self._make_home(node.name, node.daemon, node.settings)
            self._boot(node)
        write_script(self.folder / "on", ON, NODES=f"mgmt and gpu1 to gpu{HOSTS}")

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

    def _useful_settings(self) -> Any:
        """The site's sped-up config, less what a rule does not use: commands would warn of that."""
        settings, file = yaml.safe_load(self.site.daemon_config), self.site.host.scratch() / "config.yaml"
        file.write_text(self.site.daemon_config)
        for warning in self.site.host.cli("config", "check", file, "--json").json()["warnings"]:
            if unused := re.search(r"rules\.(\w+)\.(\w+): this rule does not use", warning):
                del settings["rules"][unused[1]][unused[2]]
        return settings

    def _make_home(self, name: str, daemon: Daemon, settings: dict[str, object]) -> None:
        home = self.folder / name
        (home / ".bin").mkdir(parents=True)
        daemon.socket, daemon.config_path = self.folder / f"{name}.sock", home / "rdmawatch.yaml"
        own = {"socket": str(daemon.socket), "fleet": {"prometheus": f"http://127.0.0.1:{self.site.prometheus.port}"}}
        daemon.configure(yaml.safe_dump(self._settings | own | settings, default_flow_style=None, sort_keys=False))
        # Files that a command writes belong in the home, not in the simulator's folder.
        launcher = [word for word in self._subnet.launcher() if not word.startswith("--chdir=")]
        write_script(home / ".bin/rdmawatch", WRAPPER, CONFIG=shlex.quote(str(daemon.config_path)),
                     BINARY=shlex.quote(str(self.site.host.rdmawatch)), LAUNCHER=shlex.join(launcher))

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
