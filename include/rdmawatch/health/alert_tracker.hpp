#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "rdmawatch/health/alert.hpp"
#include "rdmawatch/model/event.hpp"

namespace rdmawatch {

// One rule's view of one port or device.
struct Judgement {
  std::string device;
  Duration hold{};
  Duration clear_after{};
  bool known = true;  // if not, the lack of a finding proves nothing
  std::vector<Finding> findings;
  std::optional<RuleId> superseded_by;
  std::vector<Part> measured;  // known, even if the unit as a whole is not
};
using Judgements = std::map<UnitId, Judgement>;

// Turns findings into alerts: `for` delays firing, `clear_after` delays clearing, each severity on its own.
class AlertTracker {
 public:
  // Takes up the alerts of an earlier run. One that is firing anew keeps its earlier start. If this run has
  // been judging without them, the others return only on evidence that still lasts.
  void restore(const std::vector<Alert>& firing_before, Instant now);

  // An alert whose unit has no judgement ends at once, unless `awaited` says that one is still to come.
  void update(const std::string& rule, const Judgements& judgements,
              const std::function<bool(const UnitId&)>& awaited, Instant now);
  // Ends alerts at once, naming `reason` in the timeline. Returns those that were firing.
  std::vector<Alert> withdraw(const std::function<bool(const AlertKey&)>& which, std::string_view reason,
                              Instant now);

  // Ends those of rules that are no longer among `rules`.
  void withdraw_others(std::span<const Rule> rules, Instant now);
  // Lets restored alerts clear, since their cause cannot have lasted.
  void forget_evidence(const std::function<bool(const AlertKey&)>& which);

  // Whether any alert is firing or pending.
  bool tracks() const { return !tracks_.empty(); }

  std::set<UnitId> tracked_units() const;
  // Worst first.
  std::vector<Alert> firing() const { return alerts_that(true); }
  // Those that wait for their `for`.
  std::vector<Alert> pending() const { return alerts_that(false); }
  // The worst of the rule's alerts on any part of the unit, if one is firing.
  std::optional<Severity> severity_of(RuleId rule, const UnitId& unit) const;
  // Whether such an alert, firing or pending, may rest on what this end of a cable counted.
  bool may_rest_on(RuleId rule, const UnitId& unit, const std::string& end) const;
  // When such an alert last ended, if that was within the longest window.
  std::optional<MonoTime> last_firing(RuleId rule, const UnitId& unit) const;
  std::vector<Event> take_events() { return std::exchange(events_, {}); }

 private:
  struct Level {
    bool firing = false;
    std::optional<MonoTime> held_since;
    std::optional<MonoTime> gone_since;
  };
  struct Track {
    Alert alert;
    std::array<Level, all_severities.size()> levels;
    std::optional<MonoTime> judged;
    std::optional<Evidence> latest;          // at any severity
    std::optional<EvidenceExpiry> restored;  // no window holds this evidence any more

    std::optional<Severity> severity() const;
    bool idle() const;
  };

  std::vector<Alert> alerts_that(bool fire) const;
  void advance(Track& track, const Judgement& judgement, Instant now);
  void end(const Alert& alert, Instant now, std::string_view how);
  void announce(const Alert& alert, Instant now, std::string message, bool worrying);

  std::map<AlertKey, Track> tracks_;
  std::map<AlertKey, MonoTime> ended_;  // without the part
  std::vector<Event> events_;
  bool has_judged_ = false;
};

}  // namespace rdmawatch
