#pragma once

#include "row.hpp"

// Names that the kernel gives, whatever the driver.
namespace rdmawatch::spellings {

// clang-format off
inline constexpr auto pma_extended = std::to_array<Spelling>({
  {"port_rcv_data_64", "port_receive_bytes", sticks(64), word},
  {"port_xmit_data_64", "port_transmit_bytes", sticks(64), word},
  {"port_rcv_packets_64", "port_receive_packets", sticks(64)},
  {"port_xmit_packets_64", "port_transmit_packets", sticks(64)},
  {"port_unicast_rcv_packets", "port_receive_unicast_packets", sticks(64)},
  {"port_unicast_xmit_packets", "port_transmit_unicast_packets", sticks(64)},
  {"port_multicast_rcv_packets", "port_receive_multicast_packets", sticks(64)},
  {"port_multicast_xmit_packets", "port_transmit_multicast_packets", sticks(64)},
});

inline constexpr auto pma = std::to_array<Spelling>({
  {"port_rcv_data", "port_receive_bytes", pma_data, word},
  {"port_xmit_data", "port_transmit_bytes", pma_data, word},
  {"port_rcv_packets", "port_receive_packets", pma_data},
  {"port_xmit_packets", "port_transmit_packets", pma_data},
  {"unicast_rcv_packets", "port_receive_unicast_packets", sticks(64)},
  {"unicast_xmit_packets", "port_transmit_unicast_packets", sticks(64)},
  {"multicast_rcv_packets", "port_receive_multicast_packets", sticks(64)},
  {"multicast_xmit_packets", "port_transmit_multicast_packets", sticks(64)},
  {"symbol_error", "port_symbol_errors", sticks(16)},
  {"link_error_recovery", "port_link_error_recoveries", sticks(8)},
  {"link_downed", "port_link_downed", sticks(8)},
  {"port_rcv_errors", "port_receive_errors", sticks(16)},
  {"port_rcv_remote_physical_errors", "port_receive_remote_physical_errors", sticks(16)},
  {"port_rcv_switch_relay_errors", "port_receive_switch_relay_errors", sticks(16)},
  {"port_xmit_discards", "port_transmit_discards", sticks(16)},
  {"port_rcv_discards", "port_receive_discards", sticks(16)},
  {"port_xmit_constraint_errors", "port_transmit_constraint_errors", sticks(8)},
  {"port_rcv_constraint_errors", "port_receive_constraint_errors", sticks(8)},
  {"local_link_integrity_errors", "port_local_link_integrity_errors", sticks(4)},
  {"excessive_buffer_overrun_errors", "port_excessive_buffer_overrun_errors", sticks(4)},
  {"VL15_dropped", "port_vl15_dropped", sticks(16)},
  {"port_xmit_wait", "port_transmit_wait_ticks", sticks(32)},
});

inline constexpr auto ethtool_netlink = std::to_array<Spelling>({
  {"fec_corrected_bits", "fec_corrected_errors"},
  {"fec_corrected_blocks", "fec_corrected_blocks"},
  {"fec_uncorrectable_blocks", "fec_uncorrectable_blocks"},
  {"fec_histogram@", "fec_codewords"},
  {"link_down_count", "phy_link_down_events", wraps32},
  {"carrier_down_count", "netdev_carrier_losses", wraps32},
});

inline constexpr auto aer = std::to_array<Spelling>({
  {"TOTAL_ERR_COR", "pcie_correctable_errors"},
  {"TOTAL_ERR_NONFATAL", "pcie_nonfatal_errors"},
  {"TOTAL_ERR_FATAL", "pcie_fatal_errors"},
  {"TOTAL_ERR_COR@", "pcie_bridge_correctable_errors"},
  {"TOTAL_ERR_NONFATAL@", "pcie_bridge_nonfatal_errors"},
  {"TOTAL_ERR_FATAL@", "pcie_bridge_fatal_errors"},
});
// clang-format on

}  // namespace rdmawatch::spellings
