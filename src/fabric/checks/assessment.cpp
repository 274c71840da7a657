#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "findings.hpp"

namespace rdmawatch::fabric {
namespace {

std::vector<Finding> worst_first(std::vector<Finding> findings) {
  const auto rank = [](const Finding& finding) {
    return std::ranges::find(check_table, finding.subject.part.check, &Check::name);
  };
  std::ranges::stable_sort(findings, [&](const Finding& left, const Finding& right) {
    return left.severity != right.severity ? left.severity > right.severity : rank(left) < rank(right);
  });
  std::vector<Finding> merged;
  std::map<UnitId, std::size_t> cables;
  for (Finding& finding : findings) {
    const bool leads =
        !finding.subject.is_cable || cables.try_emplace(finding.subject.unit, merged.size()).second;
    (leads ? merged : merged[cables.at(finding.subject.unit)].also).push_back(std::move(finding));
  }
  return merged;
}

}  // namespace

Health Assessment::health() const {
  const Severity worst = findings.empty() ? Severity::Info : findings.front().severity;
  if (worst > Severity::Info) return worst == Severity::Critical ? Health::Critical : Health::Warning;
  return unchecked.empty() ? Health::Ok : Health::Unknown;
}

Assessment assess(const CheckContext& context, std::vector<Finding> findings) {
  Assessment assessment{worst_first(std::move(findings)), context.snapshot.unchecked};
  std::ranges::move(gaps_in(context.counters), std::back_inserter(assessment.unchecked));
  if (context.phy != nullptr)
    std::ranges::move(gaps_in(context.phy->latest(), context.snapshot.subnet, context.from_scan),
                      std::back_inserter(assessment.unchecked));
  const auto read_once = std::ranges::count_if(context.snapshot.subnet.linked_ends, [&](End end) {
    const PortTrend* trend = context.trends.find(id_of(context.snapshot.subnet, end));
    return context.from_scan && trend != nullptr && trend->span == Duration::zero();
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
