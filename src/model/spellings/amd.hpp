#pragma once

#include "row.hpp"

// AMD Pensando. Its firmware supplies the RDMA names, misspellings included.
namespace rdmawatch::spellings {

// clang-format off
inline constexpr auto ionic = std::to_array<Spelling>({
  addend("rx_rdma_ucast_bytes", "port_receive_bytes"),
  addend("rx_rdma_mcast_bytes", "port_receive_bytes"),
  addend("tx_rdma_ucast_bytes", "port_transmit_bytes"),
  addend("tx_rdma_mcast_bytes", "port_transmit_bytes"),
  addend("rx_rdma_ucast_pkts", "port_receive_packets"),
  addend("rx_rdma_mcast_pkts", "port_receive_packets"),
  addend("tx_rdma_ucast_pkts", "port_transmit_packets"),
  addend("tx_rdma_mcast_pkts", "port_transmit_packets"),
  {"rx_rdma_ecn_pkts", "ecn_marked_packets"},
  {"tx_rdma_cnp_pkts", "cnp_sent"},
  {"rx_rdma_cnp_pkts", "cnp_handled"},
  {"req_rx_pkt_seq_err", "sequence_naks_received"},
  {"req_rx_impl_nak_seq_err", "implied_naks"},
  {"resp_rx_outouf_seq", "out_of_sequence"},
  {"resp_rx_dup_request", "duplicate_requests"},
  {"req_rx_rnr_retry_err", "rnr_naks_received"},
  {"resp_tx_rnr_retry_err", "rnr_naks_sent"},
  {"req_tx_retry_excd_err", "transport_retries_exceeded"},
  {"resp_rx_outof_buf", "out_of_buffer"},
  {"tx_rdma_retx_pkts", "retransmitted_packets"},
  {"tx_rdma_retx_bytes", "retransmitted_bytes"},
  {"tx_rdma_ack_timeout", "ack_timeouts"},
  {"req_rx_cqe_err", "requester_completion_errors"},
  {"resp_rx_cqe_err", "responder_completion_errors"},
  {"req_rx_cqe_flush", "requester_flushed_completions"},
  {"resp_rx_cqe_flush", "responder_flushed_completions"},
  {"req_rx_rmt_acc_err", "requester_remote_access_errors"},
  {"resp_tx_rmt_acc_err", "responder_remote_access_errors"},
  {"req_rx_rmt_req_err", "requester_invalid_request_errors"},
  {"resp_rx_loc_len_err", "responder_local_length_errors"},
});

inline constexpr auto ionic_ethtool = std::to_array<Spelling>({
  {"rx_pripause_#_1us_count", "pfc_pause_received_seconds"},
  {"tx_pripause_#_1us_count", "pfc_pause_sent_seconds"},
  {"frames_rx_pripause", "pfc_any_priority_frames_received"},
  {"frames_tx_pripause", "pfc_any_priority_frames_sent"},
  {"frames_rx_pause", "link_pause_frames_received"},
  {"frames_tx_pause", "link_pause_frames_sent"},
  {"rx_pause_1us_count", "link_pause_received_seconds"},
  {"frames_rx_pri_#", "priority_receive_packets"},
  {"frames_tx_pri_#", "priority_transmit_packets"},
  {"octets_rx_all", "phy_receive_bytes"},
  {"octets_tx_total", "phy_transmit_bytes"},
  {"frames_rx_all", "phy_receive_packets"},
  {"frames_tx_all", "phy_transmit_packets"},
  {"frames_rx_dropped", "phy_receive_discards"},
  {"frames_rx_bad_fcs", "phy_crc_errors"},
});
// clang-format on

}  // namespace rdmawatch::spellings
