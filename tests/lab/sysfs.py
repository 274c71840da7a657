"""Fake sysfs trees, laid out like mlx5's, that a test changes while the daemon reads them."""

import os
import shutil
import tempfile

from lab.machine import as_bytes

PMA_COUNTERS = """
    symbol_error link_error_recovery link_downed port_rcv_errors port_rcv_remote_physical_errors
    port_rcv_switch_relay_errors port_xmit_discards port_xmit_constraint_errors port_rcv_constraint_errors
    local_link_integrity_errors excessive_buffer_overrun_errors VL15_dropped port_xmit_wait
    port_xmit_data port_rcv_data port_xmit_packets port_rcv_packets
    unicast_xmit_packets unicast_rcv_packets multicast_xmit_packets multicast_rcv_packets
""".split()
DRIVER_COUNTERS = """
    rx_write_requests out_of_buffer out_of_sequence packet_seq_err local_ack_timeout_err
    np_ecn_marked_roce_packets np_cnp_sent rp_cnp_handled rp_cnp_ignored
""".split()


class Folder:
    def __init__(self, path, staging):
        self.path, self._staging = path, staging

    def write(self, name, value):
        """Replace a file in one step, as a reader of real sysfs never sees half a value. Bytes go as they are."""
        staged = self._staging / "file"
        staged.write_bytes(value if isinstance(value, bytes) else as_bytes(value) + b"\n")
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        staged.replace(self.path / name)

    def overwrite(self, name, value):
        """In place, as in real sysfs, where a file stays while its value changes. The value may not get shorter."""
        with open(self.path / name, "r+b", buffering=0) as file:
            file.write(as_bytes(value) + b"\n")

    def update(self, files):
        for name, value in files.items():
            self.write(name, value)

    def replace_folder(self, name, files):
        """Not in one step. Without files the folder is gone."""
        shutil.rmtree(self.path / name, ignore_errors=True)
        self.update({f"{name}/{file}": value for file, value in files.items()})

    def add(self, name, amount):
        self.write(name, int((self.path / name).read_text()) + amount)

    def hang(self, name):
        """Make reads of a file block, like a firmware command that never returns. Close the result to let go."""
        staged = self._staging / "fifo"
        os.mkfifo(staged)
        # With a writer that stays silent the block is in read(), where the kernel's is.
        writer = open(staged, "r+b", buffering=0)
        staged.replace(self.path / name)
        return writer


class Port(Folder):
    def set_up(self, up):
        self.write("state", "4: ACTIVE" if up else "1: DOWN")
        self.write("phys_state", "5: LinkUp" if up else "2: Polling")


class Device(Folder):
    def port(self, number=1):
        return Port(self.path / "ports" / str(number), self._staging)


class Sysfs:
    """`root` is what --sysfs-root takes. Devices appear, vanish and change names in one step."""

    def __init__(self, root):
        self.root = root
        self._class, self._staging = root / "class/infiniband", root / "staging"
        self._class.mkdir(parents=True)
        self._staging.mkdir()
        self._slots = self._guids = 0

    def device(self, name):
        return Device(self._class / name, self._staging)

    def add_function(self, driver="mlx5_core", under=None, name=None):
        """A PCI function at the next address, 0000:01:00.0 first; or with a name, an auxiliary device."""
        self._slots += 1
        address = f"0000:{self._slots:02x}:00.0"
        above = under.path if under else self.root / "devices/pci0000:00"
        function = Folder(above / (name or address), self._staging)
        function.write("uevent", f"DRIVER={driver}" + ("" if name else f"\nPCI_SLOT_NAME={address}"))
        driver_folder = self.root / "bus" / ("auxiliary" if name else "pci") / "drivers" / driver
        driver_folder.mkdir(parents=True, exist_ok=True)
        (function.path / "driver").symlink_to(driver_folder)
        return function

    def add_netdev(self, name, function, **files):
        netdev = Folder(function.path / "net" / name, self._staging)
        netdev.update({"operstate": "up", **files})
        (self.root / "class/net").mkdir(exist_ok=True)
        (self.root / "class/net" / name).symlink_to(netdev.path)
        return netdev

    def add_device(self, name, link_layer="InfiniBand", ports=1, up=True, counters=None, function=None):
        """Unless `up`, its ports have never been up, and so have no LID."""
        self._guids += 1
        guid = f"0002:c903:00a1:{self._guids:04x}"
        device = Device(self._staging / "device", self._staging)
        device.update({
            "node_type": "1: CA", "node_guid": guid, "sys_image_guid": guid, "node_desc": "node1 HCA-1",
            "fw_ver": "28.41.1000", "hca_type": "MT4129", "hw_rev": "0x0", "board_id": "MT_0000000838"})
        (device.path / "device").symlink_to((function or self.add_function()).path)
        lid, sm_lid = ("0x0", "0x0") if link_layer != "InfiniBand" else ("0x1a", "0x3") if up else ("0xffff", "0x0")
        for number in range(1, ports + 1):
            port = device.port(number)
            port.set_up(up)
            port.update({
                "link_layer": link_layer, "rate": "100 Gb/sec (4X EDR)", "cap_mask": "0xa751e848",
                "lid": lid, "sm_lid": sm_lid,
                "lid_mask_count": 0, "sm_sl": 0, "gids/0": f"fe80:0000:0000:0000:{guid}", "hw_counters/lifespan": 12})
            port.update({f"counters/{counter}": (counters or {}).get(counter, 0) for counter in PMA_COUNTERS})
            port.update({f"hw_counters/{counter}": 0 for counter in DRIVER_COUNTERS})
        device.path.rename(self._class / name)
        return self.device(name)

    def rename_device(self, name, new_name):
        (self._class / name).rename(self._class / new_name)
        return self.device(new_name)

    def remove_device(self, name):
        # Its folder stays, empty. Otherwise the next device could get the same inode number, as it never does in sysfs.
        removed = (self._class / name).rename(tempfile.mkdtemp(dir=self._staging))
        for entry in removed.iterdir():
            shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
