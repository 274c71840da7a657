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

Verdict judge_node(const Monitor& monitor, Instant now) {
  Verdict verdict = verdict_on(monitor.alerts());
  std::vector<std::string> unread;
  for (const Device* device : monitor.node().devices()) {
    if (!device->info) unread.push_back(device->entry.name);
    for (const auto& [number, port] : device->ports) {
      if (port.info.representor) continue;
      const auto up = PortView(*device, port, now.mono).up();
      ++verdict.ports;
      if (up == true) ++verdict.ports_up;
      if (!up.has_value()) unread.push_back(unit_name(device->entry.name, number));
    }
  }
  if (!verdict.summary.empty()) return verdict;
  if (monitor.node().devices().empty()) {
    verdict.summary = "no RDMA devices";
  } else if (!unread.empty()) {
    verdict.summary = "cannot read the state of " + join(unread, ", ");
  } else {
    verdict.summary = fmt::format("{} of {} ports up", verdict.ports_up, verdict.ports);
    if (verdict.ports_up > 0) verdict.health = Health::Ok;
  }
  return verdict;
}

}  // namespace rdmawatch
