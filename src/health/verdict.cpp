#include "rdmawatch/health/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {

std::string_view to_string(Health health) {
  constexpr auto names = std::to_array<std::string_view>({"ok", "warning", "critical", "unknown"});
  return names.at(static_cast<std::size_t>(health));
}

Verdict verdict_on(std::vector<Alert> alerts) {
  Verdict verdict{.alerts = std::move(alerts)};
  std::vector<std::string> faults;
  for (const Alert& alert : verdict.alerts) {
    if (alert.severity > Severity::Info) faults.push_back(alert.key.rule + " " + describe_subject(alert));
  }
  if (faults.empty()) return verdict;
  verdict.health = verdict.alerts.front().severity == Severity::Critical ? Health::Critical : Health::Warning;
  verdict.summary = join_some(faults);
  return verdict;
}

}  // namespace rdmawatch
