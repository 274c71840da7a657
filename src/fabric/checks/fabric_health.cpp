#include "rdmawatch/fabric/checks/fabric_health.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/topology/names.hpp"
#include "rdmawatch/fabric/topology/target.hpp"
#include "rdmawatch/node/rule_run.hpp"
#include "tuning.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr const char* accepted_document = "fabric_cables";
constexpr const char* master_document = "fabric_master";
// A fault that hits the whole fabric must not become ten thousand alerts or events; the findings still count
// them all.
constexpr std::size_t most_alerts_per_rule_and_severity = 500;
constexpr std::size_t most_events_per_discovery = 100;

UnitId unit_of(PortId port) {
  return {{"guid:" + to_string(port.guid)}, unless_whole_node(port.port)};
}

PortId port_of(const UnitId& unit) {
  return {guid_of(unit).value_or(Guid{}), unit.port.value_or(PortNumber{})};
}

AlertKey key_of(const Fault& fault) {
  return {std::string(fault.check->rule), unit_of(fault.subject), {.check = std::string(fault.check->name)}};
}

// An alert that is firing keeps its place, since leaving out its fault would resolve it.
std::vector<const Fault*> within_limit(const std::vector<Fault>& faults, const std::vector<Alert>& firing) {
  std::set<AlertKey> placed;
  std::map<std::pair<std::string_view, Severity>, std::size_t> counts;
  for (const Alert& alert : firing) {
    placed.insert(alert.key);
    ++counts[{alert.key.rule, alert.severity}];
  }
  std::vector<const Fault*> kept;
  for (const Fault& fault : faults) {
    if (placed.contains(key_of(fault)) ||
        ++counts[{fault.check->rule, fault.severity}] <= most_alerts_per_rule_and_severity)
      kept.push_back(&fault);
  }
  return kept;
}

bool rests_on_growth(std::string_view check) {
  return std::ranges::count(std::to_array<std::string_view>({"symbol_errors", "link_errors", "link_downed",
                                                             "link_flapping", "discards", "sm_failover"}),
                            check) > 0;
}

}  // namespace

std::optional<Guid> guid_of(const UnitId& unit) {
  const auto guid =
      parse_written_guid(std::string_view(unit.device.text).substr(unit.device.text.find(':') + 1));
  return guid == Guid{} ? std::nullopt : guid;
}

FabricHealth::FabricHealth(Settings settings, HealthSettings health, const std::vector<Alert>& firing,
                           const Documents& stored, Instant now)
    : settings_(std::move(settings)), health_(std::move(health)), started_(now.mono), tracker_(firing) {
  if (stored.contains(master_document)) master_ = stored.at(master_document);
  auto accepted = parse_accepted(stored.contains(accepted_document) ? stored.at(accepted_document) : "");
  if (accepted) accepted_ = std::move(*accepted);
  if (!accepted)
    events_.push_back(
        {.at = now.wall, .message = "starting afresh: " + accepted.error().message, .worrying = true});
}

CheckContext FabricHealth::context(MonoTime now) const {
  CheckContext seen{*snapshot_, *counters_, trends_, settings_, health_, accepted_, now};
  if (failover_ && now - failover_->second < node_tuning("RdmaFabricSubnetManager", health_).window)
    seen.failover = failover_->first;
  return seen;
}

std::shared_ptr<const SubnetSnapshot> FabricHealth::snapshot(MonoTime now) const {
  return !failure_ && now <= fresh_until_ ? snapshot_ : nullptr;
}

bool FabricHealth::apply(SweepResult round, Instant now) {
  statistics_.requests += round.traffic.sent;
  statistics_.timeouts += round.traffic.timeouts;
  if (round.failure && (!failure_ || failure_->message != round.failure->message))
    events_.push_back(
        {.at = now.wall, .kind = EventKind::Source, .message = round.failure->message, .worrying = true});
  if (round.failure) failure_ = round.failure;
  if (!round.counters) return false;

  if (std::exchange(failure_, std::nullopt))
    events_.push_back({.at = now.wall, .kind = EventKind::Source, .message = "the fabric can be read again"});
  ++statistics_.sweeps;
  statistics_.sweep_took = round.sweep_took;
  counters_ = std::make_shared<std::vector<PortCounters>>(std::move(*round.counters));
  bool look_again = trends_.take(round.snapshot->subnet, *counters_, now.mono) && !round.discovery_took;
  if (round.discovery_took) {
    ++statistics_.discoveries;
    statistics_.discovery_took = *round.discovery_took;
    look_again = apply_snapshot(std::move(round.snapshot), now);
  }
  // A discovery holds up the next sweep.
  fresh_until_ =
      now.mono + shelf_life(settings_.sweep_interval + statistics_.sweep_took + statistics_.discovery_took);
  return look_again;
}

