#include "rdmawatch/health/rule.hpp"

#include <algorithm>

#include "rules/rules.hpp"

namespace rdmawatch {

void Case::raise_at(double value, std::string message, std::string next_step) {
  if (const auto severity = settings.grade(value))
    raise({*severity, std::move(message), std::move(next_step)});
}

RuleSettings settings_for(const Rule& rule, const HealthSettings& settings, const DeviceEntry& entry,
                          std::span<const PortInfo> ports) {
  RuleSettings tuned = rule.defaults;
  const auto apply = [&](const RuleTunings& tunings) {
    if (const auto tuning = tunings.find(rule.name); tuning != tunings.end()) tuning->second.apply_to(tuned);
  };
  apply(settings.rules);
  for (const Override& entry_override : settings.overrides) {
    const Selector& match = entry_override.match;
    const bool whole_device = !entry.name.empty() && !match.names_ports() && match.matches_device(entry);
    if (whole_device ||
        std::ranges::any_of(ports, [&](const PortInfo& port) { return match.matches(entry, port); })) {
      apply(entry_override.rules);
    }
  }
  return tuned;
}

RuleRun::RuleRun(const Rule& rule, const Situation& seen)
    : situation(seen), general_settings(settings_for(rule, seen.settings, {}, {})), rule_(rule) {}

void RuleRun::judge(const UnitId& unit, const DeviceEntry& entry, std::span<const PortInfo> ports,
                    const std::function<void(Case&)>& judge) {
  const RuleSettings tuned = settings_for(rule_, situation.settings, entry, ports);
  if (!tuned.enabled) return;
  Case current(tuned, judgements_[unit] = {entry.name, tuned.hold, tuned.clear_after});
  judge(current);
}

void RuleRun::each_port(const std::function<void(const PortView&, Case&)>& judge_port) {
  for (const Device* device : situation.node.devices()) {
    for (const auto& [number, port] : device->ports) {
      if (!situation.settings.is_physical(*device) || port.info.representor) continue;
      const PortView view(*device, port, situation.now.mono);
      judge(view.unit(), device->entry, {&port.info, 1}, [&](Case& current) { judge_port(view, current); });
    }
  }
}

void RuleRun::each_link(const std::function<void(const PortView&, Case&)>& judge_link) {
  each_port([&](const PortView& view, Case& current) {
    if (view.up() != false || !gives_way(view, current, {"RdmaPortDown"})) judge_link(view, current);
  });
}

void RuleRun::each_device(const std::function<void(const CounterView&, Case&)>& judge_device) {
  for (const Device* device : situation.node.devices()) {
    if (!situation.settings.is_physical(*device)) continue;
    const CounterView view(*device, device->counters, situation.now.mono);
    judge({device->id}, device->entry,
          device->info ? std::span<const PortInfo>(device->info->ports) : std::span<const PortInfo>(),
          [&](Case& current) { judge_device(view, current); });
  }
}

bool RuleRun::gives_way(const PortView& view, Case& current,
                        std::initializer_list<std::string_view> rules) const {
  const auto found = std::ranges::find_if(rules, [&](std::string_view rule) {
    return situation.alerts.severity_of(rule, view.unit()) > Severity::Info;
  });
  if (found != rules.end()) current.give_way_to(*found);
  return found != rules.end();
}

std::span<const Rule> builtin_rules() {
  static const std::vector<Rule> rules = [] {
    std::vector<Rule> all;
    for (const auto& group :
         {presence_rules(), link_rules(), signal_rules(), loss_rules(), congestion_rules(), card_rules(),
          network_rules(), daemon_rules(), fabric_rules()})
      all.insert(all.end(), group.begin(), group.end());
    return all;
  }();
  return rules;
}

const Rule& builtin_rule(std::string_view name) {
  const auto rules = builtin_rules();
  return rules[std::ranges::find(rules, name, &Rule::name) - rules.begin()];
}

std::vector<Rule> all_rules(const HealthSettings& settings) {
  std::vector<Rule> rules(builtin_rules().begin(), builtin_rules().end());
  std::ranges::transform(settings.custom_rules, std::back_inserter(rules), rule_of);
  return rules;
}

}  // namespace rdmawatch
