#include "rdmawatch/fabric/checks/fabric_health.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cable_events.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/health/link_rules.hpp"
#include "rdmawatch/model/node.hpp"
#include "tuning.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr const char* accepted_document = "fabric_cables";
constexpr const char* master_document = "fabric_master";
// A fault that hits the whole fabric must not become ten thousand alerts; the findings still count
// them all.
constexpr std::size_t most_alerts_per_rule_and_severity = 500;
constexpr auto asked_again_each_sweep =
    std::to_array<std::string_view>({"silent_node", "isolated_node", "link_init", "lost_link", "switch_down",
                                     "unknown_to_sa", "no_master_sm"});

// An alert that is firing keeps its place, since leaving out its fault would resolve it.
std::vector<const Finding*> within_limit(const std::vector<Finding>& findings,
                                         const std::vector<Alert>& firing) {
  std::set<AlertKey> placed;
  std::map<std::pair<std::string_view, Severity>, std::size_t> counts;
  for (const Alert& alert : firing) {
    placed.insert(alert.key);
    ++counts[{alert.key.rule, alert.severity}];
  }
  std::vector<const Finding*> kept;
  for (const Finding& finding : findings) {
    if (placed.contains(key_of(finding)) ||
        ++counts[{finding.rule, finding.severity}] <= most_alerts_per_rule_and_severity)
      kept.push_back(&finding);
  }
  return kept;
}

}  // namespace

FabricHealth::FabricHealth(Settings settings, HealthSettings health, Instant now) : started_(now.mono) {
  reconfigure(std::move(settings), std::move(health));
}

void FabricHealth::restore(std::vector<Alert> firing, const Documents& stored, Instant now) {
  // An `ack` that was given while the store could not be read is newer than anything in it.
  std::erase_if(firing, [&](const Alert& alert) { return acknowledged_.contains(alert.key.unit); });
  tracker_.restore(firing, now);
  if (stored.contains(master_document)) master_ = stored.at(master_document);
  auto accepted = parse_accepted(stored.contains(accepted_document) ? stored.at(accepted_document) : "");
  if (!accepted)
    note({.at = now.wall, .message = "starting afresh: " + accepted.error().message, .worrying = true});
  if (accepted) {
    std::erase_if(accepted_, [](const auto& entry) { return !entry.second.acknowledged; });
    accepted_.merge(*accepted);
  }
  if (!snapshot_) return;
  apply_snapshot(snapshot_, {}, now);
  take_serials(phy_.latest(), now);
  save_accepted();
}

CheckContext FabricHealth::context(Instant now) const {
  CheckContext seen{*snapshot_, *counters_, trends_, settings_, health_, accepted_, tracker_, now};
  if (failover_ &&
      now.mono - failover_->second < node_tuning(rule_of(RuleId::FabricSubnetManager), health_).window)
    seen.failover = failover_->first;
  if (settings_.phy) seen.phy = &phy_;
  seen.switches = &switches_;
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
  const bool look_again = round.counters && apply_counters(round, now);
  if (snapshot_ && settings_.phy) apply_phy(std::move(round.phy), now);
  return look_again;
}

void FabricHealth::take_serials(const PhyReadings& readings, Instant now) {
  const Serials serials = readings.serials();
  if (serials.empty()) return;
  const LearnedSerials learned = learn_serials(accepted_, serials);
  serials_unsaved_ |= learned.changed;

  std::ranges::move(cable_events(learned.replaced, {}, now.wall), std::back_inserter(events_));
  // The document is large, and a first pass adds to it at every round.
  if (!serials_unsaved_ || (learned.replaced.empty() && now.mono < serials_saved_ + settings_.sweep_interval))
    return;
  save_accepted();
  serials_unsaved_ = false;
  serials_saved_ = now.mono;
}

void FabricHealth::apply_phy(PhyNews news, Instant now) {
  for (const PortId port : news.restarted) phy_.forget(port);
  std::ranges::move(restart_events(snapshot_->subnet, news.readings, switches_booted_, now),
                    std::back_inserter(events_));
  take_serials(news.readings, now);
  phy_.take(std::move(news.readings));
}

bool FabricHealth::apply_counters(SweepResult& round, Instant now) {
  if (std::exchange(failure_, std::nullopt))
    events_.push_back({.at = now.wall, .kind = EventKind::Source, .message = "the fabric can be read again"});
  const auto out_of_reach = [&] { return std::ranges::any_of(*counters_, &PortCounters::out_of_reach); };
  const bool was_limited = out_of_reach();
  counters_ = std::move(round.counters);
  if (!was_limited && out_of_reach())
    note({.at = now.wall,
          .kind = EventKind::Source,
          .message = gaps_in(*counters_).back().reason,
          .worrying = true});
  if (round.sweep_took) {
    ++statistics_.sweeps;
    statistics_.sweep_took = *round.sweep_took;
    trends_.take(round.snapshot->subnet, *counters_, now.mono);
  }
  if (round.discovery_took) {
    ++statistics_.discoveries;
    statistics_.discovery_took = *round.discovery_took;
  }
  if (round.refreshed) ++statistics_.partial_discoveries;
  const bool has_news =
      round.snapshot != snapshot_ && apply_snapshot(std::move(round.snapshot), round.phy.drops, now);
  if (round.sweep_took)
    switches_.take_sweep(snapshot_->subnet, trends_, settings_.sweep_interval + *round.sweep_took, now);
  // A discovery holds up the next sweep.
  if (round.sweep_took)
    fresh_until_ =
        now.mono + shelf_life(settings_.sweep_interval + statistics_.sweep_took + statistics_.discovery_took);
  return has_news;
}

