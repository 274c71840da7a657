#pragma once

#include <string_view>

#include "rdmawatch/base/bytes.hpp"

namespace rdmawatch::fabric {

// All that can be asked of NVIDIA's registers. Some of their bits act even in a Get: they clear counters, or
// flags that are latched. So a request is one of these and an index, and its other bits are always zero.
enum class Register : std::uint8_t {
  // The index is an InfiniBand port number.
  BitErrors,
  FecBlocks,
  Retransmissions,
  Histogram,
  HistogramBins,
  LinkState,
  LinkStatus,
  Module,
  ModuleInMicrowatts,
  LastLinkDown,
  // A sensor, and a fan.
  Temperature,
  FanSpeed,
  // None.
  Sensors,
  Fans,
  FanAlarms,
  General,
};
inline constexpr std::size_t register_count = static_cast<std::size_t>(Register::General) + 1;

struct RegisterRead {
  Register which{};
  std::uint8_t index = 0;
};

// NVIDIA's number and name of the register, such as "PPCNT.0x16".
std::uint32_t id_of(Register which);
std::string_view to_string(Register which);
// The first two words of the register in a request. The rest is zero.
std::uint64_t request_words(RegisterRead read);
// Whether the register in a reply is for the port, sensor, group and page that were asked for.
bool echoes(Wire reply, RegisterRead read);

}  // namespace rdmawatch::fabric
