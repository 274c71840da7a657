#include "rdmawatch/health/alert.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rdmawatch {

std::string describe(const Part& part) {
  std::string text;
  if (!part.member.empty()) text += " " + part.member;
  if (!part.priority.empty()) text += " priority " + part.priority;
  if (!part.direction.empty()) text += " " + part.direction;
  if (!part.peer.empty()) text += " to " + part.peer;
  if (!part.check.empty()) text += " " + part.check;
  return text;
}

std::string describe_subject(const Alert& alert) {
  return (alert.device.empty() ? "this node" : unit_name(alert.device, alert.key.unit.port)) +
         describe(alert.key.part);
}

std::string describe(const Alert& alert) {
  if (!alert.clearing) return alert.message;
  using enum RuleId;
  const auto is_among = [&](std::initializer_list<RuleId> rules) {
    return std::ranges::any_of(rules, [&](RuleId rule) { return alert.key.is_of(rule); });
  };
  const auto [since, until] = *alert.clearing;
  const std::string times = fmt::format("since {}; the alert clears at {}.", format_clock(since, until),
                                        format_clock(until, until));
  if (is_among({PortDown, NoSubnetManager, FabricLinkLost})) return "It is up " + times;
  if (is_among({DeviceMissing, FabricSwitchDown})) return "It is back " + times;
  return fmt::format("It has been over {} The fault was: {}", times, alert.message);
}

std::optional<Evidence> number_behind(const Alert& alert) {
  return alert.evidence && alert.evidence->measure != Measure::State &&
                 alert.evidence->measure != Measure::Level
             ? alert.evidence
             : std::nullopt;
}

bool is_about_cable(const Alert& alert) {
  const Rule* rule = find_builtin_rule(alert.key.rule);
  return rule != nullptr && rule->about == About::Cable && alert.key.unit.port;
}

bool is_own_fault(std::string_view rule, Severity severity, bool may_drain) {
  const Rule* builtin = find_builtin_rule(rule);
  const Drains drains = builtin != nullptr ? builtin->drains : Drains::IfCritical;
  return may_drain && drains != Drains::Never &&
         severity >= (drains == Drains::Always ? Severity::Warning : Severity::Critical);
}

}  // namespace rdmawatch
