#include <cmath>
#include <cstdio>

#include "registers.hpp"

namespace ports {
namespace {

constexpr unsigned active_cable = 1, copper = 3, unplugged = 4;

// The same at both ends, as on a cable whose modules do not come off.
std::string usual_serial(End end) {
  const auto name = [](End one) { return std::pair(one.node->guid, one.port); };
  const auto [guid, port] = end.peer() ? std::min(name(end), name(end.peer())) : name(end);
  std::array<char, 17> text{};
  std::snprintf(text.data(), text.size(), "MT%010llX%03u", guid & 0xffffffffffULL, port % 1000);
  return text.data();
}

// Writes a reading for each lane, and the low and high alarm limits.
template <typename Encode>
void put_measure(Span page, std::size_t byte, const std::vector<double>& lanes, std::size_t limits_byte,
                 const std::vector<double>& limits, Encode encode) {
  for (std::size_t lane = 0; lane < std::min<std::size_t>(lanes.size(), 8); ++lane)
    put(page, bytes_at(byte + 2 * lane, 2), std::lround(encode(lanes[lane])));
  put(page, word_bits(limits_byte, 15, 0), std::lround(encode(limits.at(0))));
  put(page, word_bits(limits_byte, 31, 16), std::lround(encode(limits.at(1))));
}

}  // namespace

void describe_module(End end, bool wants_microwatts, Span page) {
  const Settings settings = end.settings();
  const std::uint64_t medium = settings.integer("medium", end.peer() ? active_cable : unplugged);
  put(page, word_bits(0x04, 31, 28), medium);
  if (medium == unplugged) return;
  put_text(page, 0x14, 16, settings.text("module_vendor", "Mellanox"), ' ');
  put_text(page, 0x24, 16,
           settings.text("module_part", medium == copper ? "MCP1650-H002E26" : "MFS1S00-H010E"), ' ');
  put_text(page, 0x3c, 16, settings.text("module_serial", usual_serial(end)), ' ');
  if (medium == copper) {
    constexpr unsigned unequalized_copper = 0xa0;
    put(page, word_bits(0x00, 31, 24), unequalized_copper);
    return;
  }
  put(page, bytes_at(0x38, 4), settings.integer("module_firmware", 0x26640079));

  const bool microwatts = wants_microwatts && settings.integer("microwatts", 1) != 0;
  const auto power = [&](double uw) { return microwatts ? uw : 10 * std::log10(std::max(uw, 0.1) / 1000); };
  const auto lanes = [&](std::string_view key, double usual) {
    return settings.reals(key, std::vector(4, usual));
  };
  put_measure(page, 0x4c, {settings.real("module_celsius", 45)}, 0x80,
              settings.reals("celsius_limits", {-10, 80}), [](double celsius) { return celsius * 256; });
  put_measure(page, 0x4e, {settings.real("volts", 3.3)}, 0x84, settings.reals("volts_limits", {3.1, 3.5}),
              [](double volts) { return volts * 10000; });
  put_measure(page, 0x50, lanes("rx_uw", 1000), 0x88, settings.reals("rx_uw_limits", {50, 3467}), power);
  put_measure(page, 0x60, lanes("tx_uw", 1250), 0x8c, settings.reals("tx_uw_limits", {100, 3467}), power);
  put_measure(page, 0x70, lanes("bias_ma", 7), 0x90, settings.reals("bias_ma_limits", {3, 12}),
              [](double milliamperes) { return milliamperes * 500; });
}

}  // namespace ports
