#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "rdmawatch/health/alert_tracker.hpp"
#include "rdmawatch/health/link_rules.hpp"
#include "rdmawatch/node/accepted.hpp"
#include "rdmawatch/node/history.hpp"
#include "rdmawatch/node/likeness.hpp"
#include "rdmawatch/node/port_view.hpp"
#include "rdmawatch/node/probes.hpp"

namespace rdmawatch {

// Everything that a rule may look at.
struct RuleContext {
  const Node& node;
  const MachineFacts& machine;
  const AcceptedInventory& accepted;
  const Waivers& waivers;
  const Likeness& likeness;
  const UsualRates& usual;
  const Probes& probes;
  const HealthSettings& settings;
  const AlertTracker& alerts;  // rules run in order, so one can give way to an earlier one
  const WorkPlan& work;
  const std::optional<Error>& store_failure;
  Instant now;
  MonoTime started;
  MonoTime boot_ends;  // until then, links may still be training

  // Work on all ports of a card is work on the card.
  bool in_maintenance(const UnitId& unit) const;
  bool booting() const { return now.mono < boot_ends; }
  // Links bounce while a machine boots and sets its MTUs and bonds, so drops count only in this much of a
  // window.
  Duration after_boot(Duration window) const {
    return std::clamp(now.mono - boot_ends, Duration::zero(), window);
  }
  // The same after a device's reset, too, which has an alert of its own.
  Duration settled(const Device& device, Duration window) const;
};

// One rule's pass over the node.
class RuleRun {
 public:
  RuleRun(const Rule& judging, const RuleContext& seen);

  // These skip what may not raise alerts, what the rule is turned off for, and ports where it gives way.
  void each_port(const std::function<void(const PortView&, JudgementBuilder&)>& judge);
  void each_link(LinkRule link_rule);
  void each_device(const std::function<void(const CounterView&, JudgementBuilder&)>& judge);
  // For what is not a present device. `ports` decide which overrides apply.
  void judge(const UnitId& unit, const DeviceEntry& entry, std::span<const PortInfo> ports,
             const std::function<void(JudgementBuilder&)>& judge);
  void judge_link(LinkRule link_rule, const CounterView& port, const UnitId& unit,
                  JudgementBuilder& judgement) const;

  const Rule& rule;
  const RuleContext& context;
  Judgements judgements;
  // By path, the medians that the rule found nothing wrong with: the usual learns from these.
  std::map<std::string, Duration> sound_round_trips;
};

// Runs the rule, which must be one that a node raises.
RuleRun run_rule(const Rule& rule, const RuleContext& context);

}  // namespace rdmawatch
