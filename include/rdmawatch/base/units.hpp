#pragma once

#include <compare>
#include <string>
#include <string_view>

#include "rdmawatch/base/result.hpp"

namespace rdmawatch {

struct BitRate {
  double bits_per_second = 0;

  static constexpr BitRate gigabits(double count) { return {count * 1e9}; }
  static constexpr BitRate from_bytes_per_second(double bytes) { return {bytes * 8}; }
  constexpr double bytes_per_second() const { return bits_per_second / 8; }
  auto operator<=>(const BitRate&) const = default;
};

// Accepts "400G", "400Gb/s", "400 Gb/sec", "400Gbps", "100GbE" and "2500 Mb/s".
Result<BitRate> parse_bit_rate(std::string_view text);
// "400 Gb/s"
std::string format_bit_rate(BitRate rate);
// Three significant digits and an SI prefix: "1.23 M".
std::string format_quantity(double value);
// A ratio from 0 to 1 as "0.02%".
std::string format_percent(double ratio);
// "once", "twice", "3 times"
std::string format_times(std::uint64_t count);

}  // namespace rdmawatch
