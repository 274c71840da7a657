#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "rdmawatch/fabric/checks/checks.hpp"

namespace rdmawatch::fabric {
namespace {

std::vector<Fault> worst_first(std::vector<Fault> faults) {
  std::ranges::stable_sort(faults, [](const Fault& left, const Fault& right) {
    return left.severity != right.severity ? left.severity > right.severity : left.check < right.check;
  });
  std::vector<Fault> merged;
  std::map<PortId, std::size_t> cables;
  for (Fault& fault : faults) {
    if (!fault.on_cable || cables.try_emplace(fault.subject, merged.size()).second) {
      merged.push_back(std::move(fault));
      continue;
    }
    Fault& worst = merged[cables.at(fault.subject)];
    // Both messages start with the cable's name.
    const auto differs = std::ranges::mismatch(worst.message, fault.message).in2 - fault.message.begin();
    worst.message += " Also" + fault.message.substr(fault.message.rfind(": ", differs));
    if (fault.check != worst.check && std::ranges::count(worst.also, fault.check) == 0)
      worst.also.push_back(fault.check);
  }
  return merged;
}

}  // namespace

Health Assessment::health() const {
  const Severity worst = faults.empty() ? Severity::Info : faults.front().severity;
  if (worst > Severity::Info) return worst == Severity::Critical ? Health::Critical : Health::Warning;
  return unchecked.empty() ? Health::Ok : Health::Unknown;
}

Assessment assess(const CheckContext& context, std::vector<Fault> faults) {
  Assessment assessment{worst_first(std::move(faults)), context.snapshot.unchecked};
  std::ranges::move(gaps_in(context.counters), std::back_inserter(assessment.unchecked));
  const auto read_once = std::ranges::count_if(context.snapshot.subnet.linked_ends, [&](End end) {
    const PortTrend* trend = context.trends.find(id_of(context.snapshot.subnet, end));
    return context.brief && trend != nullptr && trend->span == Duration::zero();
  });
  const auto blind = std::ranges::count_if(context.snapshot.subnet.linked_ends, [&](End end) {
    const PortTrend* trend = context.trends.find(id_of(context.snapshot.subnet, end));
    return trend != nullptr && trend->blind();
  });
  if (blind > 0)
    assessment.unchecked.push_back(
        {"counters",
         fmt::format("ports whose symbol or receive errors are stuck at the maximum: {}", blind)});
  if (read_once > 0)
    assessment.unchecked.push_back(
        {"counters", fmt::format("{} ports gave their counters only once", read_once)});
  return assessment;
}

}  // namespace rdmawatch::fabric
