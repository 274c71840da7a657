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
    if (std::ranges::any_of(
            ports, [&](const PortInfo& port) { return entry_override.match.matches(entry, port); })) {
      apply(entry_override.rules);
    }
  }
  return tuned;
}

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

std::span<const Rule> builtin_rules() {
  static const std::vector<Rule> rules = [] {
    std::vector<Rule> all;
    for (const auto& group : {link_rules(), signal_rules(), congestion_rules()})
      all.insert(all.end(), group.begin(), group.end());
    return all;
  }();
  return rules;
}

const Rule* find_builtin_rule(std::string_view name) {
  const auto rules = builtin_rules();
  const auto found = std::ranges::find(rules, name, &Rule::name);
  return found == rules.end() ? nullptr : &*found;
}

}  // namespace rdmawatch
