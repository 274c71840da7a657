#include "findings.hpp"

#include <algorithm>

#include "rdmawatch/fabric/topology/names.hpp"
#include "tuning.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr RuleSettings without_a_rule{.info = 1};

// A severity that is turned off gives way to the next lower one, or failing that to a higher.
std::optional<Severity> allowed_severity(Severity wanted, const RuleSettings& tuned) {
  std::optional<Severity> allowed;
  for (const Severity severity : all_severities) {
    if (tuned.threshold(severity) && (severity <= wanted || (!allowed && wanted > Severity::Info)))
      allowed = severity;
  }
  return allowed;
}

}  // namespace

UnitId unit_of(PortId port) {
  return {{"guid:" + to_string(port.guid)}, unless_whole_node(port.port)};
}

PortId port_of(const UnitId& unit) {
  const std::string_view text = unit.device.text;
  return {parse_written_guid(text.substr(text.find(':') + 1)).value_or(Guid{}),
          unit.port.value_or(PortNumber{})};
}

RuleSettings FindingCollector::settings(const Check& check, const std::string& name, PortNumber port) const {
  return check.rule ? node_tuning(rule_of(*check.rule), context.health, name, port) : without_a_rule;
}

RuleSettings FindingCollector::settings(CheckName check, End end) const {
  const auto rule = (*check).rule;
  return rule ? cable_tuning(rule_of(*rule), context.health, subnet, end) : without_a_rule;
}

Subject FindingCollector::cable_subject(End end) const {
  return {.unit = unit_of(id_of(subnet, end)), .device = subnet[end.node].name, .is_cable = true};
}

void FindingCollector::label(Finding& finding, const Check& check, std::optional<End> cable) const {
  finding.subject.part = {.check = std::string(check.name)};
  if (!check.next_step.empty()) finding.next_step = check.next_step;
  if (cable && subnet[*cable].peer) finding.peers = {subnet.name_of(*subnet[*cable].peer)};
}

Finding* FindingCollector::add(const Check& check, const RuleSettings& tuned, Subject subject,
                               std::string message, std::optional<Severity> severity,
                               std::optional<End> cable) {
  const Severity wanted = severity.value_or(check.severity);
  const auto allowed = allowed_severity(wanted, tuned);
  if (!tuned.enabled || !allowed) return nullptr;
  Finding finding{.severity = *allowed, .subject = std::move(subject), .details = std::move(message)};
  if (check.rule) {
    const Rule& rule = rule_of(*check.rule);
    finding.rule = rule.name;
    finding.next_step = rule.next_step;
    // A severity that the config adds to a rule that judges a state is meant for that state.
    const auto graded = tuned.grade(1);
    if (graded && wanted == check.severity && tuned.threshold(*graded) == 1.0 &&
        !rule.defaults.threshold(*graded))
      finding.severity = *graded;
  }
  finding.evidence.limit = tuned.threshold(finding.severity);
  label(finding, check, cable);
  return &findings_.emplace_back(std::move(finding));
}

Finding* FindingCollector::on_cable(CheckName check, End end, std::string message,
                                    std::optional<Severity> severity) {
  const End first = subnet.first_end(end);
  return add(*check, settings(check, first), cable_subject(first), std::move(message), severity, first);
}

void FindingCollector::on_port(CheckName check, End end, std::string message,
                               std::optional<Severity> severity) {
  const std::string& name = subnet[end.node].name;
  add(*check, settings(*check, name, end.port), {unit_of(id_of(subnet, end)), name}, std::move(message),
      severity);
}

Finding* FindingCollector::on_absent(CheckName check, PortId subject, const std::string& name,
                                     std::string message, std::optional<Severity> severity) {
  return add(*check, settings(*check, name, subject.port), {unit_of(subject), name}, std::move(message),
             severity);
}

void FindingCollector::on_subnet(CheckName check, std::string message, std::optional<Severity> severity) {
  add(*check, settings(*check, "", {}), {unit_of({}), "subnet"}, std::move(message), severity);
}

std::string FindingCollector::names_of(const std::vector<End>& ends) const {
  std::vector<std::string> names;
  names.reserve(ends.size());
  for (const End end : ends) names.push_back(subnet.name_of(end));
  return join_some(names);
}

std::vector<Finding> check_structure(const CheckContext& context) {
  FindingCollector found(context);
  for (const auto check : {check_managers, check_addresses, check_reach, check_link_modes, check_partitions,
                           check_routers, check_routing, check_firmware})
    check(found);
  return found.take();
}

}  // namespace rdmawatch::fabric
