#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "rdmawatch/health/accepted.hpp"
#include "rdmawatch/health/alert_tracker.hpp"
#include "rdmawatch/health/evidence.hpp"

namespace rdmawatch {

// Everything that a rule may look at.
struct Situation {
  const Node& node;
  const AcceptedInventory& accepted;
  const HealthSettings& settings;
  Instant now;
  bool booting = false;  // within boot_grace, while links may still be training
};

// One rule's work on one port or device.
class Case {
 public:
  Case(const RuleSettings& tuned, Judgement& judgement) : settings(tuned), judgement_(judgement) {}

  void raise(Finding finding) { judgement_.findings.push_back(std::move(finding)); }
  // Raises with the severity that the thresholds give `value`, if any. A state that holds has the value 1.
  void raise_at(double value, std::string message, std::string next_step);
  void unknown() { judgement_.known = false; }

  const RuleSettings& settings;

 private:
  Judgement& judgement_;
};

class RuleRun;

struct Rule {
  std::string name;
  RuleSettings defaults;
  std::function<void(RuleRun&)> evaluate;
  std::vector<std::string_view> extra_keys{};  // settings beyond those that every rule has
};

class RuleRun {
 public:
  RuleRun(const Rule& rule, const Situation& seen) : situation(seen), rule_(rule) {}

  // Skips ports that may not raise alerts, and those for which the rule is turned off.
  void each_port(const std::function<void(const PortView&, Case&)>& judge);
  void each_device(const std::function<void(const Device&, Case&)>& judge);
  // For what is not, or not only, a present device. `ports` decide which overrides apply.
  void judge(const UnitId& unit, const DeviceEntry& entry, std::span<const PortInfo> ports,
             const std::function<void(Case&)>& judge);

  const Judgements& judgements() const { return judgements_; }

  const Situation& situation;

 private:
  const Rule& rule_;
  Judgements judgements_;
};

// The rule's settings after the config's `rules` and every override that matches one of `ports`.
RuleSettings settings_for(const Rule& rule, const HealthSettings& settings, const DeviceEntry& entry,
                          std::span<const PortInfo> ports);

std::span<const Rule> builtin_rules();
const Rule* find_builtin_rule(std::string_view name);

}  // namespace rdmawatch
