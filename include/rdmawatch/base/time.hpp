#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "rdmawatch/base/result.hpp"

namespace rdmawatch {

using namespace std::chrono_literals;

using Duration = std::chrono::nanoseconds;
using MonoTime = std::chrono::steady_clock::time_point;
using WallTime = std::chrono::system_clock::time_point;

// One moment on both clocks. Decisions use `mono`, which never steps; `wall` is for people and the store.
struct Instant {
  MonoTime mono;
  WallTime wall;

  static Instant now();
  Instant operator+(Duration step) const { return {mono + step, wall + step}; }
  Instant operator-(Duration step) const { return {mono - step, wall - step}; }
};

double to_seconds(Duration duration);
Duration from_seconds(double seconds);
double to_unix_seconds(WallTime time);
WallTime from_unix_seconds(double seconds);

// Accepts "250ms", "15s", "1.5m", "1h30m", "5 min", "35d" and a bare "0"; at most ten years.
Result<Duration> parse_duration(std::string_view text);
// Exact to the millisecond, and readable by parse_duration: "1m30s".
std::string format_duration(Duration duration);
// The two largest units only, for people: "2h5m".
std::string format_age(Duration age);
// "12.3 µs"
std::string format_latency(Duration latency);
// RFC 3339 in UTC, to the second.
std::string format_time(WallTime time);
// In the local zone: "01:26 CET", after the date unless that is `today`'s.
enum class Precision { Minute, Second };
std::string format_clock(WallTime time, WallTime today, Precision precision = Precision::Minute);
// The same with its date, for a sentence that is kept: "2026-03-01 01:26:07 CET".
std::string format_dated(WallTime time);
// "5m ago", "in 2h"
std::string format_distance(WallTime time, WallTime now);
// "01:26:07 CET (5m ago)"
std::string format_moment(WallTime time, WallTime now);
// An age ("2h"), a time of day ("02:13", the last one before `now`), a date with or without a time, or RFC
// 3339. Without a zone it is local.
Result<WallTime> parse_moment(std::string_view text, WallTime now);

}  // namespace rdmawatch
