"""Make-believe cards in a guest's real kernel, through the module in tests/driver."""

import collections
import contextlib
import itertools
import struct
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lab.driver_build import build_driver
from lab.wait import wait_until

CONTROL = "/proc/rdmatest"
STATES = {"DOWN": 1, "INIT": 2, "ARMED": 3, "ACTIVE": 4}
PHYSICAL_STATES = {"Polling": 2, "Disabled": 3, "LinkUp": 5}
WIDTHS = {0: 0, 1: 1, 2: 16, 4: 2, 8: 4, 12: 8}
SPEEDS = {"SDR": 1, "DDR": 2, "QDR": 4, "FDR10": 8, "FDR": 16, "EDR": 32, "HDR": 64, "NDR": 128}
EVENTS = {"device_fatal": 8, "port_active": 9, "port_err": 10, "lid_change": 11}
FEC_MODES = {"off": 4, "rs": 8, "baser": 16, "llrs": 32}
NOT_SET = 2**64 - 1
UNKNOWN_SPEED = 2**32 - 1
PKEYS = 128

# File name to (first bit, bits), in the attributes PortCounters and PortCountersExtended.
PORT_COUNTERS = {
    "symbol_error": (32, 16), "link_error_recovery": (48, 8), "link_downed": (56, 8), "port_rcv_errors": (64, 16),
    "port_rcv_remote_physical_errors": (80, 16), "port_rcv_switch_relay_errors": (96, 16),
    "port_xmit_discards": (112, 16), "port_xmit_constraint_errors": (128, 8), "port_rcv_constraint_errors": (136, 8),
    "local_link_integrity_errors": (152, 4), "excessive_buffer_overrun_errors": (156, 4), "VL15_dropped": (176, 16),
    "port_xmit_data": (192, 32), "port_rcv_data": (224, 32), "port_xmit_packets": (256, 32),
    "port_rcv_packets": (288, 32), "port_xmit_wait": (320, 32)}
EXTENDED_COUNTERS = {name: (64 * place, 64) for place, name in enumerate([
    "port_xmit_data", "port_rcv_data", "port_xmit_packets", "port_rcv_packets", "unicast_xmit_packets",
    "unicast_rcv_packets", "multicast_xmit_packets", "multicast_rcv_packets"], 1)}
PMA_BYTES = 192


def pma_attribute(layout, values):
    """A value that does not fit sticks at the maximum, as it does in hardware."""
    fields = (min(values.get(name, 0), 2**bits - 1) << (PMA_BYTES * 8 - first - bits)
              for name, (first, bits) in layout.items())
    return sum(fields).to_bytes(PMA_BYTES, "big")


def bitmap(priorities):
    return sum(1 << priority for priority in priorities)


def counter_list(counters, optional=(), growth=()):
    """From a dict, or from pairs where names repeat."""
    pairs = counters.items() if isinstance(counters, dict) else counters
    growth = dict(growth)
    return b"".join(struct.pack("64s3Q", name.encode(), value, name in optional, growth.get(name, 0))
                    for name, value in pairs)


class Place(NamedTuple):
    """The RDMA port of a netdev in switchdev mode, and its phys_port_name."""

    port: int
    name: str


class Part:
    """What has settings: a card, or one of its ports or netdevs."""

    def __init__(self, guest, card_name, index):
        self.guest, self._card_name, self._index = guest, card_name, index

    def _command(self, verb, word="", data=b""):
        self.guest.write(CONTROL, f"{verb} {self._card_name} {self._index} {word}\n".encode() + data)

    def _set(self, key, data):
        self._command("set", key, data)


class Port(Part):
    def set_state(self, state="ACTIVE", physical="LinkUp", lanes=4, speed="EDR", lid=0, sm_lid=0, lmc=0):
        """With 0 lanes the rate cannot be read, as when no module is plugged in."""
        self._set("port", struct.pack(
            "7I", STATES[state], PHYSICAL_STATES[physical], WIDTHS[lanes], SPEEDS[speed], lid, sm_lid, lmc))

    def take_rate_from_netdev(self) -> None:
        """As irdma does, through a helper of the kernel's that may log an unknown speed."""
        self._set("netdev_rate", b"\1")

    def hold_gid(self, index: int) -> None:
        """The place stays taken when its address goes, as under a running job."""
        self._command("hold", index)

    def set_pkeys(self, pkeys):
        """On InfiniBand. The rest of the table is empty."""
        self._set("pkeys", struct.pack(f"{PKEYS}H", *pkeys, *[0] * (PKEYS - len(pkeys))))

    def set_pma(self, values, extended=True):
        self._set("pma/1", struct.pack(">2xH", 1 << 9 if extended else 0).ljust(PMA_BYTES, b"\0"))
        self._set("pma/18", pma_attribute(PORT_COUNTERS, values))
        self._set("pma/29", pma_attribute(EXTENDED_COUNTERS, values))

    def set_pma_growth(self, growth):
        self._set("growth/18", pma_attribute(PORT_COUNTERS, growth))
        self._set("growth/29", pma_attribute(EXTENDED_COUNTERS, growth))

    def refuse_narrow_pma(self):
        """The error counters give EINVAL, while the 64-bit traffic counters go on."""
        self._set("pma/18", b"")

    def set_hw_counters(self, values, optional=(), growth=()):
        """Values go by position: names are fixed when the card is added. Optional counters must come last."""
        self._set("hw_counters", counter_list(values, optional, growth))

    def raise_event(self, event):
        self._command("event", EVENTS[event])