bool FabricHealth::apply_snapshot(std::shared_ptr<const SubnetSnapshot> snapshot,
                                  const std::vector<Drop>& drops, Instant now) {
  // What cannot be seen from a port without a link is not gone.
  if (snapshot_ && snapshot_ != snapshot && !snapshot_->subnet.linked_ends.empty() &&
      !snapshot->subnet.linked_ends.empty())
    std::ranges::move(cable_events(changes_between(snapshot_->subnet, snapshot->subnet), drops, now.wall),
                      std::back_inserter(events_));
  if (const std::string from = describe(snapshot->subnet.vantage);
      !snapshot_ || from != describe(snapshot_->subnet.vantage))
    events_.push_back({.at = now.wall, .kind = EventKind::Source, .message = from});
  snapshot_ = std::move(snapshot);
  phy_.forget_all_but(snapshot_->subnet);
  follow_master(now);
  improve_accepted();
  switches_.take_snapshot(
      snapshot_->subnet, accepted_, trends_,
      [&](Guid guid) { return tracker_.severity_of(RuleId::FabricSwitchDown, unit_of({guid})).has_value(); },
      now);

  // What is new may be a subnet manager caught at its work, so it gets a second look before `for` runs out.
  std::set<AlertKey> earlier;
  for (const Finding& finding : std::exchange(structure_findings_, check_structure(context(now))))
    earlier.insert(key_of(finding));
  return std::ranges::any_of(structure_findings_, [&](const Finding& finding) {
    return finding.severity > Severity::Info && !earlier.contains(key_of(finding)) &&
           std::ranges::count(asked_again_each_sweep, finding.subject.part.check) == 0;
  });
}

void FabricHealth::improve_accepted() {
  const auto frozen = [&](PortId port) { return !work_.current().empty() && work_.covers(unit_of(port)); };
  if (improve(accepted_, snapshot_->subnet, frozen)) save_accepted();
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
  rules_ = all_rules(health_);
  std::erase_if(rules_, [](const Rule& rule) { return !rule.runs_on(RaisedBy::Fabric); });
  trends_.keep_what_rules_need(health_);
  selectors_checked_ = false;
  if (!settings_.phy) phy_ = {};
  if (snapshot_) structure_findings_ = check_structure(context({fresh_until_}));
}

std::string FabricHealth::blindness() const {
  if (failure_) return failure_->message;
  if (!snapshot_) return "the first sweep has not finished";
  return "the last sweep is too old";
}

RuleSettings FabricHealth::tuning_of(const Rule& rule, const UnitId& unit, const std::string& name) const {
  const PortId port = port_of(unit);
  const auto end = snapshot_ ? snapshot_->subnet.find(port) : std::nullopt;
  if (!rule.custom && end && snapshot_->subnet[*end].peer > *end)
    return cable_tuning(rule, health_, snapshot_->subnet, *end);
  return node_tuning(rule, health_, name, port.port);
}

// Whether the lack of a finding shows that the alert's cause is gone.
bool FabricHealth::can_judge(const Alert& alert, const Rule& rule, const RuleSettings& settings,
                             MonoTime now) const {
  if (snapshot(now) == nullptr) return false;
  const std::string& check = alert.key.part.check;
  if (snapshot_->subnet.linked_ends.empty() && check != "isolated_node") return false;
  const bool of_counters = rule.measure != Measure::State || rule.id == RuleId::CounterSaturated;
  if (check == "sm_failover" && now - started_ < settings.window) return false;
  const Subnet& subnet = snapshot_->subnet;
  const PortId port = port_of(alert.key.unit);
  const auto end = subnet.find(port);
  const bool there = end && subnet.place_of(*end);
  if (check == "isolated_node" && !end) return snapshot_->administrator_answered && subnet.unread.empty();
  // What is gone has no more faults, unless it may only lie behind a silent node.
  const bool unseen = alert.key.unit.port ? !end || (!subnet[*end].peer && check != "lost_link")
                                          : !end && port.guid != Guid{};
  if (unseen && ((check != "silent_node" && !subnet.unanswered.empty()) || !subnet.unread.empty()))
    return false;
  // The cable of a dead switch is as bad as it was, and would otherwise seem to fail anew when that returns.
  if (const auto trouble = switches_.troubles().find(port.guid);
      of_counters && trouble != switches_.troubles().end() && trouble->second.gone)
    return false;
  if (of_counters) {
    return !there || std::ranges::all_of(std::array{*end, subnet[*end].peer.value_or(*end)}, [&](End side) {
      return trends_.find(id_of(subnet, side)) != nullptr;
    });
  }
  return std::ranges::none_of(snapshot_->unchecked, [&](const Unchecked& gap) {
    return gap.check == check || (gap.check == "routing" && rule.id == RuleId::FabricRouting);
  });
}

