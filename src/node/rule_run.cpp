#include "rdmawatch/node/rule_run.hpp"

#include <algorithm>

#include "jurisdiction.hpp"
#include "rules/rules.hpp"

namespace rdmawatch {
namespace {

void run_custom_rule(RuleRun& run) {
  const Selector& match = run.rule.custom->match;
  run.each_port([&](const PortView& view, JudgementBuilder& judgement) {
    PortView own = view;
    own.borrows_from_device = false;
    if (match.matches(view.device.entry, view.port.info))
      run.judge_link(judge_custom_rule, own, view.unit(), judgement);
  });
  run.each_device([&](const CounterView& view, JudgementBuilder& judgement) {
    if (matches_any_port(match, view.device))
      run.judge_link(judge_custom_rule, view, {view.device.id}, judgement);
  });
}

void name_neighbors(Finding& finding, const Port& port, const AcceptedPort* accepted) {
  for (const auto& [netdev, neighbor] : port.neighbors) {
    const std::string& member = finding.subject.part.member;
    if (member.empty() || member == netdev) finding.peers.push_back(neighbor);
  }
  if (port.neighbors.empty() && accepted != nullptr && !accepted->far_end.empty())
    finding.peers = {accepted->far_end};
}

}  // namespace

bool RuleContext::in_maintenance(const UnitId& unit) const {
  if (work.current().empty()) return false;
  if (work.covers(unit)) return true;
  const auto device = accepted.find(unit.device);
  return !unit.port && device != accepted.end() && !device->second.ports.empty() &&
         std::ranges::all_of(device->second.ports,
                             [&](const auto& port) { return work.covers({unit.device, port.first}); });
}

Duration RuleContext::settled(const Device& device, Duration window) const {
  constexpr Duration retraining = 1min;
  const auto& reset = device.incidents.last_reset;
  return after_boot(reset ? std::clamp(now.mono - reset->at.mono - retraining, Duration::zero(), window)
                          : window);
}

RuleRun::RuleRun(const Rule& judging, const RuleContext& seen) : rule(judging), context(seen) {}

void RuleRun::judge(const UnitId& unit, const DeviceEntry& entry, std::span<const PortInfo> ports,
                    const std::function<void(JudgementBuilder&)>& judge) {
  if (context.in_maintenance(unit)) return;
  JudgementBuilder judgement(rule, settings_for(rule, context.settings, entry, ports), {unit, entry.name});
  if (!judgement.settings.enabled) return;
  judge(judgement);
  // The fault may have ended the job before it was seen.
  constexpr Duration lately = 1min;
  for (Finding& finding : (judgements[unit] = std::move(judgement).finish()).findings) {
    if (!unit.device.text.empty())
      finding.workloads = context.node.workloads().on(unit, context.now.wall - lately, context.now.wall);
  }
}

void RuleRun::judge_link(LinkRule link_rule, const CounterView& port, const UnitId& unit,
                         JudgementBuilder& judgement) const {
  const auto usual_rate = [&](const SeriesKey& key) { return context.usual.of(unit, key); };
  link_rule({.port = port,
             .alerts = {context.alerts, unit},
             .roce = context.settings.roce,
             .now = context.now.wall,
             .watched = context.now.mono - context.started,
             .settled = context.settled(port.device, longest_window),
             .usual_rate = usual_rate},
            judgement);
}

void RuleRun::each_port(const std::function<void(const PortView&, JudgementBuilder&)>& judge_port) {
  for (const Device* device : context.node.devices()) {
    for (const auto& [number, port] : device->ports) {
      if (port.info.is_stand_in()) continue;
      const PortView view(*device, port, context.now.mono);
      const auto worst = worst_allowed(rule.id, context, view);
      if (!worst) continue;
      const UnitId unit = view.unit();
      judge(unit, device->entry, {&port.info, 1}, [&](JudgementBuilder& judgement) {
        if (!judgement.gives_way(view.link, {context.alerts, unit})) judge_port(view, judgement);
        judgement.limit_to(*worst);
        judgement.drain_only_if(port.carries_rdma);
      });
      if (!judgements.contains(unit)) continue;
      for (Finding& finding : judgements.at(unit).findings)
        name_neighbors(finding, port, find_accepted(context.accepted, unit));
    }
  }
}

void RuleRun::each_link(LinkRule link_rule) {
  each_port([&](const PortView& view, JudgementBuilder& judgement) {
    judge_link(link_rule, view, view.unit(), judgement);
  });
}

void RuleRun::each_device(const std::function<void(const CounterView&, JudgementBuilder&)>& judge_device) {
  for (const Device* device : context.node.devices()) {
    const auto worst = worst_allowed(rule.id, context, *device);
    if (!worst) continue;
    const CounterView view(*device, device->counters, context.now.mono);
    judge({device->id}, device->entry,
          device->info ? std::span<const PortInfo>(device->info->ports) : std::span<const PortInfo>(),
          [&](JudgementBuilder& judgement) {
            judge_device(view, judgement);
            judgement.limit_to(*worst);
            judgement.drain_only_if(device->carries_rdma());
          });
  }
}

RuleRun run_rule(const Rule& rule, const RuleContext& context) {
  static const NodeRules rules = [] {
    NodeRules all{{RuleId::Custom, run_custom_rule}};
    for (const auto group :
         {presence_rules, link_rules, congestion_rules, pcie_rules, card_rules, network_rules, daemon_rules})
      all.merge(group());
    return all;
  }();
  RuleRun run(rule, context);
  rules.at(rule.id)(run);
  return run;
}

}  // namespace rdmawatch
