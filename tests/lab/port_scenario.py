"""The files that tell the library in tests/ports/ how a subnet is cabled and how its ports behave."""

import contextlib
import json
import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# A node's name in the topology, its description or its GUID.
NodeName = str | int
Settings = dict[str, Any]
DAY = 86400


@dataclass
class Node:
    name: str
    description: str
    guid: int
    is_switch: bool
    ports: int
    vendor: int
    device: int
    peers: dict[int, tuple[str, int]] = field(default_factory=dict)

    def port_guid(self, port: int = 1) -> int:
        """As ibsim gives them out, whatever the topology says."""
        return self.guid if self.is_switch else self.guid + port


def read_nodes(topology: str) -> dict[str, Node]:
    nodes: dict[str, Node] = {}
    numbers: dict[str, int] = {}
    for line in topology.splitlines():
        if found := re.match(r"(vendid|devid)=(\w+)|(?:switch|ca|rt)guid=(\w+)", line):
            numbers[found[1] or "guid"] = int(found[2] or found[3], 16)
        elif found := re.match(r'(Switch|Ca|Hca|Rt)\s+(\d+) "([^"]*)"(?:\s*# "([^"]*)")?', line):
            node = nodes[found[3]] = Node(found[3], found[4] or found[3], numbers["guid"], found[1] == "Switch",
                                          int(found[2]), numbers.get("vendid", 0), numbers.get("devid", 0))
        elif found := re.match(r'\[(\d+)\][^"]*"([^"]*)"\[(\d+)\]', line):
            node.peers[int(found[1])] = found[2], int(found[3])
    return nodes


class Scenario:
    def __init__(self, folder: Path, topology: str) -> None:
        self.path = folder / "scenario.json"
        self.journal = folder / "journal"
        self.journal.touch()
        self.nodes = read_nodes(topology)
        self._index: dict[NodeName, Node] = {
            key: node for node in self.nodes.values() for key in (node.description, node.guid)}
        cabling = folder / "cabling"
        cabling.write_text("".join(map(self._describe, self.nodes.values())))
        now = time.monotonic()
        self.document: Settings = {
            "cabling": str(cabling), "journal": str(self.journal), "rules": [], "devices": [], "paths": [], "nodes": {},
            "all_nodes": {"cleared_at": now - 10 * DAY, "booted_at": now - 30 * DAY}}
        self._depth = self._stamp = 0

    def node(self, name: NodeName) -> Node:
        return self.nodes.get(str(name)) or self._index[name]

    def settings(self, node: NodeName | None, port: int | None = None) -> Settings:
        """A port's outrank its node's, which outrank those of all nodes. Change them within `changing`."""
        found: Settings = self.document["all_nodes"]
        if node is not None:
            found = self.document["nodes"].setdefault(str(self.node(node).guid), {})
            if port is not None:
                found = found.setdefault("ports", {}).setdefault(str(port), {})
        return found

    def value(self, node: Node, port: int, key: str) -> Any:
        own = self.document["nodes"].get(str(node.guid), {})
        return (self.document["all_nodes"] | own | own.get("ports", {}).get(str(port), {})).get(key)

    def set(self, node: NodeName | None, port: int | None = None, **values: object) -> None:
        """None leaves a value as it is."""
        with self.changing():
            self.settings(node, port).update({key: value for key, value in values.items() if value is not None})

    def unset(self, node: NodeName | None, port: int | None, *keys: str) -> None:
        with self.changing():
            for key in keys:
                self.settings(node, port).pop(key, None)

    @contextlib.contextmanager
    def changing(self) -> Iterator[None]:
        """When the outermost of these ends, every process sees the changes from its next request on."""
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
        if self._depth == 0:
            draft = self.path.with_suffix(".draft")
            draft.write_text(json.dumps(self.document))
            # The library goes by the time of the file, and the file system's clock is too coarse.
            self._stamp += 1
            os.utime(draft, (self._stamp, self._stamp))
            draft.replace(self.path)

    def _describe(self, node: Node) -> str:
        cables = (f"{port} {self.nodes[far].guid} {far_port}" for port, (far, far_port) in node.peers.items())
        return (f"{node.guid} {node.is_switch:d} {node.ports} {node.vendor} {node.device} {len(node.peers)} "
                f"{' '.join(cables)}\n")
