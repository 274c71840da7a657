#include "rdmawatch/health/judgement_builder.hpp"

#include <algorithm>

namespace rdmawatch {

std::optional<Severity> UnitAlerts::severity_of(RuleId rule) const {
  const auto found = about_to_fire.find(rule);
  return std::max(tracker.severity_of(rule, unit),
                  found != about_to_fire.end() ? std::optional(found->second) : std::nullopt);
}

bool applies(const Precedence& precedence, const LinkFacts& link) {
  using enum Precedence::When;
  const auto when = precedence.when;
  return when == Always || (when == WhileDown && link.up == false) ||
         (when == WithoutLink && link.up.has_value() && link.linked == false) ||
         (when == AwaitingManager && link.awaits_subnet_manager) || (when == OnBond && link.bonded);
}

JudgementBuilder::JudgementBuilder(const Rule& judging, const RuleSettings& tuned, Subject subject)
    : rule(judging),
      settings(tuned),
      subject_(std::move(subject)),
      judgement_{subject_.device, tuned.hold, tuned.clear_after} {}

Finding& JudgementBuilder::raise(Severity severity, double value, Details details) {
  const Duration window = rule.uses(RuleSetting::Window) ? settings.window : Duration::zero();
  return judgement_.findings.emplace_back(
      Finding{.severity = severity,
              .rule = rule.name,
              .subject = subject_,
              .evidence = {rule.measure, value, settings.threshold(severity), window},
              .details = std::move(details),
              .next_step = rule.next_step});
}

void JudgementBuilder::raise_at(double value, Details details, const std::optional<std::string>& next_step) {
  if (const auto severity = settings.grade(value))
    raise(*severity, value, std::move(details)).next_step = next_step.value_or(rule.next_step);
}

void JudgementBuilder::limit_to(Severity worst) {
  for (Finding& finding : judgement_.findings) {
    finding.severity = std::min(finding.severity, worst);
    if (finding.expiry) finding.expiry->severity = std::min(finding.expiry->severity, worst);
  }
}

void JudgementBuilder::drain_only_if(bool condition) {
  for (Finding& finding : judgement_.findings) finding.may_drain &= condition;
}

bool JudgementBuilder::gives_way(const LinkFacts& link, const UnitAlerts& alerts) {
  const auto stronger = std::ranges::find_if(rule.gives_way_to, [&](const Precedence& other) {
    return applies(other, link) && alerts.severity_of(other.rule) > Severity::Info;
  });
  if (stronger != rule.gives_way_to.end()) give_way_to(stronger->rule);
  return judgement_.superseded_by.has_value();
}

}  // namespace rdmawatch
