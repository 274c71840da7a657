#include "register_layouts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

namespace rdmawatch::fabric {
namespace {

// As NVIDIA's tables write it: bits `high` to `low` of the word at `byte`.
constexpr BitField word_bits(unsigned byte, unsigned high = 31, unsigned low = 0) {
  return {8 * byte + 31 - high, high - low + 1};
}

// Groups and pages begin after the two words that select them.
Wire selected(Wire data) {
  return data.part(8);
}

std::uint64_t counter_at(Wire data, unsigned byte) {
  return data.get<std::uint64_t>({8 * byte, 64});
}

using Scale = std::function<double(std::uint16_t)>;

// A module that has no such sensor states no limits for it.
ModuleSensor module_sensor(Wire module, unsigned first_bit, unsigned lanes, unsigned limits_byte,
                           const Scale& scale) {
  ModuleSensor sensor;
  const auto high = module.get<std::uint16_t>(word_bits(limits_byte, 31, 16));
  const auto low = module.get<std::uint16_t>(word_bits(limits_byte, 15, 0));
  if (scale(high) > scale(low)) sensor.limits = {.high_alarm = scale(high), .low_alarm = scale(low)};
  bool any = sensor.limits.high_alarm.has_value();
  for (unsigned lane = 0; lane < lanes; ++lane) {
    const auto value = module.get<std::uint16_t>({first_bit + 16 * lane, 16});
    sensor.values[lane] = scale(value);
    any |= value != 0;
  }
  return any ? sensor : ModuleSensor{};
}

}  // namespace

bool offers_registers(Wire general_info) {
  return general_info.get(word_bits(136, 20, 20)) != 0;
}

LinkState decode_link_state(Wire page) {
  constexpr unsigned active = 3;
  const Wire data = selected(page);
  LinkState state{.fec = data.get<FecMode>(word_bits(0x1c, 31, 16))};
  if (const unsigned machine = data.get(word_bits(0x04, 31, 24)); machine != 0) state.up = machine == active;
  if (const unsigned width = data.get(word_bits(0x14, 31, 16)); width == 1 || width == 2 || width == 4)
    state.mode.lanes = static_cast<Lanes>(width);
  const unsigned speed = data.get(word_bits(0x14, 15, 0));
  for (auto known = static_cast<unsigned>(Speed::Sdr); known <= static_cast<unsigned>(Speed::Xdr); ++known) {
    if (speed == 1U << (known - 1)) state.mode.speed = static_cast<Speed>(known);
  }
  return state;
}

std::string decode_link_status(Wire page) {
  return selected(page).get(word_bits(0x04, 15, 0)) == 0 ? "" : selected(page).part(0x0c).text();
}

LinkDown decode_link_down(Wire page) {
  const Wire data = selected(page);
  const auto blame = data.get<LinkDown::Blame>(word_bits(0x00, 3, 0));
  return {blame <= LinkDown::Blame::FarEnd ? blame : LinkDown::Blame::Unknown,
          data.get<LinkDown::Reason>(word_bits(0x04, 7, 0)),
          data.get<LinkDown::Reason>(word_bits(0x08, 7, 0))};
}

std::optional<BitErrors> decode_bit_errors(Wire group) {
  constexpr std::uint64_t a_century = 100ULL * 365 * 24 * 3600 * 1000;
  const Wire data = selected(group);
  if (counter_at(data, 0x08) == 0) return std::nullopt;
  std::uint64_t on_lanes = 0;
  for (unsigned lane = 0; lane < 8; ++lane) on_lanes += counter_at(data, 0x20 + 8 * lane);
  return BitErrors{
      std::chrono::milliseconds(std::min(counter_at(data, 0x00), a_century)),
      counter_at(data, 0x08),
      {std::max(on_lanes, counter_at(data, 0x18)), counter_at(data, 0x7c), counter_at(data, 0x10)}};
}

FecBlocks decode_fec_blocks(Wire group) {
  return {counter_at(selected(group), 0x78), counter_at(selected(group), 0x80)};
}

FecBlocks decode_standard_fec_blocks(Wire counters, bool rs_layout) {
  const auto sum = [&](unsigned byte, unsigned lanes) -> std::optional<std::uint64_t> {
    std::uint64_t total = 0;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const auto count = counters.get<std::uint32_t>(word_bits(byte + 4 * lane));
      if (count == UINT32_MAX) return std::nullopt;
      total += count;
    }
    return total;
  };
  return rs_layout ? FecBlocks{sum(140, 1), sum(144, 1)} : FecBlocks{sum(44, 12), sum(92, 12)};
}

Retransmissions decode_retransmissions(Wire group) {
  return {counter_at(selected(group), 0x20), counter_at(selected(group), 0x28)};
}

