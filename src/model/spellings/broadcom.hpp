#pragma once

#include "row.hpp"

// Broadcom NetXtreme-E and Thor.
namespace rdmawatch::spellings {

// clang-format off
// Later kernels use mlx5's names for many of these, but count in 64 bits.
inline constexpr auto bnxt = std::to_array<Spelling>({
  {"rx_bytes", "port_receive_bytes", may_wrap48},
  {"tx_bytes", "port_transmit_bytes", may_wrap48},
  {"rx_pkts", "port_receive_packets", may_wrap48},
  {"tx_pkts", "port_transmit_packets", may_wrap48},
  {"rx_roce_discards", "port_receive_discards"},
  {"tx_roce_discards", "port_transmit_discards"},
  {"rx_ecn_marked_pkts", "ecn_marked_packets"},
  {"np_ecn_marked_roce_packets", "ecn_marked_packets"},
  {"tx_cnp_pkts", "cnp_sent"},
  {"np_cnp_pkts", "cnp_sent"},
  {"np_cnp_sent", "cnp_sent"},
  {"rx_cnp_pkts", "cnp_handled"},
  {"rp_cnp_handled", "cnp_handled"},
  {"to_retransmits", "ack_timeouts"},
  {"local_ack_timeout_err", "ack_timeouts"},
  {"seq_err_naks_rcvd", "sequence_naks_received"},
  {"packet_seq_err", "sequence_naks_received"},
  {"missing_resp", "implied_naks"},
  {"implied_nak_seq_err", "implied_naks"},
  {"oos_drop_count", "out_of_sequence"},
  {"out_of_sequence", "out_of_sequence"},
  {"dup_req", "duplicate_requests"},
  {"duplicate_request", "duplicate_requests"},
  {"rnr_naks_rcvd", "rnr_naks_received"},
  {"rnr_nak_retry_err", "rnr_naks_received"},
  {"rx_out_of_buffer", "out_of_buffer"},
  {"out_of_buffer", "out_of_buffer"},
  {"max_retry_exceeded", "transport_retries_exceeded"},
  {"remote_access_err", "requester_remote_access_errors"},
  {"remote_invalid_req_err", "requester_invalid_request_errors"},
  {"rx_write_req", "write_requests_received"},
  {"rx_read_req", "read_requests_received"},
  {"rx_atomic_req", "atomic_requests_received"},
});

// The driver cuts its own counters down to the PMA's widths, and gives two of them other meanings.
// Being listed after its own counters, these serve only where those are missing.
inline constexpr auto bnxt_pma = std::to_array<Spelling>({
  {"port_rcv_data", "port_receive_bytes", pma_data, word, false, true},
  {"port_xmit_data", "port_transmit_bytes", pma_data, word, false, true},
  own("port_rcv_packets", "port_receive_packets", pma_data),
  own("port_xmit_packets", "port_transmit_packets", pma_data),
  own("port_rcv_errors", "port_receive_errors", {16}),
  own("port_xmit_discards", "port_transmit_discards", {16}),
  own("port_rcv_constraint_errors", "port_receive_discards", {8}),
  own("port_xmit_constraint_errors", "port_transmit_errors", {8}),
});

inline constexpr auto bnxt_ethtool = std::to_array<Spelling>({
  {"rx_pfc_ena_frames_pri#", "pfc_pause_frames_received"},
  {"tx_pfc_ena_frames_pri#", "pfc_pause_frames_sent"},
  {"pfc_pri#_rx_duration_us", "pfc_pause_received_seconds"},
  {"pfc_pri#_tx_duration_us", "pfc_pause_sent_seconds"},
  {"pfc_pri#_rx_transitions", "pfc_pause_transitions_received"},
  {"rx_pfc_frames", "pfc_any_priority_frames_received"},
  {"tx_pfc_frames", "pfc_any_priority_frames_sent"},
  {"rx_pause_frames", "link_pause_frames_received"},
  {"tx_pause_frames", "link_pause_frames_sent"},
  {"continuous_pause_events", "continuous_pause_events"},
  {"continuous_roce_pause_events", "continuous_roce_pause_events"},
  {"rx_bytes_pri#", "priority_receive_bytes"},
  {"tx_bytes_pri#", "priority_transmit_bytes"},
  {"rx_packets_pri#", "priority_receive_packets"},
  {"tx_packets_pri#", "priority_transmit_packets"},
  {"rx_discard_packets_cos#", "queue_receive_discards"},
  own("rx_bytes", "phy_receive_bytes"),
  own("tx_bytes", "phy_transmit_bytes"),
  {"rx_total_frames", "phy_receive_packets"},
  {"tx_total_frames", "phy_transmit_packets"},
  {"rx_stat_discard", "phy_receive_discards"},
  {"tx_stat_discard", "phy_transmit_discards"},
  {"rx_fcs_err_frames", "phy_crc_errors"},
  {"rx_pcs_symbol_err", "phy_symbol_errors"},
  {"rx_corrected_bits", "fec_corrected_errors"},
  {"rx_fec_corrected_blocks", "fec_corrected_blocks"},
  {"rx_fec_uncorrectable_blocks", "fec_uncorrectable_blocks"},
  {"link_down_events", "phy_link_down_events"},
});
// clang-format on

}  // namespace rdmawatch::spellings
