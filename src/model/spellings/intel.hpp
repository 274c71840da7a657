#pragma once

#include "row.hpp"

// Intel E810 and X722, and Omni-Path, which was Intel's.
namespace rdmawatch::spellings {

// clang-format off
inline constexpr auto irdma = std::to_array<Spelling>({
  addend("ip4InOctets", "port_receive_bytes"),
  addend("ip6InOctets", "port_receive_bytes"),
  addend("ip4OutOctets", "port_transmit_bytes"),
  addend("ip6OutOctets", "port_transmit_bytes"),
  addend("ip4InPkts", "port_receive_packets"),
  addend("ip6InPkts", "port_receive_packets"),
  addend("ip4OutPkts", "port_transmit_packets"),
  addend("ip6OutPkts", "port_transmit_packets"),
  addend("ip4InDiscards", "port_receive_discards"),
  addend("ip6InDiscards", "port_receive_discards"),
  {"RxECNMrkd", "ecn_marked_packets"},
  {"cnpSent", "cnp_sent"},
  {"cnpHandled", "cnp_handled"},
  {"cnpIgnored", "cnp_ignored"},
  {"tcpRetransSegs", "retransmitted_packets"},
  {"RetransSegs", "retransmitted_packets"},
  {"iwInRdmaWrites", "write_requests_received"},
  {"InRdmaWrites", "write_requests_received"},
  {"iwInRdmaReads", "read_requests_received"},
  {"InRdmaReads", "read_requests_received"},
  {"RTO", "ack_timeouts"},
  {"Nak Sequence Error", "sequence_naks_received"},
  {"Nak Sequence Error Implied", "implied_naks"},
  {"Rcvd Out of order packets", "out_of_sequence"},
  {"RNR sent", "rnr_naks_sent"},
  {"RNR received", "rnr_naks_received"},
  {"CRC errors", "icrc_errors"},
});

// The names that end in ".nic" are ice's, and those that begin with "port." are i40e's.
inline constexpr auto irdma_ethtool = std::to_array<Spelling>({
  {"rx_priority_#_xoff.nic", "pfc_pause_frames_received"},
  {"tx_priority_#_xoff.nic", "pfc_pause_frames_sent"},
  {"link_xoff_rx.nic", "link_pause_frames_received"},
  {"link_xoff_tx.nic", "link_pause_frames_sent"},
  {"rx_bytes.nic", "phy_receive_bytes"},
  {"tx_bytes.nic", "phy_transmit_bytes"},
  addend("rx_unicast.nic", "phy_receive_packets"),
  addend("rx_multicast.nic", "phy_receive_packets"),
  addend("rx_broadcast.nic", "phy_receive_packets"),
  addend("tx_unicast.nic", "phy_transmit_packets"),
  addend("tx_multicast.nic", "phy_transmit_packets"),
  addend("tx_broadcast.nic", "phy_transmit_packets"),
  {"rx_dropped.nic", "phy_receive_discards"},
  {"rx_crc_errors.nic", "phy_crc_errors"},
  {"illegal_bytes.nic", "phy_symbol_error_packets"},
  {"mac_local_faults.nic", "phy_local_faults"},
  {"mac_remote_faults.nic", "phy_remote_faults"},
  {"port.rx_priority_#_xoff_rx", "pfc_pause_frames_received"},
  {"port.tx_priority_#_xoff_tx", "pfc_pause_frames_sent"},
  {"port.link_xoff_rx", "link_pause_frames_received"},
  {"port.link_xoff_tx", "link_pause_frames_sent"},
  {"port.rx_bytes", "phy_receive_bytes"},
  {"port.tx_bytes", "phy_transmit_bytes"},
  addend("port.rx_unicast", "phy_receive_packets"),
  addend("port.rx_multicast", "phy_receive_packets"),
  addend("port.rx_broadcast", "phy_receive_packets"),
  addend("port.tx_unicast", "phy_transmit_packets"),
  addend("port.tx_multicast", "phy_transmit_packets"),
  addend("port.tx_broadcast", "phy_transmit_packets"),
  {"port.rx_dropped", "phy_receive_discards"},
  {"port.rx_crc_errors", "phy_crc_errors"},
  {"port.illegal_bytes", "phy_symbol_error_packets"},
  {"port.mac_local_faults", "phy_local_faults"},
  {"port.mac_remote_faults", "phy_remote_faults"},
});

inline constexpr auto hfi1 = std::to_array<Spelling>({
  {"RxWords", "port_receive_bytes", {}, word},
  {"TxWords", "port_transmit_bytes", {}, word},
  {"RxPkt", "port_receive_packets"},
  {"TxPkt", "port_transmit_packets"},
  {"TxWait", "port_transmit_wait_ticks"},
  {"SwLinkDown,32", "port_link_downed", wraps32},
  {"RcResend", "retransmitted_packets"},
  {"RcTimeOut", "ack_timeouts"},
  {"SeqNak", "sequence_naks_received"},
  {"RcSeqNak", "out_of_sequence"},
  {"RcDupRew", "duplicate_requests"},
  {"RnrNak", "rnr_naks_received"},
  {"DcRcvFcn", "fecn_received"},
  {"DcRcvBcn", "becn_received"},
});
// clang-format on

}  // namespace rdmawatch::spellings
