// The gate before a job.
#include <fmt/format.h>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/node_health.hpp"

namespace rdmawatch {

Readiness judge_readiness(const NodeHealth& health, Instant now) {
  using enum RuleId;
  const RuleContext context = health.context(now);
  std::vector<std::string> own;
  std::vector<std::string> others;
  for (const RuleId id : {DeviceMissing, PortDown, LinkDegraded, PcieDegraded, NoSubnetManager}) {
    for (const auto& [unit, judgement] : run_rule(rule_of(id), context).judgements) {
      for (const Finding& finding : judgement.findings) {
        const std::string fault = finding.rule + " " + unit_name(judgement.device, unit.port);
        if (is_own_fault(finding.rule, finding.severity, finding.may_drain)) {
          own.push_back(fault);
        } else if (finding.severity == Severity::Critical && (id == NoSubnetManager || id == PortDown)) {
          others.push_back(fault);
        }
      }
    }
  }
  if (!own.empty()) return {Readiness::Answer::OwnFault, join_some(own)};

  // What alerts say is of the past, but the verdict also knows what cannot be read or has yet to come up.
  Verdict verdict = verdict_on({}, {}, context.work.current());
  judge_ports(health, now, verdict);
  if (!others.empty()) verdict.summary = join_some(others);
  const bool ready = verdict.health == Health::Ok && others.empty() && verdict.maintenance.empty();
  return {ready ? Readiness::Answer::Ready : Readiness::Answer::Unknown, verdict.headline()};
}

}  // namespace rdmawatch
