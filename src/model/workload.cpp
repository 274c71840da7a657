#include "rdmawatch/model/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "rdmawatch/model/growth_window.hpp"

namespace rdmawatch {

std::string to_string(const Workload& workload) {
  const std::string pod =
      "pod " + (workload.pod_namespace.empty() ? "" : workload.pod_namespace + "/") + workload.pod;
  return workload.job.empty() ? pod : "job " + workload.job + (workload.pod.empty() ? "" : " in " + pod);
}

bool WorkloadLog::is_present(const Workload& workload) const {
  return std::ranges::any_of(uses_, [&](const Use& use) { return !use.ended && use.workload == workload; });
}

std::vector<Event> WorkloadLog::take(const NamedUnit& device, const PortUses& uses, Instant at) {
  constexpr std::size_t most_kept = 2048;
  std::vector<Event> events;
  const auto tell = [&](std::string message) {
    events.push_back({.at = at.wall, .kind = EventKind::Workload, .message = std::move(message)});
  };
  std::set<PortUse> fresh(uses.begin(), uses.end());
  for (Use& use : uses_) {
    if (use.ended || use.port.unit.device != device.unit.device) continue;
    use.port.device = device.device;
    if (fresh.erase({*use.port.unit.port, use.workload}) > 0) continue;
    use.ended = at;
    if (!is_present(use.workload))
      tell(fmt::format("{} stopped using RDMA, after {}", to_string(use.workload),
                       format_age(at.mono - use.began.mono)));
  }
  for (const auto& [port, workload] : fresh) {
    if (!is_present(workload))
      tell(fmt::format("{} began to use RDMA, on {}", to_string(workload), unit_name(device.device, port)));
    uses_.push_back({{{device.unit.device, port}, device.device}, workload, at});
  }
  std::size_t excess = uses_.size() - std::min(uses_.size(), most_kept);
  std::erase_if(uses_, [&](const Use& use) {
    if (!use.ended || (excess == 0 && at.mono - use.ended->mono <= longest_window)) return false;
    if (excess > 0) --excess;
    return true;
  });
  return events;
}

std::vector<Workload> WorkloadLog::on(const UnitId& unit, WallTime since, WallTime until) const {
  std::set<Workload> found;
  for (const Use& use : uses_) {
    if (unit.contains(use.port.unit) && use.began.wall <= until && (!use.ended || use.ended->wall >= since))
      found.insert(use.workload);
  }
  return {found.begin(), found.end()};
}

}  // namespace rdmawatch
