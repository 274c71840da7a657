#pragma once

#include "rdmawatch/fabric/checks/checks.hpp"
#include "rdmawatch/fabric/topology/sweep_result.hpp"
#include "rdmawatch/health/alert_tracker.hpp"
#include "rdmawatch/health/link_report.hpp"

namespace rdmawatch::fabric {

// What the daemon carries across a restart, beside its alerts.
using Documents = std::map<std::string, std::string>;

// Why another daemon's alerts on a cable need not be sent, if their evidence is no later than `until`.
struct Excuse {
  std::string cable;
  WallTime until;
  std::optional<Guid> switch_at_fault{};  // else it is work on the cable
  std::string host{};
};

// As the host's end sees it, or else end b.
CableFacts facts_of(const Cable& cable);

// Rounds go in; findings, alerts and events come out. It does no I/O and is told the time.
class FabricHealth {
 public:
  FabricHealth(Settings settings, HealthSettings health, Instant now);

  // Takes up what an earlier run stored, even after sweeps have begun.
  void restore(std::vector<Alert> firing, const Documents& stored, Instant now);

  // Returns whether what it saw calls for a second survey.
  bool apply(SweepResult round, Instant now);
  void evaluate(Instant now);
  void reconfigure(Settings settings, HealthSettings health);
  void note(Event event) { events_.push_back(std::move(event)); }
  void set_store_failure(std::optional<Error> failure) { store_failure_ = std::move(failure); }
  // The nodes or ports, present or accepted, that a name, GUID or LID means; "*" is the whole subnet.
  Result<std::vector<NamedUnit>> units_named(const std::string& which) const;
  // Those under which the alerts and events of their cables are kept, and the switches of hosts.
  std::set<UnitId> units_related_to(const std::vector<NamedUnit>& units) const;
  // Accepts the cables at these as they are now.
  Result<Acknowledgement> acknowledge(const std::string& which, Instant now, const Signature& signature = {});
  // Only starts their rules afresh, as after a repair.
  std::vector<Alert> clear(const std::vector<NamedUnit>& units, Instant now, const Signature& signature);
  std::vector<LinkEndReport> report_on_links(const std::vector<NamedUnit>& units, Instant now) const;
  WorkPlan& work() { return work_; }
  const WorkPlan& work() const { return work_; }
  std::vector<Excuse> excuses(Instant now) const;
  const AcceptedCables& accepted() const { return accepted_; }

  // Null before the first sweep, and while the last one is stale.
  std::shared_ptr<const SubnetSnapshot> snapshot(MonoTime now) const;
  std::shared_ptr<const SubnetSnapshot> last_snapshot() const { return snapshot_; }
  std::shared_ptr<const std::vector<PortCounters>> counters() const { return counters_; }
  const PhyReadings& phy() const { return phy_.latest(); }
  const Settings& settings() const { return settings_; }
  const std::vector<Finding>& findings() const { return findings_; }
  Assessment assessment(Instant now) const { return assess(context(now), findings_); }
  std::vector<Alert> alerts() const;
  Verdict verdict(MonoTime now) const;

  struct Statistics {
    std::uint64_t sweeps = 0;
    std::uint64_t discoveries = 0;
    std::uint64_t partial_discoveries = 0;
    std::uint64_t requests = 0;
    std::uint64_t timeouts = 0;
    Duration sweep_took{};
    Duration discovery_took{};
  };
  const Statistics& statistics() const { return statistics_; }
  bool ready() const { return statistics_.sweeps > 0 || failure_; }

  std::vector<Event> take_events();
  // Those that changed since the last call.
  Documents take_documents() { return std::exchange(unsaved_, {}); }

 private:
  CheckContext context(Instant now) const;
  bool apply_counters(SweepResult& round, Instant now);
  bool apply_snapshot(std::shared_ptr<const SubnetSnapshot> snapshot, const std::vector<Drop>& drops,
                      Instant now);
  void apply_phy(PhyNews news, Instant now);
  void take_serials(const PhyReadings& readings, Instant now);
  void follow_master(Instant now);
  void improve_accepted();
  void save_accepted();
  std::vector<Cable> cables_at(const std::vector<NamedUnit>& units) const;
  // Returns the units whose alerts are of these cables.
  std::set<UnitId> start_afresh(const std::vector<NamedUnit>& units, Instant now);
  // Returns the units that are in maintenance, unless that is all of them.
  std::set<UnitId> excuse_work(Instant now);
  void excuse_drops_of_switches(Instant now);
  LinkEndReport report_on_end(const Cable& cable, const CableEnd& end, MonoTime now) const;
  RuleSettings tuning_of(const Rule& rule, const UnitId& unit, const std::string& name) const;
  bool can_judge(const Alert& alert, const Rule& rule, const RuleSettings& settings, MonoTime now) const;
  Judgement judge_self(const Rule& rule, MonoTime now) const;
  // Why there is no snapshot.
  std::string blindness() const;

  Settings settings_;
  HealthSettings health_;
  std::vector<Rule> rules_;
  MonoTime started_;
  std::shared_ptr<const SubnetSnapshot> snapshot_;
  std::shared_ptr<const std::vector<PortCounters>> counters_ = std::make_shared<std::vector<PortCounters>>();
  MonoTime fresh_until_;
  std::optional<Error> failure_;
  std::optional<Error> store_failure_;
  Trends trends_;
  PhyHistory phy_;
  std::map<Guid, MonoTime> switches_booted_;
  SwitchWatch switches_;
  WorkPlan work_;
  AcceptedCables accepted_;
  bool serials_unsaved_ = false;
  MonoTime serials_saved_;
  std::string master_;  // its port GUID, a space and its name
  std::optional<std::pair<Failover, MonoTime>> failover_;
  std::vector<Finding> structure_findings_;
  std::vector<Finding> findings_;
  AlertTracker tracker_;
  std::set<UnitId> acknowledged_;
  Statistics statistics_;
  std::vector<Event> events_;
  Documents unsaved_;
  bool selectors_checked_ = false;
};

}  // namespace rdmawatch::fabric
