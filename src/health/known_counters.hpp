#pragma once

#include "rdmawatch/model/catalog.hpp"

// The counters that rules and diagnosis reason about.
namespace rdmawatch::counters {

inline const Counter* const receive_packets = &known_counter("port_receive_packets");
inline const Counter* const symbol_errors = &known_counter("port_symbol_errors");
inline const Counter* const receive_errors = &known_counter("port_receive_errors");
inline const Counter* const phy_symbol_errors = &known_counter("phy_symbol_errors");
inline const Counter* const phy_crc_errors = &known_counter("phy_crc_errors");
inline const Counter* const ecn_marked = &known_counter("ecn_marked_packets");

}  // namespace rdmawatch::counters
