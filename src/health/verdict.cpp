#include "rdmawatch/health/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

std::string list_faults(const std::vector<Alert>& alerts) {
  std::vector<std::string> faults;
  for (const Alert& alert : alerts) {
    if (alert.severity > Severity::Info)
      faults.push_back(alert.key.rule + " " + describe_subject(alert) +
                       (alert.clearing ? " (clearing)" : ""));
  }
  return join_some(faults);
}

}  // namespace

std::string_view to_string(Health health) {
  constexpr auto names = std::to_array<std::string_view>({"ok", "warning", "critical", "unknown"});
  return names.at(static_cast<std::size_t>(health));
}

std::string Verdict::headline() const {
  std::string text = summary;
  if (!pending.empty()) text += "; pending: " + list_faults(pending);
  if (maintenance.empty()) return text;
  std::vector<std::string> subjects;
  subjects.reserve(maintenance.size());
  for (const Work& work : maintenance) subjects.push_back(work.subject());
  const Work last = std::ranges::max(maintenance, {}, &Work::end);
  return fmt::format("{}; maintenance on {} until {}", text, join_some(subjects),
                     format_clock(last.end, last.start));
}

std::string describe(const Signature& signature) {
  return (signature.by.empty() ? "" : " by " + signature.by) +
         (signature.note.empty() ? "" : " (" + signature.note + ")");
}

Verdict verdict_on(std::vector<Alert> alerts, std::vector<Alert> pending, std::vector<Work> maintenance) {
  std::erase_if(pending, [](const Alert& alert) { return alert.severity == Severity::Info; });
  Verdict verdict{.summary = list_faults(alerts),
                  .alerts = std::move(alerts),
                  .pending = std::move(pending),
                  .maintenance = std::move(maintenance)};
  if (!verdict.summary.empty())
    verdict.health =
        verdict.alerts.front().severity == Severity::Critical ? Health::Critical : Health::Warning;
  return verdict;
}

}  // namespace rdmawatch
