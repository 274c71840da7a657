#pragma once

#include <functional>
#include <span>

#include "rdmawatch/health/settings.hpp"

namespace rdmawatch {

// In the order in which the rules run, so that one can give way to an earlier one.
enum class RuleId {
  DeviceMissing,
  NoSubnetManager,
  PortDown,
  LinkDegraded,
  PortFlapping,
  LinkDowned,
  SymbolErrors,
  LinkErrors,
  SignalDegraded,
  PacketLoss,
  Retransmits,
  PfcStorm,
  Congestion,
  EcnMarking,
  PfcPauseGrowth,
  PcieDegraded,
  PcieErrors,
  Optics,
  Overheating,
  DriverFault,
  DeviceReset,
  ConfigMismatch,
  ProbeFailing,
  LatencyDeviation,
  CounterSaturated,
  SourceStale,
  StoreFailing,
  FabricSubnetManager,
  FabricAddressing,
  FabricRouting,
  FabricNodeSilent,
  FabricLinkInit,
  FabricLinkLost,
  FabricPartitions,
  FabricRouter,
  FabricCongestion,
  FabricFirmware,
  FabricSwitchHardware,
  FabricSwitchDown,
  Custom
};

enum class RaisedBy { Node, Fabric, Both };

// Settings that only some rules look at.
enum class RuleSetting { Window, MinCount, MinPacketRate, LongWindow, FrameRate, WarningCount };

// One cause gives one alert: a rule's own ends when this one fires on the same port.
struct Precedence {
  enum class When { Always, WhileDown, WithoutLink, AwaitingManager, OnBond, IfAsGrave };

  RuleId rule;
  When when = When::Always;
};

// What is at fault.
enum class About { Cable, Card, Other };
// Whether an alert counts for `check --fail-on own-fault`.
enum class Drains { Never, IfCritical, Always };

struct Rule {
  RuleId id;
  std::string name;
  RaisedBy raised_by;
  About about = About::Other;
  Drains drains = Drains::IfCritical;
  Measure measure;
  RuleSettings defaults;
  std::vector<RuleSetting> settings;
  std::vector<Precedence> gives_way_to;
  std::string next_step;  // unless a finding has a better one
  // For Prometheus. outputs/alert_rules.cpp explains the $words. $steps, for `next_step`, must be there.
  std::string_view summary{};
  std::string_view description{};
  bool also_in_promql = false;
  std::optional<CustomRule> custom{};

  bool uses(RuleSetting setting) const;
  bool runs_on(RaisedBy daemon) const { return raised_by == daemon || raised_by == RaisedBy::Both; }
  bool compares_with_usual() const {
    return measure == Measure::BaselineMultiple || measure == Measure::Rise;
  }
};

std::span<const Rule> builtin_rules();
const Rule& rule_of(RuleId id);
// Null for a custom rule, or one of a later release.
const Rule* find_builtin_rule(std::string_view name);
Rule rule_of(const CustomRule& custom);
// The built-in rules, then the user's own.
std::vector<Rule> all_rules(const HealthSettings& settings);

// The selectors that this kind of daemon looks at, each after its place in the config. Those under `expect`
// are left out, since they raise an alert if they match nothing.
std::vector<std::pair<std::string, Selector>> selectors_of(const HealthSettings& settings, RaisedBy daemon);

// The rule's settings after the config's `rules` and every override that `applies` accepts.
RuleSettings settings_for(const Rule& rule, const HealthSettings& settings,
                          const std::function<bool(const Selector&)>& applies = {});
// The same for the overrides that match the device or one of `ports`.
RuleSettings settings_for(const Rule& rule, const HealthSettings& settings, const DeviceEntry& entry,
                          std::span<const PortInfo> ports);

}  // namespace rdmawatch
