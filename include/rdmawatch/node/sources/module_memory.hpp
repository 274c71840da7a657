#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "rdmawatch/model/hardware_health.hpp"

namespace rdmawatch {

// Bytes within one half of a page: below 128, or from 128 on.
struct ModuleRange {
  std::uint32_t offset = 0;
  std::uint32_t length = 0;
  std::uint8_t page = 0;
  std::uint8_t bank = 0;
  std::uint8_t i2c_address = 0x50;
};
using ModuleMemory = std::function<Result<std::vector<std::uint8_t>>(ModuleRange)>;

// Decodes SFF-8472, SFF-8636 or CMIS memory. It never reads the latched flags, which reading would
// clear for everyone else. A page that cannot be read costs only its own values.
Result<Module> decode_module(const ModuleMemory& memory);

}  // namespace rdmawatch