std::vector<HistogramBin> decode_histogram_bins(Wire data) {
  constexpr unsigned most_bins = 19;  // that the register has room for
  std::vector<HistogramBin> bins;
  for (unsigned bin = 0; bin < std::min(data.get(word_bits(0x04, 23, 16)), most_bins); ++bin) {
    const HistogramBin range{data.get<std::uint8_t>(word_bits(0x10 + 4 * bin, 5, 0)),
                             data.get<std::uint8_t>(word_bits(0x10 + 4 * bin, 21, 16))};
    if (range.most < range.fewest || (!bins.empty() && range.fewest <= bins.back().most)) break;
    bins.push_back(range);
  }
  return bins;
}

void decode_histogram(Wire group, std::vector<HistogramBin>& bins) {
  for (unsigned bin = 0; bin < bins.size(); ++bin) bins[bin].codewords = counter_at(selected(group), 8 * bin);
}

Plug decode_plug(Wire page, Lanes lanes, bool in_microwatts) {
  const Wire data = selected(page);
  const auto medium = data.get<Medium>(word_bits(0x04, 31, 28));
  Plug plug{medium <= Medium::Unplugged ? medium : Medium::Unknown, {}, in_microwatts};
  Module& module = plug.module;
  module.vendor = data.part(0x14, 16).text();
  module.part = data.part(0x24, 16).text();
  module.serial = data.part(0x3c, 16).text();
  if (plug.medium == Medium::Copper || plug.medium == Medium::Unplugged) return plug;

  // Zero stands for no reading.
  if (data.get(word_bits(0x4c, 31, 16)) != 0)
    module.celsius = module_sensor(data, 8 * 0x4c, 1, 0x80,
                                   [](std::uint16_t raw) { return static_cast<std::int16_t>(raw) / 256.0; });
  if (data.get(word_bits(0x4c, 15, 0)) != 0)
    module.supply_volts = module_sensor(data, 8 * 0x4e, 1, 0x84, [](std::uint16_t raw) { return raw / 1e4; });
  const Scale watts = [&](std::uint16_t raw) {
    constexpr std::int16_t brightest_dbm = 30;
    return in_microwatts ? raw / 1e6
                         : std::pow(10, std::min(static_cast<std::int16_t>(raw), brightest_dbm) / 10.0) / 1e3;
  };
  const unsigned in_use = std::min(static_cast<unsigned>(lanes), 8U);
  module.receive_watts = module_sensor(data, 8 * 0x50, in_use, 0x88, watts);
  module.transmit_watts = module_sensor(data, 8 * 0x60, in_use, 0x8c, watts);
  module.bias_amperes = module_sensor(data, 8 * 0x70, in_use, 0x90, [&](std::uint16_t raw) {
    return std::ldexp(raw * 2e-6, data.get<int>(word_bits(0x98, 11, 10)));
  });
  plug.has_sensors = plug.shows_sensors();
  return plug;
}

std::uint16_t high_receive_limit(Wire page) {
  return selected(page).get<std::uint16_t>(word_bits(0x88, 31, 16));
}

std::vector<std::uint8_t> decode_ambient_sensors(Wire data) {
  std::vector<std::uint8_t> sensors;
  for (std::uint8_t sensor = 1; sensor < 64; ++sensor) {
    if ((counter_at(data, 0x08) >> sensor & 1) != 0) sensors.push_back(sensor);
  }
  return sensors;
}

Temperature decode_temperature(Wire data, std::uint8_t sensor) {
  const auto celsius = [&](unsigned byte) { return data.get<std::int16_t>(word_bits(byte, 15, 0)) / 8.0; };
  Temperature temperature{sensor == 0 ? "chip" : fmt::format("ambient{}", sensor), celsius(0x04)};
  if (celsius(0x0c) > 0) temperature.limits.high_warning = celsius(0x0c);
  return temperature;
}

std::vector<Fan> decode_fans(Wire data) {
  std::vector<Fan> fans;
  for (unsigned fan = 0; fan < 16; ++fan) {
    if (data.get(word_bits(0x04, 16 + fan, 16 + fan)) != 0) fans.push_back({fan});
  }
  return fans;
}

unsigned decode_fan_speed(Wire data) {
  return data.get(word_bits(0x04, 15, 0));
}

void decode_fan_alarms(Wire data, std::vector<Fan>& fans) {
  for (Fan& fan : fans) {
    fan.too_slow = data.get(word_bits(0x00, 16 + fan.number, 16 + fan.number)) != 0;
    fan.too_fast = data.get(word_bits(0x04, 16 + fan.number, 16 + fan.number)) != 0;
  }
}

Duration decode_uptime(Wire data) {
  return std::chrono::seconds(data.get(word_bits(0x1c)));
}

}  // namespace rdmawatch::fabric
