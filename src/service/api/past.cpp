// The timeline and the trends: what the store holds, and what is still on its way there.
#include <algorithm>

#include "api.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch::api {
namespace {

// An answer is built in memory, and TCP clients may ask.
constexpr std::size_t most_points = 100'000;

struct UnitTrends {
  UnitId unit;
  std::string device;
  std::vector<HistoryRow> unsaved;
  std::map<SeriesKey, Trend> trends{};
};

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
std::vector<UnitTrends> units_matching(const Selector& which, const UnitNames& names,
                                       const std::vector<HistoryRow>& unsaved) {
  std::vector<UnitTrends> units;
  for (const auto& [unit, name] : names) {
    const auto is_named = [&, &own = unit](const auto& other) {
      return other.first.device == own.device && other.first.port &&
             which.matches_port({.name = other.second}, *other.first.port);
    };
    const bool wanted = unit.port             ? which.matches_port({.name = name}, *unit.port)
                        : which.names_ports() ? std::ranges::any_of(names, is_named)
                                              : which.matches_device({.name = name});
    if (!wanted) continue;
    UnitTrends& added = units.emplace_back(UnitTrends{unit, name});
    std::ranges::copy_if(unsaved, std::back_inserter(added.unsaved),
                         [&](const HistoryRow& row) { return row.unit == added.unit; });
  }
  std::ranges::stable_sort(units, natural_less, &UnitTrends::device);
  return units;
}

struct TrendQuery {
  std::vector<CounterName> counters;  // empty: RDMA traffic, and every error or congestion counter that moved
  WallTime since;
  Duration step;

  bool wants(const SeriesKey& key) const {
    if (counters.empty()) return is_headline(*key.counter);
    return std::ranges::any_of(counters, [&](const CounterName& name) {
      return name.counter == key.counter && (name.detail.empty() || name.detail == key.detail);
    });
  }
};

Result<std::size_t> gather(Store& store, const TrendQuery& query, UnitTrends& unit, std::size_t points) {
  // First find what moved, so that a month of zeros is never held.
  std::map<std::string, Trend*> kept;
  const auto wanted = [&](const std::string& name) {
    const auto key = parse_stored_name(name);
    return key && query.wants(*key);
  };
  const auto visit_all = [&](const Store::HistoryVisitor& visit) {
    for (const HistoryRow& row : unit.unsaved) {
      for (const auto& [name, movement] : row.series) {
        if (row.start >= query.since && wanted(name)) visit(row.start, row.alerting, name, movement);
      }
    }
    return store.history(unit.unit, query.since, wanted, visit);
  };
  Status read = visit_all([&](WallTime, bool, const std::string& name, const Movement& movement) {
    if (kept.contains(name) ||
        (query.counters.empty() && movement.growth == 0 && !name.ends_with("_bytes//")))
      return;
    kept[name] = &unit.trends[*parse_stored_name(name)];
  });
  if (read) {
    read = visit_all([&](WallTime start, bool alerting, const std::string& name, const Movement& movement) {
      const auto trend = kept.find(name);
      if (trend == kept.end() || points > most_points) return;
      const auto [point, is_new] = trend->second->try_emplace(step_start(start, query.step));
      if (is_new) ++points;
      point->second.movement.add(movement);
      point->second.alerting |= alerting;
    });
  }
  if (!read) return read.error();
  if (points > most_points)
    return Error{"that is more than 100,000 points; name fewer ports or counters, or a longer step", EINVAL};
  return points;
}

void answer_timeline(const Call& call, const EventQuery& query) {
  find_events(call.engine, query, [call](const std::vector<Event>& found, const Status& stored) {
    Json json = events_json(found);
    if (!stored) json["advice"] = {"earlier events are missing: " + stored.error().message};
    call.answer(std::move(json));
  });
}

}  // namespace

void find_events(NodeEngine& engine, const EventQuery& query,
                 const std::function<void(const std::vector<Event>&, const Status&)>& done) {
  std::vector<Event> unsaved;
  std::ranges::copy_if(engine.unsaved().events, std::back_inserter(unsaved),
                       [&](const Event& event) { return query.matches(event); });
  engine.with_store<std::vector<Event>>(
      [query](Store& store) { return store.events(query); },
      [done, unsaved, limit = query.limit](const Result<std::vector<Event>>& stored) {
        std::vector<Event> all = stored.value_or({});
        all.insert(all.end(), unsaved.begin(), unsaved.end());
        if (all.size() > limit) all.erase(all.begin(), all.end() - static_cast<std::ptrdiff_t>(limit));
        done(all, stored ? Status(Done{}) : stored.error());
      });
}

void events(const Call& call) {
  const Selector which = call.selector();
  EventQuery query = event_query(call, which);
  const NodeHealth& health = call.engine.health();
  bool ports_are_known = false;
  for (const Device* device : health.node().devices()) {
    if (!which.matches_device(device->entry)) continue;
    query.devices.push_back(device->id);
    ports_are_known |= device->info.has_value();
  }
  if (!which.name || !units_matching(which, known_units(health, call.now), {}).empty())
    return answer_timeline(call, query);
  if (ports_are_known) return call.fail(no_match(call));
  // An earlier name, or a device whose removal was acknowledged, is known only by its events.
  find_events(call.engine, {.name = which.name, .limit = 1},
              [call, query](const std::vector<Event>& ever, const Status& stored) {
                ever.empty() && stored ? call.fail(no_match(call)) : answer_timeline(call, query);
              });
}

void history(const Call& call) {
  const Duration past = call.duration("since", 24h, 1s, longest_past);
  TrendQuery query{.step = call.duration("step", history_step, history_step, longest_past)};
  if (query.step % history_step != Duration::zero())
    throw Call::Refused("step must be a multiple of " + format_duration(history_step));
  query.since = step_start(call.now.wall - past, query.step);
  const std::string counters = call.text("counters").value_or("");
  for (const std::string_view name : split(counters, ','))
    query.counters.push_back(accept(parse_counter_name(name)));
  const NodeHealth& health = call.engine.health();
  std::vector<HistoryRow> unsaved = health.history().open_rows();
  std::ranges::copy(call.engine.unsaved().history, std::back_inserter(unsaved));

  call.engine.with_store<Json>(
      [query, which = call.selector(), unmatched = no_match(call), names = known_units(health, call.now),
       unsaved = std::move(unsaved), until = call.now.wall](Store& store) mutable -> Result<Json> {
        // A device whose removal was acknowledged is known only by its history.
        auto stored = store.history_units();
        if (!stored) return stored.error();
        for (const HistoryRow& row : unsaved) (*stored)[row.unit] = row.device;
        add_departed(names, *stored);
        auto units = units_matching(which, names, unsaved);
        if (units.empty()) return unmatched;

        Json series = Json::array();
        std::size_t points = 0;
        for (UnitTrends& unit : units) {
          const auto gathered = gather(store, query, unit, points);
          if (!gathered) return gathered.error();
          points = *gathered;
          for (const auto& [key, trend] : std::exchange(unit.trends, {}))
            series.push_back(trend_json(unit.device, unit.unit.port, key, trend));
        }
        return Json{{"since", format_time(query.since)},
                    {"until", format_time(until)},
                    {"step_seconds", query.step / 1s},
                    {"series", std::move(series)}};
      },
      [call](Result<Json> json) { json ? call.answer(std::move(*json)) : call.fail(json.error()); });
}

}  // namespace rdmawatch::api
