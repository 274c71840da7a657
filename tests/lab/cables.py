"""Subnets of NVIDIA's chips, and what `fabric cables` says of them."""

from typing import Any

from lab.fabric import ends
from lab.ibsim import Subnet
from lab.real_ports import RealPorts

# The models of a switch and of an adapter.
CHIPS = {"16nm": (0xd2f0, 0x101b), "7nm": (0xd2f2, 0x1021), "unlisted": (0xcb20, 0x1013)}
# What selects requests in the record of `RealPorts`.
REGISTER = {"kind": "vendor", "attribute": 0x51}
BIT_ERRORS = {**REGISTER, "modifier": 0x5008, "page": 0x16}
MODULE = {**REGISTER, "modifier": 0x5031, "page": 3}
# 16 bytes, the most that a module holds.
HOSTILE_TEXT = '=<b>",\\\x1b[2J\n\t;#\''


def equip(ports: RealPorts, chips: str = "16nm", mode: str = "HDR") -> RealPorts:
    with ports.together():
        ports.mode(None, None, mode)
        for name, node in ports.nodes.items():
            ports.identity(name, device_id=CHIPS[chips][0 if node.is_switch else 1])
    return ports


def plug(ports: RealPorts, node: str, port: int, **module: Any) -> None:
    """The same module at both ends of a cable."""
    with ports.together():
        for end in (node, port), ports.nodes[node].peers[port]:
            ports.phy.module(*end, **module)


class Cables:
    """One `fabric cables --json`. A port is written `NAME/PORT`."""

    def __init__(self, subnet: Subnet, *args: object, on: str | None = None) -> None:
        result = subnet.fabric("cables", "--json", *args, on=on, check=False)
        assert result.stdout, result.stderr
        self.status, self.report = result.status, result.json()
        self.all = self.report["cables"]
        self.switches = {switch["name"]: switch for switch in self.report["switches"]}
        self.unchecked = " ".join(gap["reason"] for gap in self.report["unchecked"])

    def at(self, port: str) -> Any:
        (cable,) = (cable for cable in self.all if port in ends(cable))
        return cable

    def end(self, port: str) -> Any:
        cable = self.at(port)
        return next(end for end in (cable["a"], cable["b"]) if f"{end['name']}/{end['port']}" == port)

    def unread(self) -> set[str]:
        """The nodes with a port whose bit errors are not shown."""
        return {cable[side]["name"] for cable in self.all for side in "ab" if cable[side]["bit_errors"] is None}
