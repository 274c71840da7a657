#include "rdmawatch/base/time.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

struct TimeUnit {
  std::string_view suffix;
  Duration length;
};

constexpr auto printed_units =
    std::to_array<TimeUnit>({{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}});
constexpr auto other_units = std::to_array<TimeUnit>({{"w", 7 * 24h},
                                                      {"us", 1us},
                                                      {"µs", 1us},
                                                      {"day", 24h},
                                                      {"days", 24h},
                                                      {"hour", 1h},
                                                      {"hours", 1h},
                                                      {"min", 1min},
                                                      {"minute", 1min},
                                                      {"minutes", 1min},
                                                      {"sec", 1s},
                                                      {"second", 1s},
                                                      {"seconds", 1s}});
constexpr Duration longest = 3650 * 24h;

std::optional<Duration> unit_length(std::string_view suffix) {
  for (const auto& unit : printed_units) {
    if (unit.suffix == suffix) return unit.length;
  }
  for (const auto& unit : other_units) {
    if (unit.suffix == suffix) return unit.length;
  }
  return std::nullopt;
}

}  // namespace

double to_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

double to_unix_seconds(WallTime time) {
  return to_seconds(std::chrono::round<std::chrono::milliseconds>(time.time_since_epoch()));
}

WallTime from_unix_seconds(double seconds) {
  return WallTime(std::chrono::round<std::chrono::milliseconds>(from_seconds(seconds)));
}

Result<Duration> parse_duration(std::string_view text) {
  const Error malformed{fmt::format(
      "'{}' is not a duration; write a number and a unit, such as 500ms, 15s, 5m, 2h or 35d", text)};
  std::string_view rest = trim(text);
  if (rest == "0") return Duration::zero();
  if (rest.empty()) return malformed;
  double seconds = 0;
  while (!rest.empty()) {
    const auto number = take_number(rest);
    rest = trim(rest);
    const auto suffix = rest.substr(0, rest.find_first_of("0123456789 "));
    const auto length = unit_length(lowercase(suffix));
    if (!number || *number < 0 || !length) return malformed;
    seconds += *number * to_seconds(*length);
    rest = trim(rest.substr(suffix.size()));
  }
  if (seconds > to_seconds(longest)) return Error{fmt::format("'{}' is longer than ten years", text)};
  return from_seconds(seconds);
}

std::string format_duration(Duration duration) {
  std::string text;
  for (const auto& unit : printed_units) {
    if (duration >= unit.length) text += fmt::format("{}{}", duration / unit.length, unit.suffix);
    duration %= unit.length;
  }
  return !text.empty() ? text : duration < 1us ? "0s" : fmt::format("{}us", duration / 1us);
}

std::string format_age(Duration age) {
  const Duration precision = age >= 24h ? 1h : age >= 1h ? 1min : age >= 1s ? Duration(1s) : 1ms;
  return format_duration((age + precision / 2) / precision * precision);
}

std::string format_latency(Duration latency) {
  const double seconds = to_seconds(latency);
  if (seconds >= 0.9995) return fmt::format("{:.3g} s", seconds);
  return seconds >= 0.9995e-3 ? fmt::format("{:.3g} ms", seconds * 1e3)
                              : fmt::format("{:.3g} µs", seconds * 1e6);
}

std::string format_time(WallTime time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &fields)};
}

}  // namespace rdmawatch
