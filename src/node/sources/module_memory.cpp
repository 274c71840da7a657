#include "rdmawatch/node/sources/module_memory.hpp"

#include <fmt/format.h>

#include <bit>
#include <cerrno>
#include <cmath>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

// Bytes that were read, addressed by their offsets in the module. Outside the range they are zero.
class Chunk {
 public:
  Chunk(const ModuleMemory& memory, ModuleRange range)
      : first_(range.offset), bytes_(memory(range).value_or({})) {
    if (bytes_.size() != range.length) bytes_.clear();
  }

  explicit operator bool() const { return !bytes_.empty(); }
  unsigned byte(unsigned offset) const {
    return offset - first_ < bytes_.size() ? bytes_[offset - first_] : 0;
  }
  bool bit(unsigned offset, unsigned number) const { return (byte(offset) >> number & 1U) != 0; }
  std::uint16_t word(unsigned offset) const {
    return static_cast<std::uint16_t>(byte(offset) << 8U | byte(offset + 1));
  }
  std::int16_t signed_word(unsigned offset) const { return static_cast<std::int16_t>(word(offset)); }
  double real(unsigned offset) const {
    return std::bit_cast<float>(std::uint32_t{word(offset)} << 16U | word(offset + 2));
  }

  std::string text(unsigned offset) const {
    std::string field;
    for (unsigned i = 0; i < 16 && byte(offset + i) != 0; ++i) field += static_cast<char>(byte(offset + i));
    return printable(trim(field));
  }

 private:
  unsigned first_;
  std::vector<std::uint8_t> bytes_;
};

using Convert = std::function<double(const Chunk&, unsigned offset)>;

double celsius(const Chunk& chunk, unsigned offset) {
  return chunk.signed_word(offset) / 256.0;
}
double volts(const Chunk& chunk, unsigned offset) {
  return chunk.word(offset) / 1e4;
}
double watts(const Chunk& chunk, unsigned offset) {
  return chunk.word(offset) / 1e7;
}
double amperes(const Chunk& chunk, unsigned offset) {
  return chunk.word(offset) / 5e5;
}

void take_limits(ModuleSensor& monitored, const Chunk& chunk, unsigned offset, const Convert& convert) {
  const Limits limits{convert(chunk, offset), convert(chunk, offset + 2), convert(chunk, offset + 4),
                      convert(chunk, offset + 6)};
  // Some modules leave the block empty, and some drivers return another page in its place.
  const bool ordered = limits.low_alarm <= limits.low_warning && limits.low_warning < limits.high_warning &&
                       limits.high_warning <= limits.high_alarm;
  if (ordered && !monitored.values.empty()) monitored.limits = limits;
}

void take_value(ModuleSensor& monitored, unsigned lane, const Chunk& chunk, unsigned offset,
                const Convert& convert) {
  if (chunk && std::isfinite(convert(chunk, offset))) monitored.values[lane] = convert(chunk, offset);
}

void decode_sff8472(const ModuleMemory& memory, Module& module) {
  const Chunk identity(memory, {0, 96});
  module = {.standard = "SFF-8472",
            .vendor = identity.text(20),
            .part = identity.text(40),
            .serial = identity.text(68)};
  if (!identity.bit(92, 6)) return;
  const Chunk monitors(memory, {.offset = 0, .length = 106, .i2c_address = 0x51});

  // An externally calibrated module gives raw counts, with a slope and an offset for each quantity.
  const auto linear = [&](unsigned constants, double counts_per_unit, bool is_signed) -> Convert {
    return [&monitors, constants, counts_per_unit, is_signed](const Chunk& chunk, unsigned offset) {
      const double counts = is_signed ? static_cast<double>(chunk.signed_word(offset)) : chunk.word(offset);
      return (counts * monitors.word(constants) / 256 + monitors.signed_word(constants + 2)) /
             counts_per_unit;
    };
  };
  const Convert polynomial = [&](const Chunk& chunk, unsigned offset) {
    double sum = 0;
    for (unsigned coefficient = 56; coefficient <= 72; coefficient += 4)
      sum = sum * chunk.word(offset) + monitors.real(coefficient);
    return sum / 1e7;
  };
  const auto take = [&](ModuleSensor& monitored, unsigned value, unsigned limits, const Convert& internal,
                        const Convert& external) {
    const Convert& convert = identity.bit(92, 4) ? external : internal;
    take_value(monitored, 0, monitors, value, convert);
    take_limits(monitored, monitors, limits, convert);
  };
  take(module.celsius, 96, 0, celsius, linear(84, 256, true));
  take(module.supply_volts, 98, 8, volts, linear(88, 1e4, false));
  take(module.bias_amperes, 100, 16, amperes, linear(76, 5e5, false));
  take(module.transmit_watts, 102, 24, watts, linear(80, 1e7, false));
  take(module.receive_watts, 104, 32, watts, polynomial);
}

