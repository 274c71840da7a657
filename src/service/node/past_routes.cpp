// Which of the node's devices and ports, present or past, a look back is about.
#include <algorithm>

#include "api.hpp"
#include "history_rows.hpp"
#include "rdmawatch/base/text.hpp"
#include "trend_writer.hpp"

namespace rdmawatch::api {
namespace {

// Under their present names, whether or not they have history.
UnitNames known_units(const NodeHealth& health, Instant now) {
  UnitNames names;
  const auto add = [&](const DeviceId& id, const DeviceEntry& entry, const auto& ports) {
    names[{id}] = entry.name;
    for (const auto& port : ports) names[{id, port.first}] = entry.name;
  };
  for (const auto& [id, device] : health.context(now).accepted) add(id, device.entry, device.ports);
  for (const Device* device : health.node().devices()) add(device->id, device->entry, device->ports);
  return names;
}

// A name stands for one device, so that no two series look alike.
void add_departed(UnitNames& names, const UnitNames& stored) {
  std::map<std::string, DeviceId> owners;
  for (const auto& [unit, name] : names) owners.try_emplace(name, unit.device);
  for (const auto& [unit, name] : stored) {
    if (owners.try_emplace(name, unit.device).first->second == unit.device) names.try_emplace(unit, name);
  }
}

// A port brings its device's own counters with it.
std::vector<NamedUnit> units_matching(const Selector& which, const UnitNames& names) {
  std::vector<NamedUnit> units;
  for (const auto& [unit, name] : names) {
    const auto is_named = [&, &own = unit](const auto& other) {
      return other.first.device == own.device && other.first.port &&
             which.matches_port({.name = other.second}, *other.first.port);
    };
    const bool wanted = unit.port             ? which.matches_port({.name = name}, *unit.port)
                        : which.names_ports() ? std::ranges::any_of(names, is_named)
                                              : which.matches_device({.name = name});
    if (wanted) units.push_back({unit, name});
  }
  std::ranges::stable_sort(units, natural_less, &NamedUnit::device);
  return units;
}

}  // namespace

Result<EventSubject> event_subject(const NodeExchange& call) {
  const NodeHealth& health = call.engine.health();
  EventSubject subject{call.selector()};
  bool ports_are_known = false;
  for (const Device* device : health.node().devices()) {
    if (!subject.which.matches_device(device->entry)) continue;
    subject.present_names[device->id] = device->entry.name;
    ports_are_known |= device->info.has_value();
  }
  // An earlier name, or a device whose removal was acknowledged, is known only by its events.
  subject.known =
      !subject.which.name || !units_matching(subject.which, known_units(health, call.now)).empty();
  if (!subject.known && ports_are_known) return no_match(call);
  return subject;
}

void history(const NodeExchange& call) {
  const auto [since, until] = call.period(call.now.wall - 24h);
  TrendQuery query{.until = until,
                   .step = call.duration("step", history_step, history_step, longest_past),
                   .simulated = call.simulated};
  if (query.step % history_step != Duration::zero())
    throw NodeExchange::Refused("step must be a multiple of " + format_duration(history_step));
  query.since = step_start(since, query.step);
  const std::string counters = call.text("counters").value_or("");
  for (const std::string_view name : split(counters, ','))
    query.counters.push_back(accept(parse_counter_name(name)));

  const NodeHealth& health = call.engine.health();
  call.answer_in_parts(
      call.engine.state().queue(),
      [query, which = call.selector(), unmatched = no_match(call), names = known_units(health, call.now),
       unsaved = unsaved_rows(call.engine),
       trends = std::optional<TrendWriter>()](Store& store, JsonWriter& writer) mutable -> Status {
        if (trends) return trends->write_part(store, writer);
        // A device whose removal was acknowledged is known only by its history.
        auto stored = store.history_units();
        if (!stored) return stored.error();
        for (const HistoryRow& row : unsaved) (*stored)[row.unit] = row.device;
        add_departed(names, *stored);
        const auto units = units_matching(which, names);
        if (units.empty()) return unmatched;
        auto begun = TrendWriter::begin(store, writer, query, units, std::move(unsaved));
        return begun ? trends.emplace(std::move(*begun)).write_part(store, writer) : begun.error();
      });
}

}  // namespace rdmawatch::api
