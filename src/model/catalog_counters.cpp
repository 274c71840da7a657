// Every meaning that rdmawatch exports. The drivers' names for them are in catalog_spellings.cpp.
#include "rdmawatch/model/catalog.hpp"

namespace rdmawatch {
namespace meanings {

using enum CounterKind;

constexpr double microseconds = 1e6;

constexpr Counter line_error(std::string_view name, std::string_view help) {
  return {.name = name, .kind = Error, .help = help, .moved_by_link_drop = true};
}

// clang-format off
constexpr auto counters = std::to_array<Counter>({
  // The port, as InfiniBand's performance agent (PMA) sees it
  {"port_receive_bytes", Traffic, "RDMA bytes received."},
  {"port_transmit_bytes", Traffic, "RDMA bytes sent."},
  {"port_receive_packets", Traffic, "RDMA packets received."},
  {"port_transmit_packets", Traffic, "RDMA packets sent."},
  {"port_receive_unicast_packets", Traffic, "Unicast RDMA packets received."},
  {"port_transmit_unicast_packets", Traffic, "Unicast RDMA packets sent."},
  {"port_receive_multicast_packets", Traffic, "Multicast RDMA packets received."},
  {"port_transmit_multicast_packets", Traffic, "Multicast RDMA packets sent."},
  line_error("port_symbol_errors", "Errors on the lanes that error correction could not repair: a dirty, loose or failing cable."),
  line_error("port_link_error_recoveries", "Times the link retrained and stayed up: a marginal signal."),
  {"port_link_downed", Error, "Times the link went down."},
  line_error("port_receive_errors", "Packets received with a CRC, format or overrun error."),
  {"port_receive_remote_physical_errors", Error, "Packets that an earlier hop had already marked as corrupt."},
  {"port_receive_switch_relay_errors", Error, "Packets that could not be forwarded: a stale route or a departed node."},
  line_error("port_transmit_discards", "Outbound packets dropped: port down, packet over the MTU, or queued too long."),
  line_error("port_receive_discards", "Inbound RDMA packets dropped by the adapter."),
  line_error("port_transmit_errors", "Packets that could not be sent because of an error."),
  {"port_transmit_constraint_errors", Error, "Packets not sent because of a partition or raw-packet filter."},
  {"port_receive_constraint_errors", Error, "Packets refused because of a partition or raw-packet filter."},
  line_error("port_local_link_integrity_errors", "Times physical errors passed the port's limit: a badly degraded link."),
  line_error("port_excessive_buffer_overrun_errors", "Times the peer kept overrunning the receive buffer: lost flow-control credits."),
  {"port_vl15_dropped", Error, "Subnet management packets dropped for lack of buffers."},
  {"port_transmit_wait_ticks", Congestion, "Ticks in which data waited but could not be sent. The length of a tick depends on the device."},

  // Congestion control
  {"ecn_marked_packets", Congestion, "RoCE packets received with an ECN congestion mark."},
  {"cnp_sent", Congestion, "Congestion notification packets sent in answer to ECN marks."},
  {"cnp_handled", Congestion, "Congestion notification packets received that slowed a sender."},
  {"cnp_ignored", Congestion, "Congestion notification packets received and ignored: congestion control is off."},
  {"port_receive_ce_packets", Congestion, "Packets with an ECN mark, from mlx5's optional per-port counter."},
  {"port_receive_cnp_packets", Congestion, "Congestion notification packets received, from mlx5's optional per-port counter."},
  {"port_transmit_cnp_packets", Congestion, "Congestion notification packets sent, from mlx5's optional per-port counter."},
  {"fecn_received", Congestion, "Packets received with a forward congestion mark."},
  {"becn_received", Congestion, "Backward congestion notifications received."},

  // Reliable transport
  {"out_of_sequence", Error, "Packets received out of order: lost or reordered on the way here."},
  {"duplicate_requests", Error, "Requests received twice: the peer sent them again."},
  {"sequence_naks_received", Error, "Times a peer reported that packets from this port were missing."},
  {"implied_naks", Error, "Times a later response showed that an earlier one was lost."},
  {"ack_timeouts", Error, "Times no acknowledgement came in time, so that packets were sent again."},
  {"retransmit_events", Error, "Times the sender went back to send again, for any reason."},
  {"retransmitted_packets", Error, "Packets sent again."},
  {"retransmitted_bytes", Error, "Bytes sent again."},
  {"unresponsive_peer_events", Error, "Times a peer stopped answering."},
  {"impaired_connection_events", Error, "Times a connection was slowed because it kept losing packets."},
  {"adaptive_retransmits", Error, "Early retransmissions by adaptive retransmission."},
  {"adaptive_retransmit_timeouts", Error, "Times adaptive retransmission reached its timeout."},
  {"rnr_naks_received", Congestion, "Times a peer had no receive buffer posted. The packet is retried."},
  {"rnr_naks_sent", Congestion, "Times this port told a peer that no receive buffer was posted."},
  {"out_of_buffer", Congestion, "Packets dropped because the application had posted no receive buffer."},
  {"transport_retries_exceeded", Error, "Connections given up after the last retry: the peer is gone or unreachable."},
  {"rnr_retries_exceeded", Error, "Connections given up because the peer never posted a receive buffer."},
  {"icrc_errors", Error, "RoCE packets whose end-to-end CRC was wrong: corrupted on an earlier hop."},
  {"requester_completion_errors", Error, "Work requests sent that completed with an error."},
  {"responder_completion_errors", Error, "Work requests received that completed with an error."},
  {"requester_flushed_completions", Activity, "Work requests sent that were flushed when their queue pair closed or failed."},
  {"responder_flushed_completions", Activity, "Receive requests flushed when their queue pair closed or failed."},
  {"requester_remote_access_errors", Error, "Requests that the peer refused for a wrong key, address or permission."},
  {"responder_remote_access_errors", Error, "Requests that this port refused for a wrong key, address or permission."},
  {"requester_invalid_request_errors", Error, "Requests that the peer refused as invalid."},
  {"responder_local_length_errors", Error, "Messages received that did not fit the buffer posted."},
  {"write_requests_received", Activity, "RDMA write requests received."},
  {"read_requests_received", Activity, "RDMA read requests received."},
  {"atomic_requests_received", Activity, "Atomic requests received."},

  // Ethernet flow control
  {"pfc_pause_frames_received", Congestion, "PFC pause frames received: the network stops this host.", "priority"},
  {"pfc_pause_frames_sent", Congestion, "PFC pause frames sent: this host cannot keep up.", "priority"},
  {"pfc_pause_received_seconds", Congestion, "Time for which the network paused this host.", "priority", microseconds},
  {"pfc_pause_sent_seconds", Congestion, "Time for which this host paused the network.", "priority", microseconds},
  {"pfc_pause_transitions_received", Congestion, "Times sending resumed after a pause from the network.", "priority"},
  {"pfc_any_priority_frames_received", Congestion, "PFC pause frames received, whatever their priorities."},
  {"pfc_any_priority_frames_sent", Congestion, "PFC pause frames sent, whatever their priorities."},
  {"link_pause_frames_received", Congestion, "Link-level pause frames received."},
  {"link_pause_frames_sent", Congestion, "Link-level pause frames sent."},
  {"link_pause_received_seconds", Congestion, "Time for which link-level pause stopped this host.", "", microseconds},
  {"link_pause_sent_seconds", Congestion, "Time for which this host stopped the network with link-level pause.", "", microseconds},
  {"pause_storm_warnings", Congestion, "Times the NIC paused the network for longer than its warning limit."},
  {"pause_storm_errors", Error, "Times the NIC paused the network for so long that it cut pausing off."},
  {"continuous_pause_events", Congestion, "Times a Broadcom NIC reported continuous pausing."},
  {"continuous_roce_pause_events", Congestion, "Times a Broadcom NIC reported continuous pausing of RoCE traffic."},

  // Ethernet, per priority
  {"priority_receive_bytes", Traffic, "Bytes received on a priority.", "priority"},
  {"priority_transmit_bytes", Traffic, "Bytes sent on a priority.", "priority"},
  {"priority_receive_packets", Traffic, "Packets received on a priority.", "priority"},
  {"priority_transmit_packets", Traffic, "Packets sent on a priority.", "priority"},
  {"priority_receive_discards", Error, "Packets dropped on a priority for lack of port buffer.", "priority"},
  {"priority_buffer_discards", Error, "Packets dropped on a priority for lack of per-host buffer.", "priority"},
  {"priority_congestion_discards", Error, "Packets dropped on a priority because of per-host congestion.", "priority"},
  {"queue_receive_discards", Error, "Packets dropped from a class-of-service queue, which priorities may share.", "queue"},

  // The physical Ethernet port
  {"phy_receive_bytes", Traffic, "Bytes received on the wire, RDMA or not."},
  {"phy_transmit_bytes", Traffic, "Bytes sent on the wire, RDMA or not."},
  {"phy_receive_packets", Traffic, "Packets received on the wire, RDMA or not."},
  {"phy_transmit_packets", Traffic, "Packets sent on the wire, RDMA or not."},
  {"phy_receive_discards", Error, "Packets dropped by the physical port for lack of buffer."},
  line_error("phy_transmit_discards", "Packets that the physical port dropped instead of sending."),
  line_error("phy_crc_errors", "Frames received with a wrong frame check sequence."),
  line_error("phy_symbol_errors", "Symbol errors that forward error correction did not repair."),
  line_error("phy_symbol_error_packets", "Frames dropped because they held a symbol error."),
  {"phy_link_down_events", Error, "Times the Ethernet link went down."},
  {"phy_link_changes", Error, "Times the Ethernet link went down or came up."},
  {"netdev_carrier_losses", Error, "Times the kernel saw the netdev lose its carrier, also by an administrator's hand."},
  line_error("phy_local_faults", "Faults that this port saw in the signal it receives."),
  line_error("phy_remote_faults", "Faults that the other end reported in the signal it receives."),
  {"fec_corrected_blocks", Activity, "Blocks repaired by forward error correction. Some are normal."},
  line_error("fec_uncorrectable_blocks", "Blocks with more errors than forward error correction can repair."),
  {.name = "fec_corrected_errors", .kind = Activity, .help = "Bit errors repaired by forward error correction. Some are normal.", .moved_by_link_drop = true},
  {"fec_codewords", Activity, "Codewords by their number of symbol errors, which forward error correction repaired. Kernels after 6.12 count them.", "errors"},
  {"module_bus_stuck_events", Error, "Times the bus to the module stuck: a short circuit in the module or its cage."},
  {"module_high_temperature_events", Error, "Times the module was switched off for being too hot."},
  {"module_short_circuit_events", Error, "Times the module or its cable was found bad or shorted."},
  {"fec_lane_errors", Activity, "Bit errors on a lane before forward error correction.", "lane"},

  // The NIC's view of its PCIe link
  {"pcie_read_stall_events", Congestion, "Seconds in which PCIe reads by the NIC were stalled for over 30% of the time."},
  {"pcie_write_stall_events", Congestion, "Seconds in which PCIe writes by the NIC were stalled for over 30% of the time."},
  {"pcie_read_stalled_ratio", Gauge, "Share of the last second in which PCIe reads by the NIC were stalled.", "", 100},
  {"pcie_write_stalled_ratio", Gauge, "Share of the last second in which PCIe writes by the NIC were stalled.", "", 100},
  {"pcie_buffer_overflows", Error, "Packets dropped because the PCIe link could not take them."},
  {"pcie_receive_signal_errors", Error, "Physical errors that the NIC saw on its PCIe link."},
  {"pcie_transmit_signal_errors", Error, "Physical errors that the other end of the PCIe link reported."},
  {"pcie_correctable_errors", Error, "PCIe errors that the link repaired, from AER."},
  {"pcie_nonfatal_errors", Error, "Uncorrectable PCIe errors that lost a transaction, from AER."},
  {"pcie_fatal_errors", Error, "Uncorrectable PCIe errors that took the link down, from AER."},
  {"pcie_bridge_correctable_errors", Error, "PCIe errors that a bridge on the way to the CPU repaired, from AER.", "bridge"},
  {"pcie_bridge_nonfatal_errors", Error, "Uncorrectable PCIe errors that lost a transaction at a bridge on the way to the CPU, from AER.", "bridge"},
  {"pcie_bridge_fatal_errors", Error, "Uncorrectable PCIe errors that took down a link on the way to the CPU, from AER.", "bridge"},
  {"firmware_command_errors", Error, "Commands that the device's firmware refused."},
  {"firmware_command_timeouts", Error, "Commands that the device's firmware did not answer."},

  {"driver_stat", Untyped, "A driver counter that the catalog lacks, under the driver's name.", "name"},
  {"ethtool_stat", Untyped, "An ethtool statistic asked for in ethtool.extra, under the driver's name.", "name"},
});
// clang-format on

}  // namespace meanings

std::span<const Counter> all_counters() {
  return meanings::counters;
}

}  // namespace rdmawatch
