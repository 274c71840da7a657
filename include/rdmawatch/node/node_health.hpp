#pragma once

#include <optional>
#include <vector>

#include "rdmawatch/health/alert_tracker.hpp"
#include "rdmawatch/health/link_report.hpp"
#include "rdmawatch/health/verdict.hpp"
#include "rdmawatch/node/remembered.hpp"
#include "rdmawatch/node/rule_run.hpp"

namespace rdmawatch {

// Readings go in; the state of the node, alerts, events and history come out. It does no I/O and is
// told the time, so the daemon, the one-shot commands and a simulated month all run the same code.
class NodeHealth {
 public:
  NodeHealth(HealthSettings settings, HostInfo host, MonoTime started);
  NodeHealth(const NodeHealth&) = delete;
  NodeHealth& operator=(const NodeHealth&) = delete;

  // Takes up what an earlier run stored, even after readings have begun.
  void restore(RememberedState remembered, Instant now);
  void apply(const Listing& listing, Instant at);
  // What the last listing found beside the admitted devices.
  void note_surroundings(const DeviceList& listing) {
    excluded_ = listing.excluded;
    machine_ = listing.machine;
  }
  void apply(Reading reading);
  void apply(const Notice& notice) { node_.apply(notice); }
  void apply(ProbeReport report, Instant at);
  void evaluate(Instant now);

  void reconfigure(HealthSettings settings);
  void use_baseline(Baseline baseline) { baseline_ = std::move(baseline); }
  void use_usual_rates(UsualRates usual) { usual_ = std::move(usual); }
  void set_store_failure(std::optional<Error> failure) { store_failure_ = std::move(failure); }
  void note(Event event) { events_.push_back(std::move(event)); }

  // The devices or ports, present or remembered, that a name, a glob or a PCI address means.
  Result<std::vector<NamedUnit>> units_named(const Selector& which) const;
  // Accepts them as they are now, forgets devices that are gone, and starts their rules afresh.
  Result<Acknowledgement> acknowledge(const Selector& which, Instant now, const Signature& signature = {});
  // Only starts their rules afresh, as after a repair.
  std::vector<Alert> clear(const std::vector<NamedUnit>& ports, Instant now, const Signature& signature);
  WorkPlan& work() { return work_; }
  const WorkPlan& work() const { return work_; }

  const Node& node() const { return node_; }
  const Probes& probes() const { return probes_; }
  const HostInfo& host() const { return host_; }
  const HealthSettings& settings() const { return settings_; }
  const Baseline& baseline() const { return baseline_; }
  const std::optional<Error>& store_failure() const { return store_failure_; }
  std::vector<Alert> alerts() const;
  CableFacts cable_at(const UnitId& unit) const;
  // No alert is firing, and none is on its way.
  bool at_rest() const { return !tracker_.tracks(); }
  RuleContext context(Instant now) const;
  // As if there were no alerts and no maintenance.
  RuleContext context_without_past(Instant now) const;
  // A sentence on each selector that matches nothing here. Nothing until the devices are known.
  std::optional<std::vector<std::string>> idle_selectors() const;
  HistoryRecorder& history() { return history_; }
  const HistoryRecorder& history() const { return history_; }

  Baseline take_baseline(std::string name, BaselineKind kind, Instant now) const;
  RememberedState remembered() const;
  std::vector<Event> take_events();
  // True once after something changed that a crash should not lose.
  bool take_changed();

 private:
  void forget_card(const DeviceId& id, const DeviceEntry& successor, Guid before, Instant at);
  void forget_judgements_of(const DeviceId& card, Instant at);
  RuleContext context(Instant now, const AlertTracker& alerts, const WorkPlan& work) const;
  void excuse_work(Instant now);
  void start_afresh(const UnitId& unit, Instant now);
  bool awaits_judgement(const UnitId& unit) const;

  void report_idle_settings(Instant now);

  HealthSettings settings_;
  std::vector<Rule> rules_;
  std::vector<CustomRule> unchecked_;   // for statistics that no port has
  std::optional<MonoTime> configured_;  // the first evaluation with these settings
  std::optional<Listing> excluded_;     // by these settings
  bool selectors_checked_ = false;
  std::vector<std::string> idle_told_;  // not told again after a reload
  HostInfo host_;
  MonoTime started_;
  Node node_;
  MachineFacts machine_;
  AcceptedInventory accepted_;
  Waivers waivers_;
  Likeness likeness_;
  AlertTracker tracker_;
  WorkPlan work_;
  std::set<UnitId> acknowledged_;
  Baseline baseline_;
  UsualRates usual_;
  Probes probes_;
  HistoryRecorder history_;
  std::optional<Error> store_failure_;
  std::vector<Event> events_;
  bool changed_ = false;
};

bool has_readable_counters(const Device& device, MonoTime now);

// Counts the ports, and decides a verdict that no alert has decided.
void judge_ports(const NodeHealth& health, Instant now, Verdict& verdict);
// A known fault outranks what is unknown, and what is unknown is never called healthy.
Verdict judge_node(const NodeHealth& health, Instant now);

// Whether a job may start. It goes by the present state alone, and no `for` delays it.
struct Readiness {
  enum class Answer { Ready, OwnFault, Unknown };
  Answer answer = Answer::Unknown;
  std::string summary;
};
Readiness judge_readiness(const NodeHealth& health, Instant now);

// A device stands for its ports that are in use, or else for all.
std::vector<NamedUnit> ports_among(const RuleContext& context, const std::vector<NamedUnit>& units);
LinkEndReport report_on_link(const NodeHealth& health, const NamedUnit& port, Instant now);

}  // namespace rdmawatch