bool FabricHealth::apply_snapshot(std::shared_ptr<const SubnetSnapshot> snapshot, Instant now) {
  // What cannot be seen from a port without a link is not gone.
  if (snapshot_ && !snapshot_->subnet.linked_ends.empty() && !snapshot->subnet.linked_ends.empty()) {
    const auto changes = compare(cables_of(snapshot_->subnet), cables_of(snapshot->subnet));
    for (const CableChange& change :
         std::span(changes).first(std::min(changes.size(), most_events_per_discovery))) {
      const Cable& cable = change.after ? *change.after : *change.before;
      events_.push_back({now.wall, EventKind::Link, unit_of(cable.a.id), cable.a.name, describe(change),
                         cable.b.on_switch && change.kind != ChangeKind::New});
    }
    if (changes.size() > most_events_per_discovery)
      events_.push_back(
          {.at = now.wall,
           .kind = EventKind::Link,
           .message = fmt::format("{} more cables changed", changes.size() - most_events_per_discovery)});
  }
  snapshot_ = std::move(snapshot);
  follow_master(now);
  if (improve(accepted_, snapshot_->subnet)) unsaved_[accepted_document] = format_accepted(accepted_);

  // What is new may be a subnet manager caught at its work, so it gets a second look before `for` runs out.
  std::set<std::pair<const Check*, PortId>> earlier;
  for (const Fault& fault : std::exchange(structure_faults_, check_structure(context(now.mono))))
    earlier.emplace(fault.check, fault.subject);
  return std::ranges::any_of(structure_faults_, [&](const Fault& fault) {
    return fault.severity > Severity::Info && !earlier.contains({fault.check, fault.subject});
  });
}

void FabricHealth::follow_master(Instant now) {
  const Manager* master = master_among(snapshot_->managers);
  if (master == nullptr) return;
  const std::string guid = to_string(master->guid) + " ";
  if (master_.starts_with(guid)) return;
  const std::string name = snapshot_->subnet.name_of(master->at);
  if (!master_.empty()) failover_ = {{master_.substr(master_.find(' ') + 1), name}, now.mono};
  unsaved_[master_document] = master_ = guid + name;
}

void FabricHealth::reconfigure(Settings settings, HealthSettings health) {
  settings_ = std::move(settings);
  health_ = std::move(health);
  if (snapshot_) structure_faults_ = check_structure(context(fresh_until_));
}

std::string FabricHealth::blindness(MonoTime now) const {
  if (failure_) return failure_->message;
  if (!snapshot_) return "the first sweep has not finished";
  return snapshot(now) == nullptr ? "the last sweep is too old" : "";
}

RuleSettings FabricHealth::tuning_of(std::string_view rule, const UnitId& unit,
                                     const std::string& name) const {
  const PortId port = port_of(unit);
  const auto end = snapshot_ ? snapshot_->subnet.find(port) : std::nullopt;
  if (end && snapshot_->subnet[*end].peer > *end) return cable_tuning(rule, health_, snapshot_->subnet, *end);
  return node_tuning(rule, health_, name, port.port);
}

// Whether the lack of a finding shows that the alert's cause is gone.
bool FabricHealth::can_judge(const Alert& alert, const RuleSettings& settings, MonoTime now) const {
  if (snapshot(now) == nullptr) return false;
  const std::string& check = alert.key.part.check;
  if (snapshot_->subnet.linked_ends.empty() && check != "isolated_node") return false;
  const bool of_counters = check == "congestion" || check == "saturated_counter" ||
                           (rests_on_growth(check) && alert.key.unit.port);
  if (rests_on_growth(check) && now - started_ < settings.window) return false;
  const Subnet& subnet = snapshot_->subnet;
  const PortId port = port_of(alert.key.unit);
  const auto end = subnet.find(port);
  const bool there = end && subnet.place_of(*end);
  if (check == "isolated_node" && !end) return snapshot_->administrator_answered;
  // What is gone has no more faults, unless it may only lie behind a silent node.
  const bool unseen = alert.key.unit.port ? !end || (!subnet[*end].peer && check != "lost_link")
                                          : !end && port.guid != Guid{};
  if (unseen && check != "silent_node" && !subnet.unanswered.empty()) return false;
  if (of_counters) {
    return !there || std::ranges::all_of(std::array{*end, subnet[*end].peer.value_or(*end)}, [&](End side) {
      const PortTrend* trend = trends_.find(id_of(subnet, side));
      return trend != nullptr && !(trend->blind() && (check == "symbol_errors" || check == "link_errors"));
    });
  }
  return std::ranges::none_of(snapshot_->unchecked, [&](const Unchecked& gap) {
    return gap.check == check || (gap.check == "routing" && alert.key.rule == "RdmaFabricRouting");
  });
}

