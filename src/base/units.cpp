#include "rdmawatch/base/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

struct Scaled {
  double value;
  std::string_view prefix;
};

Scaled scale(double value) {
  constexpr auto prefixes = std::to_array<std::string_view>({"", "k", "M", "G", "T", "P", "E"});
  std::size_t step = 0;
  for (; std::abs(value) >= 999.5 && step + 1 < prefixes.size(); ++step) value /= 1000;
  return {value, prefixes[step]};
}

}  // namespace

Result<BitRate> parse_bit_rate(std::string_view text) {
  constexpr auto endings =
      std::to_array<std::string_view>({"", "b", "b/s", "b/sec", "bit", "bit/s", "bps", "be"});
  std::string_view rest = trim(text);
  const auto number = take_number(rest);
  rest = trim(rest);
  const std::string unit = lowercase(rest);
  const auto power = unit.empty() ? std::string_view::npos : std::string_view("mgt").find(unit[0]);
  if (!number || *number <= 0 || power == std::string_view::npos ||
      std::ranges::find(endings, unit.substr(1)) == endings.end()) {
    return Error{fmt::format("'{}' is not a link rate; write it as 400Gb/s", text)};
  }
  if (rest.substr(1).starts_with("B/")) {
    return Error{fmt::format("'{}' reads as bytes a second; write link rates in bits, as 400Gb/s", text)};
  }
  return BitRate{*number * 1e6 * std::pow(1000.0, static_cast<double>(power))};
}

std::string format_bit_rate(BitRate rate) {
  const auto [value, prefix] = scale(rate.bits_per_second);
  return fmt::format("{:.3g} {}b/s", value, prefix);
}

std::string format_quantity(double value) {
  const auto [scaled, prefix] = scale(value);
  return fmt::format("{:.3g}{}{}", scaled, prefix.empty() ? "" : " ", prefix);
}

std::string format_times(std::uint64_t count) {
  return count == 1 ? "once" : count == 2 ? "twice" : fmt::format("{} times", count);
}

std::string format_percent(double ratio) {
  return ratio >= 1 ? fmt::format("{:.0f}%", ratio * 100) : fmt::format("{:.3g}%", ratio * 100);
}

}  // namespace rdmawatch
