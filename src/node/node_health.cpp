#include "rdmawatch/node/node_health.hpp"

#include <algorithm>

#include "carrying.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/model/identity.hpp"
#include "rdmawatch/node/idle_settings.hpp"

namespace rdmawatch {
namespace {

constexpr Duration longest_probe_window = 10min;

}  // namespace

NodeHealth::NodeHealth(HealthSettings settings, HostInfo host, MonoTime started)
    : host_(std::move(host)), started_(started) {
  reconfigure(std::move(settings));
}

void NodeHealth::restore(RememberedState remembered, Instant now) {
  // An `ack` that was given while the store could not be read is newer than anything in it.
  for (const UnitId& unit : std::exchange(acknowledged_, {})) {
    std::erase_if(remembered.alerts, [&](const Alert& alert) {
      return alert.key.unit == unit || UnitId{alert.key.unit.device} == unit;
    });
    if (!unit.port) remembered.accepted.erase(unit.device);
    if (remembered.accepted.contains(unit.device))
      remembered.accepted.at(unit.device).ports.erase(*unit.port);
  }
  tracker_.restore(remembered.alerts, now);
  waivers_.restore(std::move(remembered.waivers));
  if (remembered.host.boot_id != host_.boot_id)
    tracker_.forget_evidence(
        [](const AlertKey& key) { return key.is_of(RuleId::DriverFault) || key.is_of(RuleId::DeviceReset); });
  probes_.restore(std::move(remembered.round_trips));
  for (auto& [id, known] : remembered.accepted) {
    const Device* present = node_.find(id);
    if (present != nullptr && known.entry.guid && present->entry.guid &&
        known.entry.guid != present->entry.guid) {
      forget_card(id, present->entry, *known.entry.guid, now);
      forget_raw_values(remembered.totals, id);
      known.entry.guid = present->entry.guid;
    }
    // The next evaluation adds whatever has improved since.
    accepted_[id] = std::move(known);
  }
  node_.continue_from(std::move(remembered.totals));
}

void NodeHealth::forget_card(const DeviceId& id, const DeviceEntry& successor, Guid before, Instant at) {
  node_.note_replaced_card(id, successor, before, at);
  forget_judgements_of(id, at);
}

// What the slot and the cable did before is still expected of the new card.
void NodeHealth::forget_judgements_of(const DeviceId& card, Instant at) {
  tracker_.withdraw([&](const AlertKey& key) { return key.unit.device == card; }, "the card was replaced",
                    at);
  waivers_.revoke_all(card);
}

void NodeHealth::reconfigure(HealthSettings settings) {
  settings_ = std::move(settings);
  rules_ = all_rules(settings_);
  std::erase_if(rules_, [](const Rule& rule) { return !rule.runs_on(RaisedBy::Node); });
  unchecked_ = settings_.custom_rules;
  configured_.reset();
  excluded_.reset();
  selectors_checked_ = false;
}

void NodeHealth::apply(const Listing& listing, Instant at) {
  // The node notices a card that changes under its eyes; one that changed while it was away is known only
  // here.
  for (auto& [id, known] : accepted_) {
    if (!known.entry.guid || node_.all_devices().contains(id)) continue;
    const auto entry =
        std::ranges::find_if(listing, [&, &slot = known.entry.pci_address](const DeviceEntry& listed) {
          return !slot.empty() && listed.pci_address == slot;
        });
    if (entry == listing.end() || !entry->guid || entry->guid == known.entry.guid ||
        identify(*entry, listing) != id)
      continue;
    forget_card(id, *entry, *std::exchange(known.entry.guid, entry->guid), at);
  }
  std::map<DeviceId, std::optional<Guid>> guids;
  for (const auto& [id, device] : node_.all_devices()) guids[id] = device.entry.guid;
  // 0.1.0 knew an XDR card by its name, since its sub-device has the same address and GUID.
  node_.apply(listing, at, [&](const DeviceEntry& entry) {
    const auto known = accepted_.find({"name:" + entry.name});
    return entry.function == FunctionKind::Physical && !entry.pci_address.empty() &&
           known != accepted_.end() && known->second.entry.pci_address == entry.pci_address;
  });
  for (const auto& [id, device] : node_.all_devices()) {
    if (const auto before = guids[id]; before && device.entry.guid && before != device.entry.guid)
      forget_judgements_of(id, at);
    changed_ |= waivers_.revoke({id}, Trait::NoDriver);
  }
}

void NodeHealth::apply(Reading reading) {
  const Device* device = node_.find(reading.device);
  const Source source = reading.source;
  const Instant at = reading.at;
  const bool has_counters =
      source != Source::State && source != Source::Inventory && source != Source::Workloads;
  node_.apply(std::move(reading));
  if (device != nullptr && has_counters) history_.record(*device, source, at);
}

void NodeHealth::apply(ProbeReport report, Instant at) {
  if (!report.responder_failure.empty() && report.responder_failure != probes_.responder().responder_failure)
    note({.at = at.wall, .kind = EventKind::Source, .message = report.responder_failure, .worrying = true});
  probes_.apply(std::move(report), at.mono, longest_probe_window);
}

Baseline NodeHealth::take_baseline(std::string name, BaselineKind kind, Instant now) const {
  Baseline baseline = rdmawatch::take_baseline(std::move(name), kind, node_, now);
  for (const auto& [path_name, path] : probes_.paths()) {
    const auto usual = probes_.usual(path_name, settings_.probe_learning);
    for (auto& [unit, snapshot] : baseline.units) {
      if (usual && unit.port && path.leaves_by(snapshot.device, *unit.port))
        snapshot.facts["usual round trip to " + path.last.peer] = format_latency(*usual);
    }
  }
  return baseline;
}

std::optional<std::vector<std::string>> NodeHealth::idle_selectors() const {
  return excluded_ ? find_idle_selectors(settings_, node_, *excluded_) : std::nullopt;
}

void NodeHealth::report_idle_settings(Instant now) {
  const auto report = [&](const std::optional<std::vector<std::string>>& sentences) {
    for (const std::string& sentence : sentences.value_or(std::vector<std::string>()))
      note({.at = now.wall, .message = sentence, .worrying = true});
    return sentences.has_value();
  };
  configured_ = configured_.value_or(now.mono);
  std::erase_if(unchecked_,
                [&](const CustomRule& rule) { return report(absent_statistics(rule, node_, *configured_)); });
  // Drivers may still be loading while the machine boots.
  auto idle = selectors_checked_ || context(now).booting() ? std::nullopt : idle_selectors();
  if (!idle) return;
  selectors_checked_ = true;
  const std::vector<std::string> told = std::exchange(idle_told_, *idle);
  std::erase_if(*idle, [&](const std::string& sentence) { return std::ranges::count(told, sentence) > 0; });
  report(idle);
}

RuleContext NodeHealth::context(Instant now) const {
  return context(now, tracker_, work_);
}

RuleContext NodeHealth::context_without_past(Instant now) const {
  static const AlertTracker no_alerts;
  static const WorkPlan no_work;
  return context(now, no_alerts, no_work);
}

RuleContext NodeHealth::context(Instant now, const AlertTracker& alerts, const WorkPlan& work) const {
  return {node_,          machine_,
          accepted_,      waivers_,
          likeness_,      usual_,
          probes_,        settings_,
          alerts,         work,
          store_failure_, now,
          started_,       host_.booted + settings_.boot_grace};
}

// A device that is gone keeps its alerts until it is back, or until RdmaDeviceMissing takes their place.
bool NodeHealth::awaits_judgement(const UnitId& unit) const {
  if (const auto present = node_.all_devices().find(unit.device); present != node_.all_devices().end())
    return !present->second.info;
  const auto known = accepted_.find(unit.device);
  if (known == accepted_.end() || !is_watched(known->second, settings_)) return false;
  const Rule& missing = rule_of(RuleId::DeviceMissing);
  return settings_for(missing, settings_, known->second.entry, known->second.port_infos()).enabled &&
         !tracker_.severity_of(missing.id, {unit.device});
}

// The errors of the work are forgotten only at its end, so that `diagnose` can show them meanwhile.
void NodeHealth::excuse_work(Instant now) {
  Duration lag{};
  for (const Device* device : node_.devices()) {
    for (const Source source : sources_with(SourceTrait::PortCounters)) {
      const SourceState& state = device->sources[source];
      if (state.fresh(now.mono) && state.last_success)
        lag = std::max(lag, now.mono - state.last_success->mono);
    }
  }
  for (const Work& work : work_.advance(now.wall, lag)) {
    for (const auto& [id, device] : node_.all_devices()) {
      const bool only_port = device.ports.size() == 1 && work.on.unit.device == id;
      if (work.on.unit.contains({id, work.on.unit.port}))
        node_.forget_faults_since({id, only_port ? std::nullopt : work.on.unit.port},
                                  now.mono - (now.wall - work.start));
    }
  }
  if (work_.current().empty()) return;
  const RuleContext seen = context(now);
  tracker_.withdraw([&](const AlertKey& key) { return seen.in_maintenance(key.unit); },
                    "it is in maintenance", now);
  // What is usual must not learn from it.
  for (const auto& [id, device] : node_.all_devices()) {
    for (const auto& [number, port] : device.ports) {
      if (work_.covers({id, number})) history_.mark_alerting({id, number});
    }
  }
}

CableFacts NodeHealth::cable_at(const UnitId& unit) const {
  const AcceptedPort* port = find_accepted(accepted_, unit);
  if (port == nullptr) return {};
  const auto guid = accepted_.at(unit.device).entry.guid;
  return {guid ? cable_id(*guid, *unit.port) : "", port->far_end, port->serial};
}

std::vector<Alert> NodeHealth::alerts() const {
  std::vector<Alert> firing = tracker_.firing();
  for (Alert& alert : firing) {
    if (is_about_cable(alert)) alert.cable = cable_at(alert.key.unit);
  }
  return firing;
}

void NodeHealth::evaluate(Instant now) {
  excuse_work(now);
  changed_ |= improve(accepted_, waivers_, node_, settings_, work_, now.mono);
  node_.set_carries_rdma(ports_that_carry_rdma(context(now)));
  likeness_ = Likeness(node_, settings_, now.mono);
  node_.forget_departed(now.wall - settings_.retention);
  report_idle_settings(now);
  const RuleContext seen = context(now);
  for (const Rule& rule : rules_) {
    const RuleRun run = run_rule(rule, seen);
    for (const auto& [path, median] : run.sound_round_trips) probes_.learn(path, median, now.mono);

    const bool judges_the_absent = rule.id == RuleId::DeviceMissing;
    tracker_.update(
        rule.name, run.judgements,
        [&](const UnitId& unit) { return !judges_the_absent && awaits_judgement(unit); }, now);
    // What is usual must not learn from trouble. Most info alerts are no trouble.
    for (const auto& [unit, judgement] : run.judgements) {
      if (std::ranges::any_of(judgement.findings, [&](const Finding& found) {
            return found.severity > Severity::Info || rule.compares_with_usual();
          })) {
        history_.mark_alerting(unit);
      }
    }
  }
  tracker_.withdraw_others(rules_, now);
}

RememberedState NodeHealth::remembered() const {
  return {host_, node_.totals(), accepted_, alerts(), probes_.all_usual(), waivers_};
}

std::vector<Event> NodeHealth::take_events() {
  std::vector<Event> events = std::exchange(events_, {});
  std::ranges::move(node_.take_events(), std::back_inserter(events));
  std::ranges::move(work_.take_events(), std::back_inserter(events));
  std::ranges::move(tracker_.take_events(), std::back_inserter(events));
  std::ranges::stable_sort(events, {}, &Event::at);
  return events;
}

bool NodeHealth::take_changed() {
  const bool errors_changed = node_.take_errors_changed();
  return std::exchange(changed_, false) || errors_changed;
}

}  // namespace rdmawatch
