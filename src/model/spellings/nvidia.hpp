#pragma once

#include "row.hpp"

// NVIDIA (Mellanox) ConnectX and BlueField.
namespace rdmawatch::spellings {

// clang-format off
inline constexpr auto mlx5 = std::to_array<Spelling>({
  {"np_ecn_marked_roce_packets", "ecn_marked_packets"},
  {"np_cnp_sent", "cnp_sent"},
  {"rp_cnp_handled", "cnp_handled"},
  {"rp_cnp_ignored", "cnp_ignored"},
  {"rx_icrc_encapsulated", "icrc_errors"},
  {"out_of_sequence", "out_of_sequence", wraps32},
  {"duplicate_request", "duplicate_requests", wraps32},
  {"packet_seq_err", "sequence_naks_received", wraps32},
  {"implied_nak_seq_err", "implied_naks", wraps32},
  {"local_ack_timeout_err", "ack_timeouts", wraps32},
  {"roce_adp_retrans", "adaptive_retransmits", wraps32},
  {"roce_adp_retrans_to", "adaptive_retransmit_timeouts", wraps32},
  {"rnr_nak_retry_err", "rnr_naks_received", wraps32},
  {"out_of_buffer", "out_of_buffer", wraps32},
  {"req_transport_retries_exceeded", "transport_retries_exceeded", wraps32},
  {"req_rnr_retries_exceeded", "rnr_retries_exceeded", wraps32},
  {"req_cqe_error", "requester_completion_errors", wraps32},
  {"resp_cqe_error", "responder_completion_errors", wraps32},
  {"req_cqe_flush_error", "requester_flushed_completions", wraps32},
  {"resp_cqe_flush_error", "responder_flushed_completions", wraps32},
  {"req_remote_access_errors", "requester_remote_access_errors", wraps32},
  {"resp_remote_access_errors", "responder_remote_access_errors", wraps32},
  {"req_remote_invalid_request", "requester_invalid_request_errors", wraps32},
  {"resp_local_length_error", "responder_local_length_errors", wraps32},
  {"rx_write_requests", "write_requests_received", wraps32},
  {"rx_read_requests", "read_requests_received", wraps32},
  {"rx_atomic_requests", "atomic_requests_received", wraps32},
  // Optional: present over netlink once an administrator has enabled them.
  {"cc_rx_ce_pkts", "port_receive_ce_packets"},
  {"cc_rx_cnp_pkts", "port_receive_cnp_packets"},
  {"cc_tx_cnp_pkts", "port_transmit_cnp_packets"},
  {"rdma_rx_bytes", "port_receive_bytes"},
  {"rdma_tx_bytes", "port_transmit_bytes"},
  {"rdma_rx_packets", "port_receive_packets"},
  {"rdma_tx_packets", "port_transmit_packets"},
});

inline constexpr auto mlx5_ethtool = std::to_array<Spelling>({
  {"rx_prio#_pause", "pfc_pause_frames_received"},
  {"tx_prio#_pause", "pfc_pause_frames_sent"},
  {"rx_prio#_pause_duration", "pfc_pause_received_seconds"},
  {"tx_prio#_pause_duration", "pfc_pause_sent_seconds"},
  {"rx_prio#_pause_transition", "pfc_pause_transitions_received"},
  {"rx_global_pause", "link_pause_frames_received"},
  {"tx_global_pause", "link_pause_frames_sent"},
  {"rx_global_pause_duration", "link_pause_received_seconds"},
  {"tx_global_pause_duration", "link_pause_sent_seconds"},
  {"tx_pause_storm_warning_events", "pause_storm_warnings"},
  {"tx_pause_storm_error_events", "pause_storm_errors"},
  {"rx_prio#_bytes", "priority_receive_bytes"},
  {"tx_prio#_bytes", "priority_transmit_bytes"},
  {"rx_prio#_packets", "priority_receive_packets"},
  {"tx_prio#_packets", "priority_transmit_packets"},
  {"rx_prio#_discards", "priority_receive_discards"},
  {"rx_prio#_buf_discard", "priority_buffer_discards"},
  {"rx_prio#_cong_discard", "priority_congestion_discards"},
  {"rx_bytes_phy", "phy_receive_bytes"},
  {"tx_bytes_phy", "phy_transmit_bytes"},
  {"rx_packets_phy", "phy_receive_packets"},
  {"tx_packets_phy", "phy_transmit_packets"},
  {"rx_discards_phy", "phy_receive_discards"},
  {"tx_discards_phy", "phy_transmit_discards"},
  {"rx_crc_errors_phy", "phy_crc_errors"},
  {"rx_pcs_symbol_err_phy", "phy_symbol_errors"},
  {"rx_symbol_err_phy", "phy_symbol_error_packets"},
  {"link_down_events_phy", "phy_link_down_events", wraps32},
  {"rx_corrected_bits_phy", "fec_corrected_errors"},
  {"rx_err_lane_#_phy", "fec_lane_errors"},
  {"module_bus_stuck", "module_bus_stuck_events"},
  {"module_high_temp", "module_high_temperature_events"},
  {"module_bad_shorted", "module_short_circuit_events"},
  {"outbound_pci_stalled_rd", "pcie_read_stalled_ratio"},
  {"outbound_pci_stalled_wr", "pcie_write_stalled_ratio"},
  {"outbound_pci_stalled_rd_events", "pcie_read_stall_events", wraps32},
  {"outbound_pci_stalled_wr_events", "pcie_write_stall_events", wraps32},
  {"outbound_pci_buffer_overflow", "pcie_buffer_overflows"},
  {"rx_pci_signal_integrity", "pcie_receive_signal_errors", wraps32},
  {"tx_pci_signal_integrity", "pcie_transmit_signal_errors", wraps32},
});

inline constexpr auto mlx4 = std::to_array<Spelling>({
  {"rq_num_oos", "out_of_sequence", wraps32},
  {"rq_num_dup", "duplicate_requests", wraps32},
  {"sq_num_oos", "sequence_naks_received", wraps32},
  {"sq_num_to", "ack_timeouts", wraps32},
  {"sq_num_rnr", "rnr_naks_received", wraps32},
  {"rq_num_rnr", "rnr_naks_sent", wraps32},
  {"sq_num_tree", "transport_retries_exceeded", wraps32},
  {"sq_num_rree", "rnr_retries_exceeded", wraps32},
  {"sq_num_wrfe", "requester_flushed_completions", wraps32},
  {"rq_num_wrfe", "responder_flushed_completions", wraps32},
  {"sq_num_rae", "requester_remote_access_errors", wraps32},
  {"rq_num_rae", "responder_remote_access_errors", wraps32},
  {"sq_num_rire", "requester_invalid_request_errors", wraps32},
  {"rq_num_lle", "responder_local_length_errors", wraps32},
});

// The pause durations are left out: their unit is not documented.
inline constexpr auto mlx4_ethtool = std::to_array<Spelling>({
  {"rx_pause_prio_#", "pfc_pause_frames_received"},
  {"tx_pause_prio_#", "pfc_pause_frames_sent"},
  {"rx_pause_transition_prio_#", "pfc_pause_transitions_received"},
  {"rx_pause", "link_pause_frames_received"},
  {"tx_pause", "link_pause_frames_sent"},
  {"rx_prio_#_bytes", "priority_receive_bytes"},
  {"tx_prio_#_bytes", "priority_transmit_bytes"},
  {"rx_prio_#_packets", "priority_receive_packets"},
  {"tx_prio_#_packets", "priority_transmit_packets"},
  {"rx_crc_errors", "phy_crc_errors"},
  own("rx_fifo_errors", "phy_receive_discards"),
});
// clang-format on

}  // namespace rdmawatch::spellings