void FabricHealth::evaluate(Instant now) {
  faults_.clear();
  if (snapshot(now.mono) != nullptr) {
    faults_ = check_counters(context(now.mono));
    faults_.insert(faults_.end(), structure_faults_.begin(), structure_faults_.end());
    std::ranges::stable_sort(faults_, std::greater(), &Fault::severity);
  }

  std::map<std::string_view, Judgements> by_rule;
  const auto judgement_of = [&](std::string_view rule, const UnitId& unit,
                                const std::string& name) -> Judgement& {
    const RuleSettings tuned = tuning_of(rule, unit, name);
    return by_rule[rule].try_emplace(unit, Judgement{name, tuned.hold, tuned.clear_after}).first->second;
  };
  const std::vector<Alert> firing = tracker_.firing();
  for (const Fault* fault : within_limit(faults_, firing)) {
    const AlertKey key = key_of(*fault);
    judgement_of(fault->check->rule, key.unit, fault->name)
        .findings.push_back(
            {fault->severity, fault->message, std::string(fault->check->next_step), key.part});
  }
  const auto judge_self = [&](std::string_view rule, const std::string& trouble, const char* next_step) {
    const RuleSettings tuned = node_tuning(rule, health_);
    if (!tuned.enabled) return;
    Judgement& judgement = judgement_of(rule, {}, "");
    if (const auto severity = tuned.grade(trouble.empty() ? 0 : 1))
      judgement.findings.push_back({*severity, trouble + ".", next_step});
  };
  const std::string blind = blindness(now.mono);
  judge_self("RdmaSourceStale", blind.empty() ? "" : "The fabric is not being watched: " + blind,
             "Check this machine's InfiniBand port, and access to /dev/infiniband.");
  judge_self("RdmaStoreFailing", store_failure_ ? store_failure_->message : "",
             "Check the state folder and its disk.");

  for (const Alert& alert : firing) {
    const auto rule = std::ranges::find(builtin_rules(), alert.key.rule, &Rule::name);
    if (alert.key.part.check.empty() || rule == builtin_rules().end()) continue;
    const RuleSettings tuned = tuning_of(rule->name, alert.key.unit, alert.device);
    if (tuned.enabled)
      judgement_of(rule->name, alert.key.unit, alert.device).known &= can_judge(alert, tuned, now.mono);
  }
  for (const Rule& rule : builtin_rules())
    tracker_.update(rule.name, by_rule[rule.name], [](const UnitId&) { return false; }, now);
}

Result<Acknowledgement> FabricHealth::acknowledge(const std::string& which, Instant now) {
  if (snapshot(now.mono) == nullptr) return Error{"nothing can be accepted while " + blindness(now.mono)};
  const Subnet& subnet = snapshot_->subnet;
  const auto target = find_target(subnet, which);
  if (!target && target.error().code == EINVAL) return target.error();
  // A switch that is gone is known only by what was accepted of it.
  const auto is_meant = [&](const CableEnd& end) {
    if (target)
      return end.id.guid == subnet[target->node].guid && target->port.value_or(end.id.port) == end.id.port;
    return which == "*" || which == end.name || which == unit_name(end.name, end.id.port) ||
           parse_written_guid(which) == end.id.guid;
  };

  Acknowledgement done;
  std::set<UnitId> units;
  std::erase_if(accepted_, [&](const auto& entry) {
    const Cable& cable = entry.second;
    if (!is_meant(cable.a) && !is_meant(cable.b)) return false;
    for (const CableEnd* end : {&cable.a, &cable.b}) {
      trends_.forget_growth(end->id);
      units.insert(unit_of(end->id));
      if (is_meant(*end)) units.insert(unit_of({end->id.guid}));
    }
    if (which != "*") done.accepted.push_back(to_string(cable));
    return true;
  });
  if (which == "*") done.accepted = {"the whole subnet"};
  if (done.accepted.empty()) return Error{fmt::format("no known cable ends at '{}'", which), ENOENT};
  for (Cable& cable : cables_of(subnet)) {
    cable.acknowledged = true;
    if (units.contains(unit_of(cable.a.id))) accepted_.try_emplace(cable.key(), cable);
  }
  if (which == "*") failover_.reset();
  unsaved_[accepted_document] = format_accepted(accepted_);
  events_.push_back(
      {.at = now.wall, .kind = EventKind::Operator, .message = "acknowledged: " + join_some(done.accepted)});
  done.cleared = tracker_.withdraw(
      [&](const AlertKey& key) { return which == "*" || units.contains(key.unit); }, "acknowledged", now);
  structure_faults_ = check_structure(context(now.mono));
  return done;
}

Verdict FabricHealth::verdict(MonoTime now) const {
  Verdict verdict = verdict_on(alerts());
  const auto seen = snapshot(now);
  if (seen != nullptr) {
    verdict.ports = static_cast<unsigned>(counters_->size());
    verdict.ports_up = static_cast<unsigned>(
        std::ranges::count_if(seen->subnet.linked_ends, [&](End end) { return seen->subnet[end].active(); }));
  }
  if (!verdict.summary.empty()) return verdict;
  std::vector<Unchecked> gaps =
      seen != nullptr ? seen->unchecked : std::vector<Unchecked>{{"", blindness(now)}};
  std::ranges::move(gaps_in(*counters_), std::back_inserter(gaps));
  verdict.health = gaps.empty() ? Health::Ok : Health::Unknown;
  verdict.summary = gaps.empty() ? fmt::format("{} nodes, {} of {} linked ports up",
                                               seen->subnet.nodes.size(), verdict.ports_up, verdict.ports)
                                 : gaps[0].reason;
  return verdict;
}

std::vector<Event> FabricHealth::take_events() {
  std::ranges::move(tracker_.take_events(), std::back_inserter(events_));
  return std::exchange(events_, {});
}

}  // namespace rdmawatch::fabric
