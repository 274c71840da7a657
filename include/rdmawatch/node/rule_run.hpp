#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "rdmawatch/health/alert_tracker.hpp"
#include "rdmawatch/node/accepted.hpp"
#include "rdmawatch/node/history.hpp"
#include "rdmawatch/node/port_view.hpp"
#include "rdmawatch/node/probes.hpp"

namespace rdmawatch {

// Everything that a rule may look at.
struct RuleContext {
  const Node& node;
  const AcceptedInventory& accepted;
  const UsualRates& usual;
  const Probes& probes;
  const HealthSettings& settings;
  const AlertTracker& alerts;  // rules run in order, so one can give way to an earlier one
  const std::optional<Error>& store_failure;
  Instant now;
  MonoTime started;
  MonoTime boot_ends;  // until then, links may still be training

  bool booting() const { return now.mono < boot_ends; }
  // Links bounce while a machine boots and sets its MTUs and bonds, so drops count only in this much of a
  // window.
  Duration after_boot(Duration window) const {
    return std::clamp(now.mono - boot_ends, Duration::zero(), window);
  }
};

// One rule's work on one port or device.
class JudgementBuilder {
 public:
  JudgementBuilder(const RuleSettings& tuned, bool has_alerts, Judgement& judgement)
      : settings(tuned), tracked(has_alerts), judgement_(judgement) {}

  void raise(Finding finding) { judgement_.findings.push_back(std::move(finding)); }
  // Raises with the severity that the thresholds give `value`, if any. A state that holds has the value 1.
  void raise_at(double value, std::string message, std::string next_step);
  void unknown() { judgement_.known = false; }
  void unknown_if_blind(const CounterView& view, Counters counters) {
    if (tracked && view.blind_to(counters)) unknown();
  }
  // This part could be judged, whatever else of the port could not.
  void measured(Part part) {
    if (tracked) judgement_.measured.push_back(std::move(part));
  }
  // One cause gives one alert: this rule's ends at once, because `rule` tells the story.
  void give_way_to(std::string_view rule) { judgement_.superseded_by = rule; }

  const RuleSettings& settings;
  // The rule has an alert somewhere, firing or pending. If not, only findings matter, so a healthy port needs
  // no closer look.
  const bool tracked;

 private:
  Judgement& judgement_;
};

class RuleRun;

struct Rule {
  std::string name;
  RuleSettings defaults;
  std::function<void(RuleRun&)> evaluate{};    // empty for a rule of the fabric
  std::vector<std::string_view> extra_keys{};  // settings beyond those that every rule has
  bool compares_with_usual = false;
};

class RuleRun {
 public:
  RuleRun(const Rule& rule, const RuleContext& seen);

  // These skip what may not raise alerts, and what the rule is turned off for.
  void each_port(const std::function<void(const PortView&, JudgementBuilder&)>& judge);
  // For rules on what a link does: while it is down for good, RdmaPortDown says all there is to say.
  void each_link(const std::function<void(const PortView&, JudgementBuilder&)>& judge);
  void each_device(const std::function<void(const CounterView&, JudgementBuilder&)>& judge);
  // For what is not a present device. `ports` decide which overrides apply.
  void judge(const DeviceId& device, const DeviceEntry& entry, std::span<const PortInfo> ports,
             const std::function<void(JudgementBuilder&)>& judge);

  // If one of `rules` is firing on the port, gives way to it and returns true.
  bool gives_way(const PortView& view, JudgementBuilder& current,
                 std::initializer_list<std::string_view> rules) const;
  Judgements& judgements() { return judgements_; }

  const RuleContext& context;
  const RuleSettings general_settings;  // before any override
  const bool tracked;                   // see JudgementBuilder
  // By path, the medians that the rule found nothing wrong with: the usual learns from these.
  std::map<std::string, Duration> sound_round_trips;

 private:
  template <typename Judge>
  void judge_unit(const DeviceId& device, std::optional<PortNumber> port, const DeviceEntry& entry,
                  std::span<const PortInfo> ports, const Judge& judge_case);

  const Rule& rule_;
  Judgements judgements_;
};

// The rule's settings after the config's `rules` and every override that matches one of `ports`.
RuleSettings settings_for(const Rule& rule, const HealthSettings& settings, const DeviceEntry& entry,
                          std::span<const PortInfo> ports);

// A sentence on each `driver_stat` or `ethtool_stat` of the rule that none of its ports has, since only the
// hardware can tell a typo in those. Nothing until its devices have all been read after `since`.
std::optional<std::vector<std::string>> absent_statistics(const CustomRule& rule, const Node& node,
                                                          MonoTime since);

std::span<const Rule> builtin_rules();
// For names written in the code.
const Rule& builtin_rule(std::string_view name);
// The built-in rules in the order in which they run, then the user's own.
std::vector<Rule> all_rules(const HealthSettings& settings);

}  // namespace rdmawatch
