#pragma once

#include "rdmawatch/base/bytes.hpp"
#include "rdmawatch/fabric/topology/phy.hpp"

namespace rdmawatch::fabric {

// The contents of NVIDIA's registers, and of the standard FEC counters.

bool offers_registers(Wire general_info);

// What a register leaves at zero is not stated.
struct LinkState {
  std::optional<bool> up;
  LinkMode mode;
  FecMode fec{};
};
LinkState decode_link_state(Wire page);
// The firmware's own words on why a link is down; empty if it has none.
std::string decode_link_status(Wire page);
LinkDown decode_link_down(Wire page);

// Nothing from a port that counts no bits.
std::optional<BitErrors> decode_bit_errors(Wire group);
FecBlocks decode_fec_blocks(Wire group);
FecBlocks decode_standard_fec_blocks(Wire counters, bool rs_layout);
Retransmissions decode_retransmissions(Wire group);
// With no codewords counted yet.
std::vector<HistogramBin> decode_histogram_bins(Wire data);
void decode_histogram(Wire group, std::vector<HistogramBin>& bins);

Plug decode_plug(Wire page, Lanes lanes, bool in_microwatts);
// It reads differently in dBm and in µW, which shows whether the firmware knows the latter.
std::uint16_t high_receive_limit(Wire page);

std::vector<std::uint8_t> decode_ambient_sensors(Wire data);
Temperature decode_temperature(Wire data, std::uint8_t sensor);
std::vector<Fan> decode_fans(Wire data);
unsigned decode_fan_speed(Wire data);
void decode_fan_alarms(Wire data, std::vector<Fan>& fans);
Duration decode_uptime(Wire data);

}  // namespace rdmawatch::fabric
