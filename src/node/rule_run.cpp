#include "rdmawatch/node/rule_run.hpp"

#include <algorithm>

#include "rules/rules.hpp"

namespace rdmawatch {
namespace {

void apply_overrides(RuleSettings& tuned, const Rule& rule, const HealthSettings& settings,
                     const DeviceEntry& entry, std::span<const PortInfo> ports) {
  for (const Override& entry_override : settings.overrides) {
    const auto tuning = entry_override.rules.find(rule.name);
    if (tuning == entry_override.rules.end()) continue;
    const Selector& match = entry_override.match;
    const bool whole_device = !entry.name.empty() && !match.names_ports() && match.matches_device(entry);
    if (whole_device ||
        std::ranges::any_of(ports, [&](const PortInfo& port) { return match.matches(entry, port); }))
      tuning->second.apply_to(tuned);
  }
}

}  // namespace

void JudgementBuilder::raise_at(double value, std::string message, std::string next_step) {
  if (const auto severity = settings.grade(value))
    raise({*severity, std::move(message), std::move(next_step)});
}

RuleSettings settings_for(const Rule& rule, const HealthSettings& settings, const DeviceEntry& entry,
                          std::span<const PortInfo> ports) {
  RuleSettings tuned = rule.defaults;
  if (const auto tuning = settings.rules.find(rule.name); tuning != settings.rules.end())
    tuning->second.apply_to(tuned);
  apply_overrides(tuned, rule, settings, entry, ports);
  return tuned;
}

RuleRun::RuleRun(const Rule& rule, const RuleContext& seen)
    : context(seen),
      general_settings(settings_for(rule, seen.settings, {}, {})),
      tracked(seen.alerts.tracks(rule.name)),
      rule_(rule) {}

template <typename Judge>
void RuleRun::judge_unit(const DeviceId& device, std::optional<PortNumber> port, const DeviceEntry& entry,
                         std::span<const PortInfo> ports, const Judge& judge_case) {
  RuleSettings tuned = general_settings;
  apply_overrides(tuned, rule_, context.settings, entry, ports);
  if (!tuned.enabled) return;
  Judgement judgement{.hold = tuned.hold, .clear_after = tuned.clear_after};
  JudgementBuilder current(tuned, tracked, judgement);
  judge_case(current);
  if (!tracked && judgement.findings.empty()) return;
  judgement.device = entry.name;
  judgements_[{device, port}] = std::move(judgement);
}

void RuleRun::judge(const DeviceId& device, const DeviceEntry& entry, std::span<const PortInfo> ports,
                    const std::function<void(JudgementBuilder&)>& judge) {
  judge_unit(device, std::nullopt, entry, ports, judge);
}

void RuleRun::each_port(const std::function<void(const PortView&, JudgementBuilder&)>& judge_port) {
  for (const Device* device : context.node.devices()) {
    if (!context.settings.is_physical(*device)) continue;
    for (const auto& [number, port] : device->ports) {
      if (port.info.representor) continue;
      const PortView view(*device, port, context.now.mono);
      judge_unit(device->id, number, device->entry, {&port.info, 1},
                 [&](JudgementBuilder& current) { judge_port(view, current); });
    }
  }
}

void RuleRun::each_link(const std::function<void(const PortView&, JudgementBuilder&)>& judge_link) {
  each_port([&](const PortView& view, JudgementBuilder& current) {
    if (view.up() != false || !gives_way(view, current, {"RdmaPortDown"})) judge_link(view, current);
  });
}

void RuleRun::each_device(const std::function<void(const CounterView&, JudgementBuilder&)>& judge_device) {
  for (const Device* device : context.node.devices()) {
    if (!context.settings.is_physical(*device)) continue;
    const CounterView view(*device, device->counters, context.now.mono);
    judge_unit(device->id, std::nullopt, device->entry,
               device->info ? std::span<const PortInfo>(device->info->ports) : std::span<const PortInfo>(),
               [&](JudgementBuilder& current) { judge_device(view, current); });
  }
}

bool RuleRun::gives_way(const PortView& view, JudgementBuilder& current,
                        std::initializer_list<std::string_view> rules) const {
  if (!context.alerts.tracks()) return false;
  const auto found = std::ranges::find_if(rules, [&](std::string_view rule) {
    return context.alerts.severity_of(rule, view.unit()) > Severity::Info;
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
