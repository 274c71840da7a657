#include "rdmawatch/health/monitor.hpp"

#include <algorithm>

#include "rdmawatch/model/identity.hpp"

namespace rdmawatch {

Monitor::Monitor(HealthSettings settings, HostInfo host, MonoTime started, Memory memory)
    : host_(std::move(host)),
      started_(started),
      node_(std::move(memory.ledger)),
      accepted_(std::move(memory.accepted)),
      tracker_(memory.alerts) {
  reconfigure(std::move(settings));
}

void Monitor::reconfigure(HealthSettings settings) {
  settings_ = std::move(settings);
  rules_ = all_rules(settings_);
  std::erase_if(rules_, [](const Rule& rule) { return !rule.evaluate; });
}

void Monitor::apply(const Listing& listing, Instant at) {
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
    node_.note_replaced_card(id, *entry, *std::exchange(known.entry.guid, entry->guid), at);
  }
  node_.apply(listing, at);
}

void Monitor::apply(Reading reading) {
  const Device* device = node_.find(reading.device);
  const Source source = reading.source;
  const Instant at = reading.at;
  const bool has_counters = source != Source::State && source != Source::Inventory;
  node_.apply(std::move(reading));
  if (device != nullptr && has_counters) history_.record(*device, source, at);
}

Situation Monitor::situation(Instant now) const {
  return {node_,     accepted_, usual_,
          settings_, tracker_,  store_failure_,
          now,       started_,  host_.booted + settings_.boot_grace};
}

// A device that is gone keeps its alerts until it is back, or until RdmaDeviceMissing takes their place.
bool Monitor::awaits_judgement(const UnitId& unit) const {
  if (const auto present = node_.all_devices().find(unit.device); present != node_.all_devices().end())
    return !present->second.info;
  const auto known = accepted_.find(unit.device);
  if (known == accepted_.end() || !settings_.watches(known->second)) return false;
  const Rule& missing = *std::ranges::find(rules_, "RdmaDeviceMissing", &Rule::name);
  return settings_for(missing, settings_, known->second.entry, known->second.port_infos()).enabled &&
         !tracker_.severity_of(missing.name, {unit.device});
}

void Monitor::evaluate(Instant now) {
  changed_ |= improve(accepted_, node_, settings_, now.mono);
  node_.forget_departed(now.wall - settings_.retention);
  const Situation seen = situation(now);
  for (const Rule& rule : rules_) {
    RuleRun run(rule, seen);
    rule.evaluate(run);
    const bool judges_the_absent = rule.name == "RdmaDeviceMissing";
    tracker_.update(
        rule.name, run.judgements(),
        [&](const UnitId& unit) { return !judges_the_absent && awaits_judgement(unit); }, now);
    // What is usual must not learn from trouble. Most info alerts are no trouble.
    for (const auto& [unit, judgement] : run.judgements()) {
      if (std::ranges::any_of(judgement.findings, [&](const Finding& found) {
            return found.severity > Severity::Info || rule.compares_with_usual;
          })) {
        history_.mark_alerting(unit);
      }
    }
  }
  tracker_.withdraw(
      [&](const AlertKey& key) { return std::ranges::find(rules_, key.rule, &Rule::name) == rules_.end(); },
      "the rule was removed", now);
}

Result<Monitor::Acknowledgement> Monitor::acknowledge(const Selector& which, Instant now) {
  std::set<UnitId> units;
  Acknowledgement done;
  const auto accept = [&](const UnitId& unit, const std::string& device) {
    units.insert(unit);
    node_.forget_recent_growth(unit);
    done.accepted.push_back(unit_name(device, unit.port));
    note({now.wall, EventKind::Operator, unit, device, "acknowledged: accepted as it is now"});
  };
  for (auto known = accepted_.begin(); known != accepted_.end();) {
    const auto& [id, device] = *known;
    const bool gone = !node_.all_devices().contains(id);
    const bool has_port = which.port && device.ports.contains(*which.port);
    if (!which.matches_device(device.entry) || (which.port && !has_port)) {
      ++known;
    } else if (!which.port || (gone && device.ports.size() == 1)) {
      accept({id}, device.entry.name);
      known = accepted_.erase(known);
    } else {
      accept({id, which.port}, device.entry.name);
      known++->second.ports.erase(*which.port);
    }
  }
  if (units.empty()) return Error{"no watched device or port matches " + to_string(which), ENOENT};
  done.cleared = tracker_.withdraw(
      [&](const AlertKey& key) { return units.contains(key.unit) || units.contains({key.unit.device}); },
      "acknowledged", now);
  changed_ = true;
  return done;
}

Memory Monitor::memory() const {
  return {host_, node_.ledger(), accepted_, alerts()};
}

std::vector<Event> Monitor::take_events() {
  std::vector<Event> events = std::exchange(events_, {});
  std::ranges::move(node_.take_events(), std::back_inserter(events));
  std::ranges::move(tracker_.take_events(), std::back_inserter(events));
  std::ranges::stable_sort(events, {}, &Event::at);
  return events;
}

bool Monitor::take_changed() {
  const bool errors_changed = node_.take_errors_changed();
  return std::exchange(changed_, false) || errors_changed;
}

}  // namespace rdmawatch
