"""Topologies for the simulated subnet, written as `ibnetdiscover` prints them and `ibsim` reads them."""

from dataclasses import dataclass, field
from typing import NamedTuple

# By type: the first GUID, the key of the GUID's line, and the word that starts the node.
FORMS = {"switch": (0x2c90300a00000, "switchguid", "Switch"), "adapter": (0x2c90300b00000, "caguid", "Ca"),
         "router": (0x2c90300c00000, "rtguid", "Rt")}


class End(NamedTuple):
    node: str
    port: int


@dataclass
class Node:
    """`name` is what the simulator's console calls it. An adapter's port GUID is the node's plus the port number."""

    name: str
    type: str
    guid: int
    lid: int
    ports: int
    description: str
    model: int
    peers: dict[int, End] = field(default_factory=dict)
    rates: dict[int, str] = field(default_factory=dict)


class Topology:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}

    def __getitem__(self, name: str) -> Node:
        return self.nodes[name]

    def add(self, name: str, type: str, lid: int, ports: int = 1) -> None:
        self.nodes[name] = Node(name, type, FORMS[type][0] + 16 * lid, lid, ports, name,
                                model=0xc738 if type == "switch" else 0x1003)

    def connect(self, a: End, b: End, rate: str = "4xQDR") -> None:
        for near, far in (a, b), (b, a):
            self[near.node].peers[near.port] = far
            self[near.node].rates[near.port] = rate

    def add_host(self, name: str, lid: int, switch: End, rate: str = "4xQDR") -> None:
        self.add(name, "adapter", lid)
        self.connect(End(name, 1), switch, rate)

    def set_rate(self, node: str, port: int, rate: str) -> None:
        """At both ends of the cable."""
        self.connect(End(node, port), self[node].peers[port], rate)

    def text(self) -> str:
        return "\n".join(map(self._describe, self.nodes.values()))

    def _describe(self, node: Node) -> str:
        _, key, word = FORMS[node.type]
        switch = node.type == "switch"
        lines = ["vendid=0x2c9", f"devid={node.model:#x}", f"sysimgguid={node.guid:#x}",
                 f"{key}={node.guid:#x}", f'{word}\t{node.ports} "{node.name}"\t# "{node.description}"']
        if switch:
            lines[-1] += f" enhanced port 0 lid {node.lid} lmc 0"
        for port, far in sorted(node.peers.items()):
            own = "" if switch else f"lid {node.lid + port - 1} lmc 0 "
            lines.append(f'[{port}]\t"{far.node}"[{far.port}]\t# {own}"{far.node}" lid {self[far.node].lid} '
                         f"{node.rates[port]}")
        return "\n".join(lines) + "\n"


def small() -> Topology:
    """S1 and S2 (LIDs 1, 2), joined on ports 3 and 4. H1, H2 are on S1 and H3, H4 on S2, ports 1, 2 (LIDs 11-14)."""
    topology = Topology()
    for number in 1, 2:
        topology.add(f"S{number}", "switch", number, ports=8)
    for port in 3, 4:
        topology.connect(End("S1", port), End("S2", port))
    for index in range(4):
        topology.add_host(f"H{index + 1}", 11 + index, End(f"S{index // 2 + 1}", index % 2 + 1))
    return topology


def ring(size: int = 5) -> Topology:
    """Switch Sn (LID n) has host Hn (LID 10 + n) on port 1, the next switch on port 2 and the previous on port 3."""
    topology = Topology()
    for number in range(1, size + 1):
        topology.add(f"S{number}", "switch", number, ports=8)
        topology.add_host(f"H{number}", 10 + number, End(f"S{number}", 1))
    for number in range(1, size + 1):
        topology.connect(End(f"S{number}", 2), End(f"S{number % size + 1}", 3))
    return topology


def rails(hosts: int = 4, spines: int = 2) -> Topology:
    """Host gpuN has the adapter `gpuN mlx5_R` (the node gpuN-R) on port N of leafR, for the rails 0 and 1.

    A leaf's next ports lead to the spines. The first adapter, mgmt, is on leaf0's last port.
    """
    topology = Topology()
    for spine in range(1, spines + 1):
        topology.add(f"spine{spine}", "switch", spine, ports=4)
    for rail in 0, 1:
        topology.add(f"leaf{rail}", "switch", 10 + rail, ports=hosts + spines + 1)
        for spine in range(1, spines + 1):
            topology.connect(End(f"leaf{rail}", hosts + spine), End(f"spine{spine}", rail + 1))
    topology.add_host("mgmt", 20, End("leaf0", hosts + spines + 1))
    for host in range(1, hosts + 1):
        for rail in 0, 1:
            topology.add_host(f"gpu{host}-{rail}", 20 + 2 * host + rail, End(f"leaf{rail}", host))
            topology[f"gpu{host}-{rail}"].description = f"gpu{host} mlx5_{rail}"
    return topology


def fat_tree(leaves: int = 8, spines: int = 4, hosts_per_leaf: int = 8, rate: str = "4xHDR") -> Topology:
    """Every leaf has its hosts (H1, H2, ...) on its first ports and then a cable to every spine."""
    topology = Topology()
    for spine in range(1, spines + 1):
        topology.add(f"spine{spine}", "switch", spine, ports=leaves)
    for leaf in range(1, leaves + 1):
        topology.add(f"leaf{leaf}", "switch", spines + leaf, ports=hosts_per_leaf + spines)
        for port in range(1, hosts_per_leaf + 1):
            number = (leaf - 1) * hosts_per_leaf + port
            topology.add_host(f"H{number}", spines + leaves + number, End(f"leaf{leaf}", port), rate)
        for spine in range(1, spines + 1):
            topology.connect(End(f"leaf{leaf}", hosts_per_leaf + spine), End(f"spine{spine}", leaf), rate)
    return topology
