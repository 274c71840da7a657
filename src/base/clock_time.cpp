// Times as people read and write them.
#include <fmt/format.h>

#include <array>
#include <ctime>
#include <optional>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/base/time.hpp"

namespace rdmawatch {
namespace {

std::tm local_fields(WallTime time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm fields{};
  localtime_r(&seconds, &fields);
  return fields;
}

std::string in_local_zone(WallTime time, const std::string& format) {
  const std::tm fields = local_fields(time);
  std::array<char, 48> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format.c_str(), &fields)};
}

// Moves `rest` past what fits the format.
bool take(const char*& rest, const char* format, std::tm& fields) {
  std::tm read = fields;
  const char* end = strptime(rest, format, &read);
  if (end == nullptr) return false;
  rest = end;
  fields = read;
  return true;
}

// East of Greenwich. The local zone's names are allowed, so that our own output can be pasted.
Result<std::optional<Duration>> parse_zone(const std::string& text, WallTime now) {
  using Offset = std::optional<Duration>;
  if (text == "z" || text == "utc" || text == "gmt") return Offset(0s);
  if (text.empty()) return Offset();
  constexpr Duration half_a_year = 183 * 24h;
  for (const WallTime season : {now, now - half_a_year / 2, now - half_a_year}) {
    if (text == lowercase(in_local_zone(season, "%Z")))
      return Offset(std::chrono::seconds(local_fields(season).tm_gmtoff));
  }
  std::tm fields{};
  const char* rest = text.c_str();
  if (take(rest, "%z", fields) && *rest == 0) return Offset(std::chrono::seconds(fields.tm_gmtoff));
  return Error{};
}

WallTime moment_of(std::tm fields, std::optional<Duration> zone) {
  fields.tm_isdst = -1;
  return zone ? std::chrono::system_clock::from_time_t(timegm(&fields)) - *zone
              : std::chrono::system_clock::from_time_t(mktime(&fields));
}

bool is_a_date(const std::tm& fields) {
  using namespace std::chrono;
  const year_month_day date{year(fields.tm_year + 1900), month(fields.tm_mon + 1), day(fields.tm_mday)};
  return date.ok() && date.year() >= year(1971) && date.year() < year(2200);
}

}  // namespace

std::string format_clock(WallTime time, WallTime today, Precision precision) {
  const std::string date = in_local_zone(time, "%F ");
  return (date == in_local_zone(today, "%F ") ? "" : date) +
         in_local_zone(time, precision == Precision::Minute ? "%R %Z" : "%T %Z");
}

std::string format_dated(WallTime time) {
  return in_local_zone(time, "%F %T %Z");
}

std::string format_distance(WallTime time, WallTime now) {
  const Duration distance = std::chrono::abs(now - time);
  if (distance < 1s) return "just now";
  const std::string age =
      format_age(distance < 1min ? distance : std::chrono::round<std::chrono::minutes>(distance));
  return time < now ? age + " ago" : "in " + age;
}

std::string format_moment(WallTime time, WallTime now) {
  return fmt::format("{} ({})", format_clock(time, now, Precision::Second), format_distance(time, now));
}

Result<WallTime> parse_moment(std::string_view text, WallTime now) {
  const Error malformed{
      fmt::format("'{}' is not a time; write an age such as 2h, or 02:13, or 2026-03-01 02:13, or RFC 3339",
                  printable(text.substr(0, 80)))};
  const std::string lower = lowercase(trim(text));
  if (lower == "now") return now;
  if (const auto age = parse_duration(lower.ends_with(" ago") ? lower.substr(0, lower.size() - 4) : lower))
    return now - *age;

  std::tm fields{};
  const char* rest = lower.c_str();
  const bool has_date = take(rest, "%Y-%m-%d", fields);
  if (has_date && *rest == 't') ++rest;
  const bool has_time = take(rest, " %H:%M:%S", fields) || take(rest, " %H:%M", fields);
  std::string_view tail = rest;
  // A fraction of a second is below what anything here resolves.
  if (has_time && tail.starts_with('.'))
    tail.remove_prefix(std::min(tail.find_first_not_of(".0123456789"), tail.size()));
  const auto zone = parse_zone(std::string(trim(tail)), now);
  if (!zone || (has_date ? !is_a_date(fields) : !has_time)) return malformed;
  if (has_date) return moment_of(fields, *zone);
  // From tomorrow on, since another zone may be a day ahead.
  const std::tm today = local_fields(now);
  fields.tm_year = today.tm_year;
  fields.tm_mon = today.tm_mon;
  for (fields.tm_mday = today.tm_mday + 1; moment_of(fields, *zone) > now;) --fields.tm_mday;
  return moment_of(fields, *zone);
}

}  // namespace rdmawatch
