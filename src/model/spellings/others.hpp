#pragma once

#include "row.hpp"

// Amazon EFA, HiSilicon, Alibaba, Marvell and soft-RoCE.
namespace rdmawatch::spellings {

// clang-format off
inline constexpr auto efa = std::to_array<Spelling>({
  {"rx_bytes", "port_receive_bytes"},
  {"tx_bytes", "port_transmit_bytes"},
  {"rx_pkts", "port_receive_packets"},
  {"tx_pkts", "port_transmit_packets"},
  {"rx_drops", "port_receive_discards"},
  {"retrans_pkts", "retransmitted_packets"},
  {"retrans_bytes", "retransmitted_bytes"},
  {"retrans_timeout_events", "ack_timeouts"},
  {"unresponsive_remote_events", "unresponsive_peer_events"},
  {"impaired_remote_conn_events", "impaired_connection_events"},
  {"cmds_err", "firmware_command_errors"},
  {"no_completion_cmds", "firmware_command_timeouts"},
});

inline constexpr auto hns = std::to_array<Spelling>({
  {"rx_pkt", "port_receive_packets"},
  {"tx_pkt", "port_transmit_packets"},
  {"rx_err_pkt", "port_receive_errors"},
  {"tx_err_pkt", "port_transmit_errors"},
  {"tx_cnp_pkt", "cnp_sent"},
  {"rx_cnp_pkt", "cnp_handled"},
});

// The pause durations are left out: their unit is not documented.
inline constexpr auto hns_ethtool = std::to_array<Spelling>({
  {"mac_rx_pfc_pri#_pkt_num", "pfc_pause_frames_received"},
  {"mac_tx_pfc_pri#_pkt_num", "pfc_pause_frames_sent"},
  {"mac_rx_mac_pause_num", "link_pause_frames_received"},
  {"mac_tx_mac_pause_num", "link_pause_frames_sent"},
  {"mac_rx_total_oct_num", "phy_receive_bytes"},
  {"mac_tx_total_oct_num", "phy_transmit_bytes"},
  {"mac_rx_total_pkt_num", "phy_receive_packets"},
  {"mac_tx_total_pkt_num", "phy_transmit_packets"},
  {"mac_rx_fcs_err_pkt_num", "phy_crc_errors"},
});

inline constexpr auto erdma = std::to_array<Spelling>({
  {"rx_bytes_cnt", "port_receive_bytes"},
  {"tx_bytes_cnt", "port_transmit_bytes"},
  {"rx_packets_cnt", "port_receive_packets"},
  {"tx_packets_cnt", "port_transmit_packets"},
  addend("rx_disable_drop_cnt", "port_receive_discards"),
  addend("rx_bps_limit_drop_cnt", "port_receive_discards"),
  addend("rx_pps_limit_drop_cnt", "port_receive_discards"),
  addend("tx_disable_drop_cnt", "port_transmit_discards"),
  addend("tx_bps_limit_drop_cnt", "port_transmit_discards"),
  addend("tx_pps_limit_drop_cnt", "port_transmit_discards"),
});

inline constexpr auto qedr_ethtool = std::to_array<Spelling>({
  {"rx_pfc_frames", "pfc_any_priority_frames_received"},
  {"tx_pfc_frames", "pfc_any_priority_frames_sent"},
  {"rx_pause_frames", "link_pause_frames_received"},
  {"tx_pause_frames", "link_pause_frames_sent"},
  {"rx_crc_errors", "phy_crc_errors"},
  addend("brb_discards", "phy_receive_discards"),
  addend("no_buff_discards", "phy_receive_discards"),
  addend("rx_ucast_pkts", "phy_receive_packets"),
  addend("rx_mcast_pkts", "phy_receive_packets"),
  addend("rx_bcast_pkts", "phy_receive_packets"),
  {"link_change_count", "phy_link_changes"},
});

inline constexpr auto rxe = std::to_array<Spelling>({
  {"rcvd_pkts", "port_receive_packets"},
  {"sent_pkts", "port_transmit_packets"},
  {"link_downed", "port_link_downed"},
  {"out_of_seq_request", "out_of_sequence"},
  {"duplicate_request", "duplicate_requests"},
  {"rcvd_seq_err", "sequence_naks_received"},
  {"completer_retry_err", "retransmit_events"},
  {"rcvd_rnr_err", "rnr_naks_received"},
  {"send_rnr_err", "rnr_naks_sent"},
  {"retry_exceeded_err", "transport_retries_exceeded"},
  {"retry_rnr_exceeded_err", "rnr_retries_exceeded"},
});
// clang-format on

}  // namespace rdmawatch::spellings