Judgement FabricHealth::judge_self(const Rule& rule, MonoTime now) const {
  JudgementBuilder judgement(rule, node_tuning(rule, health_), {});
  if (rule.id == RuleId::StoreFailing) {
    judge_store(store_failure_, judgement);
  } else if (snapshot(now) == nullptr) {
    judgement.raise_at(1, fmt::format("The fabric is not being watched: {}.", blindness()),
                       "Check this machine's InfiniBand port, and access to /dev/infiniband.");
  }
  return std::move(judgement).finish();
}

void FabricHealth::evaluate(Instant now) {
  const std::set<UnitId> covered = excuse_work(now);
  const auto in_maintenance = [&](const UnitId& unit) {
    return covered.contains(unit) || work_.covers(unit);
  };
  tracker_.withdraw([&](const AlertKey& key) { return in_maintenance(key.unit); }, "it is in maintenance",
                    now);
  excuse_drops_of_switches(now);
  CounterChecks checks;
  if (snapshot(now.mono) != nullptr) {
    if (!snapshot_->subnet.linked_ends.empty() && !std::exchange(selectors_checked_, true)) {
      for (std::string& sentence : find_idle_selectors(snapshot_->subnet, settings_, health_))
        note({.at = now.wall, .message = std::move(sentence), .worrying = true});
    }
    checks = check_counters(context(now));
    std::ranges::copy(structure_findings_, std::back_inserter(checks.findings));
    std::ranges::stable_sort(checks.findings, std::greater(), &Finding::severity);
  }
  findings_ = std::move(checks.findings);

  const std::vector<Alert> firing = tracker_.firing();
  const std::vector<const Finding*> admitted = within_limit(findings_, firing);
  for (const Rule& rule : rules_) {
    Judgements& judgements = checks.judgements[rule.name];
    const auto judgement_of = [&](const UnitId& unit, const std::string& name,
                                  const RuleSettings& tuned) -> Judgement& {
      return judgements.try_emplace(unit, Judgement{name, tuned.hold, tuned.clear_after}).first->second;
    };
    for (const Finding* finding : admitted) {
      if (finding->rule != rule.name) continue;
      const Subject& subject = finding->subject;
      judgement_of(subject.unit, subject.device, tuning_of(rule, subject.unit, subject.device))
          .findings.push_back(*finding);
    }
    for (const Alert& alert : firing) {
      if (alert.key.rule != rule.name || alert.key.part.check.empty()) continue;
      if (const RuleSettings tuned = tuning_of(rule, alert.key.unit, alert.device); tuned.enabled)
        judgement_of(alert.key.unit, alert.device, tuned).known &= can_judge(alert, rule, tuned, now.mono);
    }
    if ((rule.id == RuleId::SourceStale || rule.id == RuleId::StoreFailing) &&
        node_tuning(rule, health_).enabled)
      judgements[{}] = judge_self(rule, now.mono);
    std::erase_if(judgements, [&](const auto& entry) { return in_maintenance(entry.first); });
    tracker_.update(rule.name, judgements, [](const UnitId&) { return false; }, now);
  }
  tracker_.withdraw_others(rules_, now);
}

void FabricHealth::save_accepted() {
  unsaved_[accepted_document] = format_accepted(accepted_);
}

Verdict FabricHealth::verdict(MonoTime now) const {
  Verdict verdict = verdict_on(alerts(), tracker_.pending(), work_.current());
  const auto seen = snapshot(now);
  if (seen != nullptr) {
    verdict.ports = static_cast<unsigned>(counters_->size());
    verdict.ports_up = static_cast<unsigned>(
        std::ranges::count_if(seen->subnet.linked_ends, [&](End end) { return seen->subnet[end].active(); }));
  }
  if (verdict.health != Health::Unknown) return verdict;
  std::vector<Unchecked> gaps = seen != nullptr ? seen->unchecked : std::vector<Unchecked>{{"", blindness()}};
  std::ranges::move(gaps_in(*counters_), std::back_inserter(gaps));
  if (seen != nullptr)
    std::ranges::move(gaps_in(phy_.latest(), seen->subnet, false), std::back_inserter(gaps));
  verdict.health = gaps.empty() || work_.covers({}) ? Health::Ok : Health::Unknown;
  verdict.summary = gaps.empty() ? fmt::format("{} nodes, {} of {} linked ports up",
                                               seen->subnet.nodes.size(), verdict.ports_up, verdict.ports)
                                 : gaps[0].reason;
  return verdict;
}

std::vector<Event> FabricHealth::take_events() {
  std::ranges::move(work_.take_events(), std::back_inserter(events_));
  std::ranges::move(tracker_.take_events(), std::back_inserter(events_));
  return std::exchange(events_, {});
}

}  // namespace rdmawatch::fabric
