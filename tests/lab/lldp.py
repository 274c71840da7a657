"""LLDP frames with DCBX TLVs, and a switch that sends them to the test driver's netdevs over veths."""

import struct

from lab.driver import bitmap
from lab.kernel import GUEST_FILES
from lab.lossless import CLASSES, batch, eight
from lab.wait import wait_until

NEAREST_BRIDGE = bytes.fromhex("0180c200000e")
SWITCH_MAC = bytes.fromhex("02000000aa01")
IEEE, CEE = bytes.fromhex("0080c2"), bytes.fromhex("001b21")
UDP_PORT = 3


def tlv(kind, value):
    return struct.pack(">H", kind << 9 | len(value)) + value


def ethernet(payload):
    return NEAREST_BRIDGE + SWITCH_MAC + b"\x88\xcc" + payload


def identity(name="leaf7", port="Ethernet12", ttl=120):
    return (tlv(1, b"\x04" + SWITCH_MAC) + tlv(2, b"\x05" + port.encode()) + tlv(3, struct.pack(">H", ttl))
            + tlv(5, name.encode()))


def frame(*tlvs, **who):
    return ethernet(identity(**who) + b"".join(tlvs) + tlv(0, b"")).ljust(60, b"\0")


def nibbles(values):
    return bytes.fromhex("".join(f"{value:x}" for value in values))


def ieee_pfc(priorities, willing=False):
    return tlv(127, IEEE + bytes([11, willing << 7 | 8, bitmap(priorities)]))


def ieee_ets(shares, recommendation=False):
    return tlv(127, IEEE + bytes([9 + recommendation, 0]) + nibbles(CLASSES) + bytes(eight(*shares) + [2] * 8))


def ieee_app(selector, protocol, priority):
    return tlv(127, IEEE + struct.pack(">BxBH", 12, priority << 5 | selector, protocol))


def cee(priorities, shares):
    enabled = bytes([0, 0, 0x80, 0])
    return tlv(127, CEE + b"\x02" + tlv(1, struct.pack(">2x2I", 1, 0))
               + tlv(2, enabled + nibbles(CLASSES) + bytes(eight(*shares) + [8]))
               + tlv(3, enabled + bytes([bitmap(priorities), 8])))


class Switch:
    def __init__(self, guest):
        self.guest, self._ports = guest, {}
        guest.modprobe("veth", "sch_ingress", "cls_matchall", "act_mirred")
        self._fifo = guest.scratch() / "frames"
        self._sender = guest.start(["python3", "-IS", guest.copy_in(GUEST_FILES / "send_frames.py"), self._fifo])
        wait_until(lambda: "ready" in self._sender.output(), "the sender of frames")

    def connect(self, *cards):
        """A card's netdev has no wire, so what arrives at the far end of a veth is handed to it."""
        ip, tc = [], []
        for card in cards:
            port = self._ports[card.name] = f"swp{len(self._ports)}"
            ip += [f"link add {port} up type veth peer name {port}far", f"link set {port}far up"]
            tc += [f"qdisc add dev {port}far ingress",
                   f"filter add dev {port}far ingress matchall action mirred ingress redirect dev {card.netdev().name}"]
        batch(self.guest, "ip", ip)
        batch(self.guest, "tc", tc)

    def send(self, card, *frames):
        self.send_from(self._ports[card.name], *frames)

    def send_from(self, netdev, *frames):
        assert self._sender.poll() is None, self._sender.output()
        self.guest.write(self._fifo, "".join(f"{netdev} {frame.hex()}\n" for frame in frames))

    def disconnect(self):
        batch(self.guest, "ip", [f"link del {port}" for port in self._ports.values()])
        self._ports.clear()

    def close(self):
        self._sender.kill()


def listening(guest, card):
    """Whether something has joined LLDP's address, without which a real card would filter the frames out."""
    rows = map(str.split, guest.read("/proc/net/dev_mcast").decode().splitlines())
    return any((row[1], row[4]) == (card.netdev().name, NEAREST_BRIDGE.hex()) for row in rows)
