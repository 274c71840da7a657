"""Two soft-RoCE devices in a guest, cabled back to back: rxe0 on ve0 and rxe1 on ve1."""

import re

from lab import references
from lab.wait import wait_until

NETDEVS = {"rxe0": "ve0", "rxe1": "ve1"}
PERFTEST_PORT = 18515


class SoftRoce:
    def __init__(self, guest):
        self.guest = guest
        guest.modprobe("veth", "crc32_generic", "rdma_rxe", "rdma_ucm")
        guest.run("ip link add ve0 type veth peer name ve1")
        for number, (device, netdev) in enumerate(NETDEVS.items(), 1):
            # Both ends share one network stack, which would otherwise drop packets from its own addresses.
            guest.write(f"/proc/sys/net/ipv4/conf/{netdev}/accept_local", 1)
            guest.write(f"/proc/sys/net/ipv4/conf/{netdev}/rp_filter", 0)
            guest.run(f"ip address add 192.0.2.{number}/24 dev {netdev}; ip link set {netdev} up;"
                      f"rdma link add {device} type rxe netdev {netdev}")
            # veth counts packets in `ethtool -S` only on its GRO path.
            guest.run(["ethtool", "-K", netdev, "tso", "off", "gro", "on"])
        self.set_link(up=True)

    def set_link(self, up):
        """Plug or pull the cable, and wait until the kernel shows it on both ports."""
        self.guest.run(["ip", "link", "set", "ve0", "up" if up else "down"])
        states = [f"/sys/class/infiniband/{device}/ports/1/state" for device in NETDEVS]
        wait_until(lambda: all((b"ACTIVE" in self.guest.read(state)) == up for state in states), "the port states")

    def write_traffic(self, messages=200):
        """RDMA writes of 4 KiB from rxe0 to rxe1."""
        options = ["-x", 1, "-s", 4096, "-n", messages, "-p", PERFTEST_PORT, "-F"]
        server = self.guest.start(["ib_write_bw", "-d", "rxe1", *options])
        try:
            wait_until(self._perftest_listens, "ib_write_bw to listen", timeout=60, pause=0.2)
            self.guest.run(["ib_write_bw", "-d", "rxe0", *options, "127.0.0.1"], timeout=120)
            assert server.wait(timeout=60) == 0, server.output()
        finally:
            server.kill()

    def _perftest_listens(self):
        return re.search(rf":{PERFTEST_PORT:04X} 0+:0000 0A", self.guest.read("/proc/net/tcp").decode())

    def rdma_statistic(self, device):
        return references.rdma_statistic(self.guest, f"{device}/1")

    def ethtool_statistics(self, netdev):
        return references.ethtool_statistics(self.guest, netdev)


def at_rest(read_reference, read_daemon):
    """Both readings, from a span in which the reference stood still: late ACKs and neighbour discovery move it."""
    def attempt():
        before, exported = read_reference(), read_daemon()
        return (before, exported) if read_reference() == before else None

    return wait_until(attempt, "the counters to rest", timeout=90)
