"""A fake sysfs tree with a server's PCI hierarchy: root ports, switches, GPUs, and cards of several kinds."""

import ipaddress
import itertools
import struct

from lab.sysfs import Folder

GEN5 = (32, 16)
RATES = {25: "25 Gb/sec (1X EDR)", 100: "100 Gb/sec (4X EDR)", 200: "200 Gb/sec (4X HDR)",
         400: "400 Gb/sec (4X NDR)", 800: "800 Gb/sec (4X XDR)"}
STORAGE = {"board_id": "MT_0000000225", "hca_type": "MT4123"}
TRAFFIC = {"counters/port_xmit_packets": 9_000_000, "counters/port_xmit_data": 7_000_000_000,
           "counters/port_rcv_packets": 8_000_000, "counters/port_rcv_data": 6_000_000_000}
NO_GID = ":".join(["0000"] * 8)


class Function(Folder):
    @property
    def address(self):
        return self.path.name

    def set_link(self, link, end="current"):
        """`link` is GT/s and lanes."""
        self.update({f"{end}_link_speed": f"{link[0]:.1f} GT/s PCIe", f"{end}_link_width": link[1]})

    def set_aer(self, correctable=0, nonfatal=0, fatal=0):
        self.update({"aer_dev_correctable": f"BadTLP {correctable}\nTOTAL_ERR_COR {correctable}",
                     "aer_dev_nonfatal": f"CmpltTO {nonfatal}\nTOTAL_ERR_NONFATAL {nonfatal}",
                     "aer_dev_fatal": f"DLP {fatal}\nTOTAL_ERR_FATAL {fatal}"})

    def set_acs(self, control):
        """A config space in which ACS is the second extended capability, after AER."""
        space = bytearray(4096)
        struct.pack_into("<I", space, 0x100, 0x148 << 20 | 0x1_0001)
        struct.pack_into("<IHH", space, 0x148, 0x1_000d, 0x5f, control)
        self.write("config", bytes(space))


class PciTree:
    def __init__(self, sysfs):
        self.sysfs = sysfs
        self._buses = itertools.count(0x10)
        (sysfs.root / "bus/pci/devices").mkdir(parents=True)

    def _add(self, above, driver, files, link=GEN5, most=GEN5, address=None):
        address = address or f"0000:{next(self._buses):02x}:00.0"
        function = Function((above or self.sysfs.root / "devices/pci0000:00") / address, self.sysfs.root / "staging")
        function.update(files)
        function.set_link(link)
        function.set_link(most, "max")
        (self.sysfs.root / "bus/pci/devices" / address).symlink_to(function.path)
        if driver:
            self.bind(function, driver)
        return function

    def bind(self, function, driver="mlx5_core"):
        folder = self.sysfs.root / "bus/pci/drivers" / driver
        folder.mkdir(parents=True, exist_ok=True)
        (function.path / "driver").symlink_to(folder)

    def bridge(self, under=None, **links):
        """A root port; or under one, a switch's upstream port; or under that, a downstream port."""
        return self._add(under and under.path, "pcieport", {"class": "0x060400", "vendor": "0x1000"}, **links)

    def switch(self, under=None, **links):
        """Its upstream port."""
        return self.bridge(under or self.bridge(**links), **links)

    def gpu(self, under, vendor="0x10de", pci_class="0x030200"):
        return self._add(under.path, None, {"class": pci_class, "vendor": vendor})

    def function(self, under=None, driver="mlx5_core", pci_class="0x020700", model="0x1021", **place):
        """A network card's, by default on a root port of its own."""
        return self._add((under or self.bridge(link=place.get("link", GEN5))).path, driver,
                         {"class": pci_class, "vendor": "0x15b3", "device": model}, **place)

    def functions(self, count, **options):
        """Those of one card."""
        first = self.function(**options)
        slot = Function(first.path.parent, None)
        return [first] + [self.function(slot, address=f"{first.address[:-1]}{number}", **options)
                          for number in range(1, count)]

    def virtual_function(self, parent):
        function = self.function(Function(parent.path.parent, None), model="0x101e")
        (function.path / "physfn").symlink_to(parent.path)
        return function

    def infiniband(self, name, function=None, gbps=400, ports=1, **files):
        device = self.sysfs.add_device(name, ports=ports, function=function or self.function())
        device.update(files)
        for number in range(1, ports + 1):
            device.port(number).write("rate", RATES[gbps])
        return device

    def rails(self, count, **options):
        return [self.infiniband(f"mlx5_{number}", **options) for number in range(count)]

    def roce(self, name, function=None, gbps=400, used=True, mtu=9000, gid_index=3, **files):
        """Unless `used`, it has carried only TCP, which its RDMA counters do not count."""
        function = function or self.function(pci_class="0x020000")
        device = self.sysfs.add_device(name, "Ethernet", function=function)
        device.update(files)
        device.port().update({"rate": RATES[gbps], **(TRAFFIC if used else {})})
        self.sysfs.add_netdev(f"net_{name}", function, dev_port=0, mtu=mtu)
        set_gids(device, gid_index)
        return device

    def planes(self, name, card):
        """The management sub-device of an XDR card."""
        return self.infiniband(name, function_of(card), gbps=200, ports=4, **identity_of(card))

    def second_half(self, name, card, function=None, **options):
        """The other PCI function of a Socket Direct card."""
        return self.infiniband(name, function, sys_image_guid=identity_of(card)["sys_image_guid"], **options)


def function_of(device):
    return Function((device.path / "device").resolve(), device._staging)


def identity_of(device):
    return {file: (device.path / file).read_text().strip() for file in ("node_guid", "sys_image_guid")}


def set_gids(device, index):
    """Link-local GIDs first, and an IPv4 address whose RoCE v2 GID is at `index`."""
    own = identity_of(device)["node_guid"]
    mapped = "0000:0000:0000:0000:0000:ffff:" + ipaddress.IPv6Address(f"::10.{int(own[-2:], 16)}.0.1").exploded[-9:]
    local = f"fe80:0000:0000:0000:{own}"
    port, table = device.port(), {0: local, 1: local, index - 1: mapped, index: mapped}
    for slot in range(8):
        if slot in table:
            port.update({f"gid_attrs/types/{slot}": "RoCE v2" if slot % 2 else "IB/RoCE v1",
                         f"gid_attrs/ndevs/{slot}": f"net_{device.path.name}"})
        port.write(f"gids/{slot}", table.get(slot, NO_GID))
