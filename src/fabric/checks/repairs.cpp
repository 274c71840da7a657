// What `ack`, `maintenance` and `verify` do to the subnet's health.
#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/checks/fabric_health.hpp"
#include "tuning.hpp"

namespace rdmawatch::fabric {
namespace {

bool is_among(const std::vector<NamedUnit>& units, const UnitId& unit) {
  return std::ranges::any_of(units, [&](const NamedUnit& one) { return one.unit.contains(unit); });
}

std::string with_rate(LinkMode mode) {
  return fmt::format("{} ({})", format_bit_rate(mode.rate()), to_string(mode));
}

}  // namespace

std::set<UnitId> FabricHealth::start_afresh(const std::vector<NamedUnit>& units, Instant now) {
  std::set<UnitId> touched;
  for (const Cable& cable : cables_at(units)) {
    for (const PortId end : {cable.a.id, cable.b.id}) {
      trends_.forget_growth(end);
      phy_.forget_growth(end);
      if (const auto kept = accepted_.find(cable.key()); kept != accepted_.end())
        kept->second.a.earlier_serial = kept->second.b.earlier_serial = "";
      touched.insert(unit_of(end));
    }
  }
  save_accepted();
  for (const NamedUnit& one : units) work_.settle(one.unit, now.wall);
  switches_.forgive([&](Guid guid) { return is_among(units, unit_of({guid})); }, MonoTime::min());
  return touched;
}

Result<Acknowledgement> FabricHealth::acknowledge(const std::string& which, Instant now,
                                                  const Signature& signature) {
  if (snapshot(now.mono) == nullptr) return Error{"nothing can be accepted while " + blindness()};
  const auto units = units_named(which);
  if (!units) return units.error();
  const std::vector<Cable> before = cables_at(*units);
  if (before.empty() && which != "*") return Error{fmt::format("no known cable ends at '{}'", which), ENOENT};
  const std::set<UnitId> touched = start_afresh(*units, now);
  Serials serials;
  for (const Cable& cable : before) {
    serials.insert({{cable.a.id, cable.a.serial}, {cable.b.id, cable.b.serial}});
    accepted_.erase(cable.key());
  }
  for (Cable& cable : cables_of(snapshot_->subnet, serials)) {
    cable.acknowledged = true;
    if (touched.contains(unit_of(cable.a.id))) accepted_.try_emplace(cable.key(), cable);
  }

  Acknowledgement done;
  std::vector<std::string> losses;
  for (const Cable& cable : before) {
    if (which != "*") done.accepted.push_back(to_string(cable));
    const auto kept = accepted_.find(cable.key());
    if (kept != accepted_.end() && kept->second.mode.rate() >= cable.mode.rate()) continue;
    done.losses.push_back(
        {to_string(cable),
         fmt::format("{}; it was {}", kept == accepted_.end() ? "gone" : with_rate(kept->second.mode),
                     with_rate(cable.mode))});
    losses.push_back(done.losses.back().subject + ": " + done.losses.back().text);
  }
  if (which == "*") {
    done.accepted = {"the whole subnet"};
    failover_.reset();
  }
  acknowledged_.insert(touched.begin(), touched.end());
  for (const NamedUnit& one : *units) {
    acknowledged_.insert(one.unit);
    note({now.wall, EventKind::Operator, one.unit, one.device,
          fmt::format("acknowledged{}: {}", describe(signature),
                      join_some(losses.empty() ? done.accepted : losses))});
  }
  save_accepted();
  done.cleared = tracker_.withdraw(
      [&](const AlertKey& key) { return touched.contains(key.unit) || is_among(*units, key.unit); },
      "acknowledged", now);
  apply_snapshot(snapshot_, {}, now);
  return done;
}

std::vector<Alert> FabricHealth::clear(const std::vector<NamedUnit>& units, Instant now,
                                       const Signature& signature) {
  const std::set<UnitId> touched = start_afresh(units, now);
  for (const NamedUnit& one : units)
    note({now.wall, EventKind::Operator, one.unit, one.device, "verified" + describe(signature)});
  return tracker_.withdraw(
      [&](const AlertKey& key) { return touched.contains(key.unit) || is_among(units, key.unit); },
      "the repair was verified", now);
}

std::set<UnitId> FabricHealth::excuse_work(Instant now) {
  // Until a sweep has begun after the end.
  const Duration lag = now.mono - trends_.last_sweep() + statistics_.sweep_took;
  const std::vector<Work> ended = work_.advance(now.wall, lag);
  for (const Work& work : ended) {
    const MonoTime start = now.mono - (now.wall - work.start);
    for (const Cable& cable : cables_at({work.on})) {
      for (const PortId end : {cable.a.id, cable.b.id}) {
        trends_.forget_errors_since(end, start);
        phy_.forget_growth(end);
      }
    }
    switches_.forgive([&](Guid guid) { return work.on.unit.contains(unit_of({guid})); }, start);
    if (work.on.unit.device.text.empty() && failover_ && failover_->second >= start) failover_.reset();
  }
  if (!ended.empty() && snapshot_) apply_snapshot(snapshot_, {}, now);

  std::vector<NamedUnit> units;
  for (const Work& work : work_.current()) units.push_back(work.on);
  std::set<UnitId> covered;
  for (const Cable& cable : work_.covers({}) ? std::vector<Cable>() : cables_at(units)) {
    covered.insert({unit_of(cable.a.id), unit_of(cable.b.id)});
    if (!cable.b.on_switch) covered.insert(unit_of({cable.b.id.guid}));
  }
  return covered;
}

void FabricHealth::excuse_drops_of_switches(Instant now) {
  const auto excused =
      switches_.excuse_drops(trends_, settings_.sweep_interval + statistics_.sweep_took, now.mono);
  if (excused.empty()) return;
  std::set<AlertKey> explained;
  for (const Alert& alert : tracker_.firing()) {
    const auto since = excused.find(port_of(alert.key.unit));
    if (since != excused.end() && now.wall - alert.since < now.mono - since->second &&
        (alert.key.is_of(RuleId::LinkDowned) || alert.key.is_of(RuleId::PortFlapping)))
      explained.insert(alert.key);
  }
  tracker_.withdraw([&](const AlertKey& key) { return explained.contains(key); }, "its switch explains it",
                    now);
}

std::vector<Excuse> FabricHealth::excuses(Instant now) const {
  std::vector<Excuse> all;
  std::map<PortId, WallTime> until;
  for (const auto& [unit, time] : work_.dealt_with_until()) until[port_of(unit)] = time;
  for (auto cable = accepted_.begin(); !until.empty() && cable != accepted_.end(); ++cable) {
    const auto [one, other] = cable->first;
    std::optional<WallTime> latest;
    for (const PortId unit : {one, other, PortId{one.guid}, PortId{other.guid}, PortId{}}) {
      if (until.contains(unit)) latest = std::max(latest, std::optional(until.at(unit)));
    }
    if (latest) all.push_back({facts_of(cable->second).id, *latest});
  }
  const Duration grace = SwitchWatch::grace(settings_.sweep_interval);
  for (const auto& [guid, trouble] : switches_.troubles()) {
    // Only a page can stand for other pages.
    const RuleSettings tuned = node_tuning(rule_of(RuleId::FabricSwitchDown), health_, trouble.outage.name);
    if (!tuned.enabled || !tuned.critical) continue;
    const WallTime end = (trouble.gone ? now.wall : trouble.last_sign.wall) + grace;
    for (const Cable& cable : trouble.outage.host_cables)
      all.push_back({facts_of(cable).id, end, guid, host_of(cable.b)});
    for (const Cable& cable : trouble.outage.uplinks) all.push_back({facts_of(cable).id, end, guid});
  }
  return all;
}

LinkEndReport FabricHealth::report_on_end(const Cable& cable, const CableEnd& end, MonoTime now) const {
  LinkEndReport report{unit_name(end.name, end.id.port)};
  if (snapshot(now) == nullptr) {
    report.unreadable = blindness();
    return report;
  }
  report.read_at = trends_.last_sweep();
  report.checks_every_bit = true;
  const Subnet& subnet = snapshot_->subnet;
  const auto here = subnet.find(end.id);
  if (is_surely_absent(cable, subnet) || (here && subnet[*here].known && !subnet[*here].active())) {
    if (&end == &cable.a)
      report.faults.push_back(
          fmt::format("The link to {} is down.", unit_name(cable.b.name, cable.b.id.port)));
    return report;
  }
  const PortTrend* trend = trends_.find(end.id);
  if (!here || trend == nullptr || trend->blind()) {
    report.unreadable = trend == nullptr
                            ? "it gives no counters"
                            : "an error counter is stuck at its maximum; clear it with 'perfquery -R'";
    return report;
  }
  for (const Finding& finding : findings_) {
    const bool of_the_present =
        std::ranges::any_of(std::array{RuleId::LinkDegraded, RuleId::Optics, RuleId::SignalDegraded},
                            [&](RuleId rule) { return key_of(finding).is_of(rule); });
    if (of_the_present && finding.subject.unit == unit_of(end.id)) report.faults.push_back(describe(finding));
  }
  if (const LinkMode mode = subnet[*here].mode; mode.known()) {
    report.mode = with_rate(mode);
    report.rate = mode.rate();
  }
  report.drops[std::string(catalog_row(Pma::LinkDowned).counter->name)] =
      trend->last.raw(Pma::LinkDowned).value_or(0);
  for (const Counter* counter : cable_error_counters()) {
    if (const auto pma = pma_of(*counter))
      report.errors[std::string(counter->name)] = trend->last.raw(*pma).value_or(0);
  }
  if (const Serials serials = phy_.latest().serials(); serials.contains(end.id)) {
    report.serial = serials.at(end.id);
    const std::string& earlier = end.earlier_serial.empty() ? end.serial : end.earlier_serial;
    if (earlier != report.serial) report.earlier_serial = earlier;
  }
  return report;
}

std::vector<LinkEndReport> FabricHealth::report_on_links(const std::vector<NamedUnit>& units,
                                                         Instant now) const {
  std::vector<LinkEndReport> reports;
  for (const Cable& cable : cables_at(units)) {
    for (const CableEnd* end : {&cable.a, &cable.b}) reports.push_back(report_on_end(cable, *end, now.mono));
  }
  return reports;
}

}  // namespace rdmawatch::fabric
