#include "period.hpp"

#include <fmt/format.h>

namespace rdmawatch::cli {

void PeriodFlags::declare(Options& options, const char* since_help) {
  options.value("--since", "TIME", since_, since_help);
  options.value("--until", "TIME", until_,
                "An age such as 2h, or 02:13, or '2026-03-01 02:13', or RFC 3339 (default: now)");
}

std::pair<WallTime, WallTime> PeriodFlags::resolve(Duration usual_length, WallTime now) const {
  WallTime until = until_ ? moment_flag("--until", *until_, now) : now;
  const WallTime since = since_ ? moment_flag("--since", *since_, now) : std::min(until, now) - usual_length;
  // At 02:30, "from 02:00 until 03:00" means up to now.
  const bool is_time_of_day = until_ && until_->find(':') < 3;
  if (is_time_of_day && until < since && since < until + 24h && until + 24h > now && since_->find(':') < 3)
    until = now;
  until = std::min(until, now);
  if (since > until - 1s)
    throw CommandError(fmt::format("--since ({}) must be at least 1s before {} ({})",
                                   format_clock(since, now, Precision::Second), until_ ? "--until" : "now",
                                   format_clock(until, now, Precision::Second)),
                       Exit::Usage);
  return {since, until};
}

std::optional<std::string> PeriodFlags::parameter(std::string_view flag,
                                                  const std::optional<std::string>& text) const {
  if (!text) return std::nullopt;
  const WallTime now = Instant::now().wall;
  const auto [since, until] = resolve(1s, now);
  const WallTime moment = flag == "--since" ? since : until;
  if (moment == now) return std::nullopt;
  return text->find_first_of(":-") == std::string::npos ? format_duration(now - moment) : format_time(moment);
}

}  // namespace rdmawatch::cli
