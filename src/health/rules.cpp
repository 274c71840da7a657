#include "rdmawatch/health/rules.hpp"

#include <algorithm>
#include <cassert>

namespace rdmawatch {

bool Rule::uses(RuleSetting setting) const {
  return std::ranges::count(settings, setting) > 0;
}

const Rule& rule_of(RuleId id) {
  const Rule& rule = builtin_rules()[static_cast<std::size_t>(id)];
  assert(rule.id == id && "the table is not in the enum's order");
  return rule;
}

const Rule* find_builtin_rule(std::string_view name) {
  const auto found = std::ranges::find(builtin_rules(), name, &Rule::name);
  return found != builtin_rules().end() ? &*found : nullptr;
}

Rule rule_of(const CustomRule& custom) {
  Rule rule{.id = RuleId::Custom,
            .name = custom.name,
            .raised_by = custom.on_fabric ? RaisedBy::Both : RaisedBy::Node,
            .measure = custom.measure,
            .next_step = custom.next_step,
            .custom = custom};
  // The floor is for packets; few other counters ever grow that fast.
  if (custom.per && custom.per->counter->kind != CounterKind::Traffic) rule.defaults.min_packet_rate = 0;
  custom.tuning.apply_to(rule.defaults);
  if (custom.measure != Measure::Value) rule.settings = {RuleSetting::Window, RuleSetting::MinCount};
  if (custom.per) rule.settings.push_back(RuleSetting::MinPacketRate);
  return rule;
}

std::vector<Rule> all_rules(const HealthSettings& settings) {
  std::vector<Rule> rules(builtin_rules().begin(), builtin_rules().end());
  for (const CustomRule& custom : settings.custom_rules) rules.push_back(rule_of(custom));
  return rules;
}

std::vector<std::pair<std::string, Selector>> selectors_of(const HealthSettings& settings, RaisedBy daemon) {
  std::vector<std::pair<std::string, Selector>> found;
  const auto add = [&](const std::string& key, const std::vector<Selector>& selectors) {
    for (const Selector& selector : selectors) {
      if (selector != Selector{}) found.emplace_back(key, selector);
    }
  };
  if (daemon == RaisedBy::Node) {
    add("devices.include", settings.filter.include);
    add("devices.exclude", settings.filter.exclude);
    add("devices.virtual_functions", settings.virtual_functions);
    // A selector that matches nothing at all raises RdmaDeviceMissing instead.
    for (const Expectation& expected : settings.expectations) {
      if (expected.match.items().size() > 1) add("expect", {expected.match});
    }
  }
  const std::vector<Rule> rules = all_rules(settings);
  for (const Override& entry : settings.overrides) {
    if (std::ranges::any_of(
            rules, [&](const Rule& rule) { return rule.runs_on(daemon) && entry.rules.contains(rule.name); }))
      add("overrides", {entry.match});
  }
  for (const Rule& rule : rules) {
    if (rule.custom && rule.runs_on(daemon)) add("the rule " + rule.name, {rule.custom->match});
  }
  return found;
}

RuleSettings settings_for(const Rule& rule, const HealthSettings& settings,
                          const std::function<bool(const Selector&)>& applies) {
  RuleSettings tuned = rule.defaults;
  if (const auto tuning = settings.rules.find(rule.name); tuning != settings.rules.end())
    tuning->second.apply_to(tuned);
  for (const Override& entry : settings.overrides) {
    const auto tuning = entry.rules.find(rule.name);
    if (tuning != entry.rules.end() && applies && applies(entry.match)) tuning->second.apply_to(tuned);
  }
  return tuned;
}

RuleSettings settings_for(const Rule& rule, const HealthSettings& settings, const DeviceEntry& entry,
                          std::span<const PortInfo> ports) {
  return settings_for(rule, settings, [&](const Selector& match) {
    const bool whole_device = !entry.name.empty() && !match.names_ports() && match.matches_device(entry);
    return whole_device ||
           std::ranges::any_of(ports, [&](const PortInfo& port) { return match.matches(entry, port); });
  });
}

}  // namespace rdmawatch