class Netdev(Part):
    @property
    def name(self):
        return f"{self._card_name}n{self._index}"

    def set_carrier(self, on):
        self._command("carrier", int(on))

    def set_speed(self, megabits):
        self._set("speed", struct.pack("I", megabits))

    def set_statistics(self, statistics, growth=()):
        self._set("swap_every", b"")
        self._set("statistics", counter_list(statistics, growth=growth))

    def alternate_statistics(self, first, second, every):
        """Change to the other set before every so many requests for a count, names or values."""
        self.set_statistics(first)
        self._set("other_statistics", counter_list(second))
        self._set("swap_every", struct.pack("I", every))

    def set_fec(self, mode, corrected_blocks=NOT_SET, uncorrectable_blocks=NOT_SET, corrected_bits=NOT_SET):
        self._set("fec_statistics", struct.pack("3Q", corrected_blocks, uncorrectable_blocks, corrected_bits))
        self._set("fec", struct.pack("I", FEC_MODES[mode]))

    def set_down_reason(self, state, substate=0):
        """Numbers from enum ethtool_link_ext_state, reported while there is no carrier."""
        self._set("down_reason", struct.pack("2I", state, substate))

    def set_eeprom(self, pages, address=0x50, bank=0):
        """Page number to 256 bytes. The lower half of page 0 shows on every page."""
        for page, content in pages.items():
            self._set(f"eeprom/{address}/{bank}/{page}", bytes(content[128:]))
        if 0 in pages:
            self._set(f"eeprom/{address}/lower", bytes(pages[0][:128]))

    def set_pfc(self, priorities, sent=(0,) * 8, received=(0,) * 8, delay=0, peer=False):
        self._set("peer_pfc" if peer else "pfc", struct.pack(
            "3BH16Q", 8, bitmap(priorities), 0, delay, *sent, *received))

    def set_ets(self, classes, bandwidths, algorithms=(2,) * 8, willing=False, peer=False):
        """Eight of each: the class of each priority, and the percentage and algorithm of each class."""
        self._set("peer_ets" if peer else "ets", struct.pack(
            "3B8B8x8B8B24x", willing, 8, 0, *bandwidths, *algorithms, *classes))

    def set_buffers(self, buffer_of_priority, sizes):
        self._set("buffer", struct.pack("8B9I", *buffer_of_priority, *sizes, sum(sizes)))

    def set_link_pause(self, receive, transmit):
        self._set("pause", struct.pack("2I", receive, transmit))

    def set_ecn(self, notification, reaction):
        """The priorities of each role, on a card that was added with `ecn`."""
        self._set("ecn", bytes([bitmap(notification), bitmap(reaction)]))

    def set_dcbx(self, mode):
        self._set("dcbx", bytes([mode]))

    def add_app(self, table, key, priority):
        """`table` is a word of dcb-app(8), such as dscp-prio."""
        self.guest.run(["dcb", "app", "add", "dev", self.name, table, f"{key}:{priority}"])

    def ethtool(self, *options):
        return self.guest.run(["ethtool", *options, self.name])


