#include "findings.hpp"

#include "rdmawatch/node/rule_run.hpp"
#include "tuning.hpp"

namespace rdmawatch::fabric {

namespace {

constexpr RuleSettings without_a_rule{.info = 1};

}  // namespace

RuleSettings FindingCollector::settings(const Check& check, const std::string& name, PortNumber port) const {
  return check.rule.empty() ? without_a_rule : node_tuning(check.rule, context.health, name, port);
}

RuleSettings FindingCollector::settings(CheckName check, End end) const {
  return (*check).rule.empty() ? without_a_rule : cable_tuning((*check).rule, context.health, subnet, end);
}

void FindingCollector::add(Fault fault, const RuleSettings& tuned) {
  // A severity that is turned off gives way to the next lower one, or failing that to a higher.
  std::optional<Severity> allowed;
  for (const Severity severity : all_severities) {
    if (tuned.threshold(severity) &&
        (severity <= fault.severity || (!allowed && fault.severity > Severity::Info)))
      allowed = severity;
  }
  if (!tuned.enabled || !allowed) return;
  // A severity that the config adds to a rule that judges a state is meant for that state.
  const auto graded = tuned.grade(1);
  const bool added = graded && fault.check->severity == fault.severity && !fault.check->rule.empty() &&
                     tuned.threshold(*graded) == 1.0 &&
                     !builtin_rule(fault.check->rule).defaults.threshold(*graded);
  fault.severity = added ? *graded : *allowed;
  faults_.push_back(std::move(fault));
}

void FindingCollector::on_cable(CheckName check, End end, std::string message,
                                std::optional<Severity> severity) {
  const End first = subnet.first_end(end);
  add({&*check, severity.value_or((*check).severity),
       subnet.describe_cable(first) + ": " + std::move(message), id_of(subnet, first),
       subnet[first.node].name, true},
      settings(check, first));
}

void FindingCollector::on_port(CheckName check, End end, std::string message,
                               std::optional<Severity> severity) {
  add({&*check, severity.value_or((*check).severity), std::move(message), id_of(subnet, end),
       subnet[end.node].name},
      settings(*check, subnet[end.node].name, end.port));
}

void FindingCollector::on_absent(CheckName check, PortId subject, const std::string& name,
                                 std::string message) {
  add({&*check, (*check).severity, std::move(message), subject, name}, settings(*check, name, subject.port));
}

void FindingCollector::on_subnet(CheckName check, std::string message, std::optional<Severity> severity) {
  add({&*check, severity.value_or((*check).severity), std::move(message), {}, "subnet"},
      settings(*check, "", {}));
}

std::string FindingCollector::names_of(const std::vector<End>& ends) const {
  std::vector<std::string> names;
  names.reserve(ends.size());
  for (const End end : ends) names.push_back(subnet.name_of(end));
  return join_some(names);
}

std::vector<Fault> check_structure(const CheckContext& context) {
  FindingCollector found(context);
  for (const auto check : {check_managers, check_addresses, check_reach, check_link_modes, check_partitions,
                           check_routers, check_routing, check_firmware})
    check(found);
  return found.take();
}

}  // namespace rdmawatch::fabric
