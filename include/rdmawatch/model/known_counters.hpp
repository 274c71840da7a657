#pragma once

#include "rdmawatch/model/catalog.hpp"

// The counters that rules and diagnosis reason about.
namespace rdmawatch::counters {

inline const Counter* const receive_bytes = &known_counter("port_receive_bytes");
inline const Counter* const transmit_bytes = &known_counter("port_transmit_bytes");
inline const Counter* const receive_packets = &known_counter("port_receive_packets");
inline const Counter* const transmit_packets = &known_counter("port_transmit_packets");
inline const Counter* const phy_receive_bytes = &known_counter("phy_receive_bytes");
inline const Counter* const phy_transmit_bytes = &known_counter("phy_transmit_bytes");
inline const Counter* const phy_receive_packets = &known_counter("phy_receive_packets");
inline const Counter* const priority_receive_packets = &known_counter("priority_receive_packets");
inline const Counter* const priority_receive_bytes = &known_counter("priority_receive_bytes");
inline const Counter* const priority_transmit_bytes = &known_counter("priority_transmit_bytes");

inline const Counter* const link_downed = &known_counter("port_link_downed");
inline const Counter* const phy_link_downs = &known_counter("phy_link_down_events");
inline const Counter* const carrier_losses = &known_counter("netdev_carrier_losses");
inline const Counter* const retrainings = &known_counter("port_link_error_recoveries");
inline const Counter* const symbol_errors = &known_counter("port_symbol_errors");
inline const Counter* const receive_errors = &known_counter("port_receive_errors");
inline const Counter* const integrity_errors = &known_counter("port_local_link_integrity_errors");
inline const Counter* const overrun_errors = &known_counter("port_excessive_buffer_overrun_errors");
inline const Counter* const phy_symbol_errors = &known_counter("phy_symbol_errors");
inline const Counter* const phy_crc_errors = &known_counter("phy_crc_errors");
inline const Counter* const fec_uncorrectable = &known_counter("fec_uncorrectable_blocks");
inline const Counter* const fec_corrected_bits = &known_counter("fec_corrected_errors");
inline const Counter* const fec_corrected_blocks = &known_counter("fec_corrected_blocks");
inline const Counter* const remote_physical_errors = &known_counter("port_receive_remote_physical_errors");
inline const Counter* const icrc_errors = &known_counter("icrc_errors");

inline const Counter* const transmit_discards = &known_counter("port_transmit_discards");
inline const Counter* const receive_discards = &known_counter("port_receive_discards");
inline const Counter* const phy_receive_discards = &known_counter("phy_receive_discards");
inline const Counter* const priority_discards = &known_counter("priority_receive_discards");
inline const Counter* const out_of_sequence = &known_counter("out_of_sequence");
inline const Counter* const retransmit_events = &known_counter("retransmit_events");
inline const Counter* const retransmitted_packets = &known_counter("retransmitted_packets");
inline const Counter* const sequence_naks = &known_counter("sequence_naks_received");
inline const Counter* const implied_naks = &known_counter("implied_naks");
inline const Counter* const ack_timeouts = &known_counter("ack_timeouts");

inline const Counter* const transmit_wait = &known_counter("port_transmit_wait_ticks");
inline const Counter* const ecn_marked = &known_counter("ecn_marked_packets");
inline const Counter* const cnp_handled = &known_counter("cnp_handled");
inline const Counter* const cnp_ignored = &known_counter("cnp_ignored");
inline const Counter* const pfc_frames_received = &known_counter("pfc_pause_frames_received");
inline const Counter* const storm_errors = &known_counter("pause_storm_errors");
inline const Counter* const out_of_buffer = &known_counter("out_of_buffer");
inline const Counter* const rnr_naks_sent = &known_counter("rnr_naks_sent");
inline const Counter* const rnr_naks_received = &known_counter("rnr_naks_received");

inline const Counter* const pcie_read_stalls = &known_counter("pcie_read_stall_events");
inline const Counter* const pcie_write_stalls = &known_counter("pcie_write_stall_events");
inline const Counter* const pcie_correctable = &known_counter("pcie_correctable_errors");
inline const Counter* const pcie_nonfatal = &known_counter("pcie_nonfatal_errors");
inline const Counter* const pcie_fatal = &known_counter("pcie_fatal_errors");
inline const Counter* const bridge_correctable = &known_counter("pcie_bridge_correctable_errors");
inline const Counter* const bridge_nonfatal = &known_counter("pcie_bridge_nonfatal_errors");
inline const Counter* const bridge_fatal = &known_counter("pcie_bridge_fatal_errors");
inline const Counter* const queue_discards = &known_counter("queue_receive_discards");
inline const Counter* const adaptive_retransmits = &known_counter("adaptive_retransmits");
inline const Counter* const retries_exceeded = &known_counter("transport_retries_exceeded");
inline const Counter* const unresponsive_peers = &known_counter("unresponsive_peer_events");
inline const Counter* const remote_access_errors = &known_counter("requester_remote_access_errors");
inline const Counter* const rnr_retries_exceeded = &known_counter("rnr_retries_exceeded");
inline const Counter* const impaired_connections = &known_counter("impaired_connection_events");
inline const Counter* const failed_requests = &known_counter("requester_completion_errors");
inline const Counter* const flushed_requests = &known_counter("requester_flushed_completions");
inline const Counter* const failed_receives = &known_counter("responder_completion_errors");
inline const Counter* const flushed_receives = &known_counter("responder_flushed_completions");
inline const Counter* const refused_outbound = &known_counter("port_transmit_constraint_errors");
inline const Counter* const refused_inbound = &known_counter("port_receive_constraint_errors");
inline const Counter* const firmware_timeouts = &known_counter("firmware_command_timeouts");
inline const Counter* const module_bus_stuck = &known_counter("module_bus_stuck_events");
inline const Counter* const module_too_hot = &known_counter("module_high_temperature_events");
inline const Counter* const module_shorted = &known_counter("module_short_circuit_events");

}  // namespace rdmawatch::counters