class Card(Part):
    """Keeps the name it was made with, whatever its RDMA device is renamed to."""

    def __init__(self, guest, name, address, guid):
        super().__init__(guest, name, 0)
        self.name, self.address, self.guid = name, address, guid

    def port(self, number=1):
        return Port(self.guest, self.name, number)

    def netdev(self, number=1):
        return Netdev(self.guest, self.name, number)

    def set_device_counters(self, values):
        self._set("hw_counters", counter_list(values))

    def pulse(self, length, every, in_rounds=False):
        """From now on the card is busy for the last `length` seconds of each `every`, by the kernel's clock.

        In each busy microsecond its counters grow by the `growth` that they were given. With `in_rounds` they are
        latched whenever a reader turns from other counters to the PMA's.
        """
        self._set("pulse", struct.pack("3I", round(every * 1e6), round(length * 1e6), in_rounds))

    def set_link(self, up, number=1):
        """Plug or pull a RoCE port's cable."""
        self.port(number).set_state(*(() if up else ("DOWN", "Disabled")))
        self.netdev(number).set_carrier(up)

    def report_error(self, reporter: str) -> None:
        """To fw, fw_fatal or tx of a card with `devlink`. The last two recover, unless `recover` has a fault."""
        self._command("report", reporter)

    @contextlib.contextmanager
    def unregistered(self) -> Iterator[None]:
        """The RDMA device goes and comes back, while the function and its netdevs stay."""
        self._command("register", 0)
        try:
            yield
        finally:
            self._command("register", 1)

    def set_fault(self, *operations, error=0, delay=0):
        """Make calls wait `delay` seconds, then fail with an errno. With neither, those that wait go on at once."""
        assert set(operations) <= self._column(2).keys(), f"no such operation in {operations}"
        for operation in operations:
            self._set(operation, struct.pack("2I", error, int(delay * 1000)))

    @contextlib.contextmanager
    def hung(self, *operations):
        self.set_fault(*operations, delay=600)
        try:
            yield
        finally:
            self.set_fault(*operations)

    def calls(self):
        """How often each operation was called. The difference of two results holds only those that were."""
        return +self._column(2)

    def waiting(self):
        """How many calls of each operation are being delayed now."""
        return +self._column(3)

    def settled_calls(self):
        """The calls so far, once the kernel has ended those that it makes itself for a new card."""
        def attempt():
            before = self.calls()
            # The kernel announces link changes at most once a second.
            time.sleep(1.2)
            return self.calls() == before and before

        return wait_until(attempt, f"the calls into {self.name} to end")

    def _column(self, column):
        rows = (line.split() for line in self.guest.read(CONTROL).decode().splitlines())
        counts = collections.Counter({row[1]: int(row[column]) for row in rows if row[0] == self.name})
        assert counts, f"no card {self.name}"
        return counts


class Driver:
    def __init__(self, guest):
        self.guest = guest
        self._module = guest.copy_in(build_driver(guest.kernel))
        self._slots = itertools.count(1)
        self._cards = []
        guest.modprobe("ib_core")
        # Each address that a netdev gives itself makes the kernel query the port, which would spoil the counts.
        guest.write("/proc/sys/net/ipv6/conf/default/disable_ipv6", 1)
        self.load()

    def load(self):
        self.guest.run(["insmod", self._module])

    def unload(self):
        self.guest.run(["rmmod", "rdmatest"])
        self._cards.clear()

    def add(self, name, link_layer="Ethernet", ports=1, netdevs=None, driver="mlx5_core", physical_function=None,
            pma=(), extended_pma=True, hw_counters=(("out_of_sequence", 0),), optional=(), device_counters=(),
            statistics=(("rx_crc_errors_phy", 0),), roce_v1=False, ecn=False, devlink=False,
            switchdev: Sequence[Place] = (), sub_device_of: Card | None = None):
        """A card with its links up, by default with a netdev for each RoCE port. `pma=None` leaves out counters/.

        With `switchdev` it has those netdevs, each with dev_port 0, and no GIDs. A sub-device needs Linux 6.11.
        """
        slot, ethernet = next(self._slots), link_layer == "Ethernet"
        netdevs = len(switchdev) or (ports * ethernet if netdevs is None else netdevs)
        card = Card(self.guest, name, f"{slot // 256:04x}:{slot % 256:02x}:00.0", 0x0002c90300000000 + (slot << 8))
        if sub_device_of:
            card.address, card.guid, physical_function = sub_device_of.address, sub_device_of.guid, sub_device_of
        card._command("create")
        self._cards.append(card)
        card._set("shape", struct.pack(">Q", card.guid) + struct.pack(
            "7I32s32s32s", ports, netdevs, ethernet, roce_v1, bool(switchdev), devlink, bool(sub_device_of),
            card.address.encode(), driver.encode(), physical_function.name.encode() if physical_function else b""))
        for number, place in enumerate(switchdev, 1):
            card.netdev(number)._set("place", struct.pack("2I16s", place.port, 0, place.name.encode()))
        card.set_device_counters(device_counters)
        for port in map(card.port, range(1, ports + 1)):
            port.set_state(**({} if ethernet else {"lid": 0x1a, "sm_lid": 3}))
            port.set_hw_counters(hw_counters, optional)
            if pma is not None:
                port.set_pma(dict(pma), extended_pma)
        for netdev in map(card.netdev, range(1, netdevs + 1)):
            netdev.set_speed(100_000)
            netdev.set_statistics(statistics)
            if ecn:
                netdev.set_ecn(range(8), range(8))
        card._command("plug")
        return card

    def remove(self, card):
        card._command("destroy")
        self._cards.remove(card)

    def remove_all(self):
        for card in self._cards[::-1]:
            self.remove(card)
