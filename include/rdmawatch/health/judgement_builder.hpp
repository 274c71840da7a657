#pragma once

#include "rdmawatch/health/alert_tracker.hpp"
#include "rdmawatch/model/port_evidence.hpp"

namespace rdmawatch {

// The alerts of the port or cable that is being judged.
struct UnitAlerts {
  const AlertTracker& tracker;
  UnitId unit;
  std::map<RuleId, Severity> about_to_fire{};  // found by earlier rules, and not yet given to the tracker

  std::optional<Severity> severity_of(RuleId rule) const;
};

// Whether the condition holds by the state of the link alone.
bool applies(const Precedence& precedence, const LinkFacts& link);

// One rule's work on one port, device or cable.
class JudgementBuilder {
 public:
  JudgementBuilder(const Rule& judging, const RuleSettings& tuned, Subject subject);

  // The finding has the rule's measure, limit, window and next step, unless the caller changes them.
  Finding& raise(Severity severity, double value, Details details);
  // Raises with the severity that the thresholds give `value`, if any. A state that holds has the value 1.
  void raise_at(double value, Details details, const std::optional<std::string>& next_step = {});
  void unknown() { judgement_.known = false; }
  void unknown_if_blind(const PortEvidence& port, Counters counters) {
    if (port.blind_to(counters)) unknown();
  }
  // This part could be judged, whatever else of the port could not.
  void measured(Part part) { judgement_.measured.push_back(std::move(part)); }
  // One cause gives one alert: this rule's ends at once, because `other` tells the story.
  void give_way_to(RuleId other) { judgement_.superseded_by = other; }
  // Does so, and returns true, if the rule table says that a firing alert takes precedence.
  bool gives_way(const LinkFacts& link, const UnitAlerts& alerts);

  // Lowers what has been raised to this severity.
  void limit_to(Severity worst);
  // Keeps what has been raised from counting as the node's own fault, unless the condition holds.
  void drain_only_if(bool condition);

  Judgement finish() && { return std::move(judgement_); }

  const Rule& rule;
  const RuleSettings settings;

 private:
  Subject subject_;
  Judgement judgement_;
};

}  // namespace rdmawatch
