#include "rdmawatch/model/node.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/model/identity.hpp"

namespace rdmawatch {
namespace {

constexpr Duration first_reading_patience = 5s;
constexpr Duration notice_spacing = 10s;

void add_totals(CounterTotals& totals, const Device& device) {
  totals[{device.id, std::nullopt}] = device.counters.totals();
  for (const auto& [number, port] : device.ports) totals[{device.id, number}] = port.counters.totals();
}

SeriesTotals totals_only(SeriesTotals totals) {
  for (auto& [name, saved] : totals) saved.spelling.clear();
  return totals;
}

}  // namespace

void forget_raw_values(CounterTotals& totals, const DeviceId& device) {
  for (auto& [unit, series] : totals) {
    if (unit.device == device) series = totals_only(std::move(series));
  }
}

Duration shelf_life(Duration interval) {
  return std::max<Duration>(3 * interval, 3s);
}

bool Device::carries_rdma() const {
  return std::ranges::any_of(ports, [](const auto& port) { return port.second.carries_rdma; });
}

const PortStatus* Device::status_of(const Port& port, MonoTime now) const {
  return sources[Source::State].fresh(now) ? &port.status : nullptr;
}

bool Device::is_current(const Series& series, MonoTime now) const {
  return series.presence == Presence::Read && sources[series.source].fresh(now);
}

void Node::continue_from(CounterTotals earlier) {
  for (auto& [unit, totals] : earlier) {
    const auto device = devices_.find(unit.device);
    if (device == devices_.end() || (unit.port && !device->second.ports.contains(*unit.port))) {
      departed_[unit] = std::move(totals);
    } else {
      (unit.port ? device->second.ports.at(*unit.port).counters : device->second.counters)
          .continue_from(std::move(totals));
    }
  }
}

void Node::apply(const Listing& listing, Instant at,
                 const std::function<bool(const DeviceEntry&)>& known_by_name) {
  // A device keeps its identity while it stays registered, whatever appears beside it.
  std::map<Registration, DeviceId> registered;
  for (const auto& [id, device] : devices_) registered.emplace(device.entry.registration, id);
  std::map<DeviceId, const DeviceEntry*> present;
  std::vector<const DeviceEntry*> newcomers;
  for (const DeviceEntry& entry : listing) {
    const auto known = registered.extract(entry.registration);
    if (known && devices_.at(known.mapped()).entry.pci_address == entry.pci_address &&
        (!known.mapped().text.starts_with("guid:") || devices_.at(known.mapped()).entry.guid == entry.guid)) {
      present.emplace(known.mapped(), &entry);
    } else {
      newcomers.push_back(&entry);
    }
  }
  for (const DeviceEntry* entry : newcomers) {
    DeviceId id =
        known_by_name && known_by_name(*entry) ? DeviceId{"name:" + entry->name} : identify(*entry, listing);
    while (present.contains(id)) id.text += "+";
    present.emplace(id, entry);
  }

  std::erase_if(devices_, [&](const auto& known) {
    if (present.contains(known.first)) return false;
    if (known.second.watched())
      record(at, EventKind::Device, known.second, std::nullopt, "device removed", true);
    note_workloads(known.second, {}, at);
    add_totals(departed_, known.second);
    departures_[known.first] = {at, known.second.entry, known.second.incidents};
    return true;
  });
  for (const auto& [id, entry] : present) {
    const auto [place, is_new] = devices_.try_emplace(id);
    Device& device = place->second;
    if (!is_new) {
      update_entry(device, *entry, at);
      continue;
    }
    device.id = id;
    device.entry = *entry;
    device.counters = resume({id, std::nullopt});
    note_arrival(device, at);
  }
  listed_ = true;
  index_devices();
  relate_devices();
}

void Node::note_arrival(Device& device, Instant at) {
  for (const SourceInfo& source : source_table) {
    SourceState& state = device.sources[source.id];
    state.answered = source.has(SourceTrait::Unawaited);
    state.offered = !state.answered;
    state.due_by = state.answered ? MonoTime::max() : at.mono + first_reading_patience;
  }
  if (listed_) record(at, EventKind::Device, device, std::nullopt, "device added");
  const auto left = departures_.extract(device.id);
  if (!left || left.mapped().entry.guid != device.entry.guid) return;
  device.incidents = left.mapped().incidents;
  // It was only excluded for a while.
  if (left.mapped().entry.registration == device.entry.registration) return;
  device.incidents.last_reset = {at, fmt::format("the device was registered anew, after {} away",
                                                 format_age(at.mono - left.mapped().at.mono))};
}

void Node::update_entry(Device& device, const DeviceEntry& entry, Instant at) {
  const DeviceEntry before = std::exchange(device.entry, entry);
  if (before.name != entry.name)
    record(at, EventKind::Device, device, std::nullopt, "renamed from " + before.name);
  if (before.registration != entry.registration) {
    device.last_registered = at.mono;
    for (auto& [number, port] : device.ports) port.seen_up = false;
    record(at, EventKind::Reset, device, std::nullopt, "the driver registered the device anew");
    device.incidents.last_reset = {at, "the driver registered the device anew"};
  }
  if (before.guid && entry.guid && before.guid != entry.guid)
    note_replaced_card(device.id, entry, *before.guid, at);
}

void Node::note_replaced_card(const DeviceId& id, const DeviceEntry& entry, Guid before, Instant at) {
  events_.push_back(
      {at.wall,
       EventKind::Inventory,
       {id},
       entry.name,
       fmt::format("the card was replaced: GUID {} is now {}", to_string(before), to_string(*entry.guid))});
  replaced_[id] = at.wall;
  forget_raw_values(departed_, id);
  const auto present = devices_.find(id);
  if (present == devices_.end()) return;
  present->second.counters = CounterSet(totals_only(present->second.counters.totals()));
  present->second.incidents = {};
  present->second.reporters.clear();
  for (auto& [number, port] : present->second.ports) {
    port.counters = CounterSet(totals_only(port.counters.totals()));
    port.drops = {};
  }
}

std::optional<WallTime> Node::last_replaced(const DeviceId& id) const {
  return replaced_.contains(id) ? std::optional(replaced_.at(id)) : std::nullopt;
}

void Node::apply(const Notice& notice) {
  const auto found = devices_.find(notice.device);
  if (found == devices_.end()) return;
  Device& device = found->second;
  ++device.notices[notice.kind];
  if (notice.fatal) device.incidents.last_fatal = notice;
  // A driver in trouble repeats itself many times a second, and GIDs change with every container.
  if (notice.kind == "gid_change" || notice.at.mono < device.quiet_until[notice.kind]) return;
  device.quiet_until[notice.kind] = notice.at.mono + notice_spacing;
  record(notice.at, EventKind::Driver, device, notice.port, notice.text,
         notice.fatal || notice.kind == "kernel_warning");
}

const Device* Node::find(const DeviceId& id) const {
  const auto found = devices_.find(id);
  return found != devices_.end() && found->second.watched() ? &found->second : nullptr;
}

bool Node::ready(MonoTime now) const {
  return listed_ && std::ranges::all_of(watched_, [&](const Device* device) {
           // Nothing else is read before the inventory, so its delay or failure stands for all.
           const SourceState& inventory = device->sources[Source::Inventory];
           if (!device->info) return inventory.answered || inventory.overdue(now);
           return std::ranges::all_of(all_sources, [&](Source source) {
             return device->sources[source].answered || device->sources[source].overdue(now);
           });
         });
}

CounterTotals Node::totals() const {
  CounterTotals totals = departed_;
  for (const auto& [id, device] : devices_) add_totals(totals, device);
  std::erase_if(totals, [](const auto& entry) { return entry.second.empty(); });
  return totals;
}

void Node::forget_departed(WallTime last_seen_before) {
  std::erase_if(departures_, [&](const auto& entry) { return entry.second.at.wall < last_seen_before; });
  std::erase_if(departed_, [&](const auto& entry) {
    return std::ranges::all_of(entry.second,
                               [&](const auto& saved) { return saved.second.seen < last_seen_before; });
  });
}

void Node::forget_recent_growth(const UnitId& unit) {
  const auto found = devices_.find(unit.device);
  if (found == devices_.end()) return;
  if (!unit.port) {
    found->second.counters.forget_recent_growth();
    found->second.incidents = {};
  }
  for (auto& [number, port] : found->second.ports) {
    if (unit.port && unit.port != number) continue;
    port.counters.forget_recent_growth();
    port.drops = {};
    port.gid_move.reset();
  }
}

void Node::forget_faults_since(const UnitId& unit, MonoTime start) {
  const auto found = devices_.find(unit.device);
  if (found == devices_.end()) return;
  Device& device = found->second;
  if (!unit.port) {
    device.counters.forget_errors_since(start);
    auto& [fatal, reset, still_failed] = device.incidents;
    if (fatal && fatal->at.mono > start) fatal.reset();
    if (reset && reset->at.mono > start) reset.reset();
  }
  for (auto& [number, port] : device.ports) {
    if (unit.port && unit.port != number) continue;
    port.counters.forget_errors_since(start);
    port.drops.forget_since(start);
  }
}

CounterSet Node::resume(const UnitId& unit) {
  auto totals = departed_.extract(unit);
  return CounterSet(totals ? std::move(totals.mapped()) : SeriesTotals{});
}

void Node::index_devices() {
  watched_.clear();
  for (const auto& [id, device] : devices_) {
    if (device.watched()) watched_.push_back(&device);
  }
  std::ranges::sort(watched_, natural_less,
                    [](const Device* device) -> const std::string& { return device->entry.name; });
}

void Node::record(Instant at, EventKind kind, const Device& device, std::optional<PortNumber> port,
                  std::string message, bool worrying) {
  events_.push_back({at.wall, kind, {device.id, port}, device.entry.name, std::move(message), worrying});
}

}  // namespace rdmawatch
