"""Two soft-RoCE devices in a guest, cabled back to back: rxe0 on ve0 and rxe1 on ve1."""

import contextlib
import re

from lab import references
from lab.wait import wait_until

NETDEVS = {"rxe0": "ve0", "rxe1": "ve1"}
ADDRESSES = {"rxe0": "192.0.2.1", "rxe1": "192.0.2.2"}
PERFTEST_PORT = 18515


class SoftRoce:
    def __init__(self, guest):
        self.guest = guest
        guest.modprobe("veth", "crc32_generic", "rdma_rxe", "rdma_ucm")
        guest.run("ip link add ve0 type veth peer name ve1")
        for device, netdev in NETDEVS.items():
            # Both ends share one network stack, which would otherwise drop packets from its own addresses.
            guest.write(f"/proc/sys/net/ipv4/conf/{netdev}/accept_local", 1)
            guest.write(f"/proc/sys/net/ipv4/conf/{netdev}/rp_filter", 0)
            guest.run(f"ip address add {ADDRESSES[device]}/24 dev {netdev}; ip link set {netdev} up;"
                      f"rdma link add {device} type rxe netdev {netdev}")
            # veth counts packets in `ethtool -S` only on its GRO path.
            guest.run(["ethtool", "-K", netdev, "tso", "off", "gro", "on"])
        self.set_link(up=True)

    def set_link(self, up):
        """Plug or pull the cable, and wait until the kernel shows it on both ports."""
        self.guest.run(["ip", "link", "set", "ve0", "up" if up else "down"])
        states = [f"/sys/class/infiniband/{device}/ports/1/state" for device in NETDEVS]
        wait_until(lambda: all((b"ACTIVE" in self.guest.read(state)) == up for state in states), "the port states")

    def restore(self):
        """Add the devices that a test has deleted, and renew those that can no longer connect."""
        # On Linux 6.12 a pulled cable leaves rxe's management queue pair in error for good; rping fails then too.
        for device in re.findall(r"link (\w+)/1 lqpn 1 type GSI state ERR", self.guest.run("rdma res show qp").text):
            self.guest.run(["rdma", "link", "delete", device])
        present = self.guest.run(["ls", "/sys/class/infiniband"]).text.split()
        for device in NETDEVS.keys() - present:
            self.guest.run(["rdma", "link", "add", device, "type", "rxe", "netdev", NETDEVS[device]])
        self.set_link(up=True)

    @contextlib.contextmanager
    def netem(self):
        """Gives a context manager that impairs what rxe0 sends, and which is safe under traffic.

        This one is not: a netdev refuses packets while its qdisc is replaced, and on Linux 6.12 a refused packet puts
        its queue pair in error, the management queue pair for good.
        """
        @contextlib.contextmanager
        def impaired(impairment):
            self.guest.run(f"tc qdisc change dev ve0 root netem {impairment}")
            try:
                yield
            finally:
                self.guest.run("tc qdisc change dev ve0 root netem delay 0ms loss 0%")

        self.guest.modprobe("sch_netem")
        self.guest.run("tc qdisc add dev ve0 root netem")
        try:
            yield impaired
        finally:
            self.guest.run("tc qdisc del dev ve0 root")

    def write_traffic(self, messages=200):
        """RDMA writes of 4 KiB from rxe0 to rxe1."""
        self.perftest("ib_write_bw", "-s", 4096, "-n", messages)

    def perftest(self, tool, *options):
        """Run it from rxe0 to rxe1, and return what the client prints."""
        with self.perftest_server(tool, *options) as (server, client_command):
            report = self.guest.run(client_command, timeout=120).text
            assert server.wait(timeout=60) == 0, server.output()
        return report

    @contextlib.contextmanager
    def perftest_server(self, tool, *options):
        """Gives the listening server on rxe1, and the command that calls it from rxe0."""
        options = ["-x", 1, "-p", PERFTEST_PORT, "-F", *options]
        server = self.guest.start([tool, "-d", "rxe1", *options])
        try:
            wait_until(self._perftest_listens, f"{tool} to listen", timeout=60, pause=0.2)
            yield server, [tool, "-d", "rxe0", *options, "127.0.0.1"]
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