void decode_sff8636(const ModuleMemory& memory, const Chunk& head, Module& module) {
  const Chunk identity(memory, {128, 96});
  module = {.standard = "SFF-8636",
            .vendor = identity.text(148),
            .part = identity.text(168),
            .serial = identity.text(196)};
  const Chunk monitors(memory, {22, 36});
  if (monitors.word(22) == 0 || monitors.word(22) == UINT16_MAX) return;
  take_value(module.celsius, 0, monitors, 22, celsius);
  if (monitors.word(26) != 0) take_value(module.supply_volts, 0, monitors, 26, volts);
  const bool optical = identity && identity.byte(147) >> 4U < 0xa;
  for (unsigned lane = 0; optical && lane < 4; ++lane) {
    take_value(module.receive_watts, lane, monitors, 34 + 2 * lane, watts);
    take_value(module.bias_amperes, lane, monitors, 42 + 2 * lane, amperes);
    if (identity.bit(220, 2)) take_value(module.transmit_watts, lane, monitors, 50 + 2 * lane, watts);
  }
  if (head.bit(2, 2)) return;
  const Chunk limits(memory, {128, 72, 0x03});
  take_limits(module.celsius, limits, 128, celsius);
  take_limits(module.supply_volts, limits, 144, volts);
  take_limits(module.receive_watts, limits, 176, watts);
  take_limits(module.bias_amperes, limits, 184, amperes);
  take_limits(module.transmit_watts, limits, 192, watts);
}

void decode_cmis(const ModuleMemory& memory, const Chunk& head, Module& module) {
  const Chunk identity(memory, {128, 96});
  module = {.standard = "CMIS",
            .vendor = identity.text(129),
            .part = identity.text(148),
            .serial = identity.text(166)};
  if (head.bit(2, 7)) return;
  const Chunk monitors(memory, {14, 4});
  if (monitors.word(14) != 0 || monitors.word(16) != 0) {
    take_value(module.celsius, 0, monitors, 14, celsius);
    take_value(module.supply_volts, 0, monitors, 16, volts);
  }

  const Chunk abilities(memory, {142, 19, 0x01});
  const Convert bias = [&](const Chunk& chunk, unsigned offset) {
    return amperes(chunk, offset) * (1U << (abilities.byte(160) >> 3U & 3U));
  };
  const unsigned banks = (abilities.byte(160) & 7U) == 0 ? 0 : std::min(1U << (abilities.byte(142) & 3U), 4U);
  for (unsigned bank = 0; bank < banks; ++bank) {
    const Chunk lanes(memory, {154, 48, 0x11, static_cast<std::uint8_t>(bank)});
    for (unsigned lane = 0; lane < 8; ++lane) {
      // Some modules mark every lane as missing, so one with readings counts all the same.
      const bool absent =
          identity.bit(210, lane) && lanes.word(154 + 2 * lane) == 0 && lanes.word(170 + 2 * lane) == 0;
      if (absent) continue;
      const unsigned number = 8 * bank + lane;
      if (abilities.bit(160, 1)) take_value(module.transmit_watts, number, lanes, 154 + 2 * lane, watts);
      if (abilities.bit(160, 0)) take_value(module.bias_amperes, number, lanes, 170 + 2 * lane, bias);
      if (abilities.bit(160, 2)) take_value(module.receive_watts, number, lanes, 186 + 2 * lane, watts);
    }
  }
  const Chunk limits(memory, {128, 72, 0x02});
  take_limits(module.celsius, limits, 128, celsius);
  take_limits(module.supply_volts, limits, 136, volts);
  take_limits(module.transmit_watts, limits, 176, watts);
  take_limits(module.bias_amperes, limits, 184, bias);
  take_limits(module.receive_watts, limits, 192, watts);
}

}  // namespace

Result<Module> decode_module(const ModuleMemory& memory) {
  const ModuleRange first_bytes{0, 3};
  auto first = memory(first_bytes);
  if (!first) return first.error();
  const Chunk head([&](ModuleRange) { return first; }, first_bytes);
  Module module;
  switch (head.byte(0)) {
    case 0x03:
      decode_sff8472(memory, module);
      return module;
    case 0x0c:
    case 0x0d:
    case 0x11:
      decode_sff8636(memory, head, module);
      return module;
    case 0x18:
    case 0x19:
    case 0x1b:
    case 0x1e:
    case 0x1f:
    case 0x20:
      decode_cmis(memory, head, module);
      return module;
    default:
      return Error{fmt::format("no module, or one of the unknown type {:#04x}", head.byte(0)), ENOMEDIUM};
  }
}

}  // namespace rdmawatch
