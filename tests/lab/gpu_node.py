"""The sysfs tree of a busy GPU node: eight InfiniBand ports to each Ethernet one, with all of mlx5's counters."""

from lab.sysfs import DRIVER_COUNTERS, Port, Sysfs

MLX5_COUNTERS = DRIVER_COUNTERS + """
    duplicate_request implied_nak_seq_err req_cqe_error req_cqe_flush_error req_remote_access_errors
    req_remote_invalid_request resp_cqe_error resp_cqe_flush_error resp_local_length_error resp_remote_access_errors
    rnr_nak_retry_err roce_adp_retrans roce_adp_retrans_to rx_atomic_requests rx_icrc_encapsulated rx_read_requests
""".split()
TRAFFIC = ("counters/port_xmit_data", "counters/port_rcv_data", "counters/port_xmit_packets",
           "counters/port_rcv_packets", "counters/unicast_xmit_packets", "counters/unicast_rcv_packets",
           "hw_counters/rx_write_requests")


class GpuNode:
    def __init__(self, sysfs: Sysfs, ports: int = 9) -> None:
        self.root, self.packets = sysfs.root, 10**11
        self.ports: list[Port] = []
        for number in range(ports):
            port = sysfs.add_device(f"mlx5_{number}", "Ethernet" if number % 9 == 8 else "InfiniBand").port()
            port.update({f"hw_counters/{name}": 0 for name in MLX5_COUNTERS if name not in DRIVER_COUNTERS})
            self.ports.append(port)
        self.carry_traffic()

    def carry_traffic(self) -> None:
        """Afterwards the last port has sent `packets`."""
        self.packets += 100_003
        for place, port in enumerate(reversed(self.ports)):
            for file in TRAFFIC:
                port.overwrite(file, (self.packets + 7919 * place) * (1024 if "data" in file else 1))
