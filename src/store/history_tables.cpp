#include <algorithm>

#include "packed_row.hpp"
#include "rdmawatch/base/text.hpp"
#include "tables.hpp"

namespace rdmawatch::tables {
namespace {

struct HistoryUnit {
  std::int64_t id = 0;
  UnitId unit;
  std::vector<std::string> series;  // by position; names are only ever added
  std::string name;                 // the device's, when it last had a row
};

HistoryUnit history_unit_at(const Query& row) {
  HistoryUnit found{.id = row.integer(0), .unit = unit_at(row, 1), .name = row.text(4)};
  const std::string names = row.text(3);
  for (const std::string_view name : split(names, '\n')) found.series.emplace_back(name);
  return found;
}

std::optional<HistoryUnit> find_unit(Database& database, const UnitId& unit) {
  Query row = database.query("SELECT * FROM history_units WHERE device = ? AND port IS ?", unit.device.text,
                             unit.port);
  return row.next() ? std::optional(history_unit_at(row)) : std::nullopt;
}

void each_row(Database& database, const HistoryUnit& unit, const HistoryQuery& query,
              const std::function<void(WallTime, bool, const Movements&)>& visit) {
  for (Query row = database.query(
           "SELECT start, alerting, packed FROM history WHERE unit = ? AND start >= ? AND start < ? "
           "AND +rowid <= ? ORDER BY start",
           unit.id, query.since, query.until, query.last_row);
       row.next();) {
    Movements movements = unpack_row(row.blob(2));
    movements.resize(unit.series.size());
    visit(row.time(0), row.integer<bool>(1), movements);
  }
}

}  // namespace

void write_history(Database& database, const HistoryRow& row) {
  HistoryUnit unit = find_unit(database, row.unit).value_or(HistoryUnit{});
  if (unit.id == 0) {
    unit.id = database.integer("SELECT coalesce(max(id), 0) + 1 FROM history_units");
    database.run("INSERT INTO history_units VALUES(?, ?, ?, '', '')", unit.id, row.unit.device.text,
                 row.unit.port);
  }
  if (unit.name != row.device)
    database.run("UPDATE history_units SET name = ? WHERE id = ?", row.device, unit.id);
  Movements movements;
  std::size_t placed = 0;
  for (const std::string& name : unit.series) {
    const auto found = row.series.find(name);
    movements.push_back(found != row.series.end() ? std::optional(found->second) : std::nullopt);
    if (movements.back()) ++placed;
  }
  if (placed < row.series.size()) {
    for (const auto& [name, movement] : row.series) {
      if (std::ranges::count(unit.series, name) > 0) continue;
      unit.series.push_back(name);
      movements.emplace_back(movement);
    }
    database.run("UPDATE history_units SET series = ? WHERE id = ?", join(unit.series, "\n"), unit.id);
  }
  database.run("INSERT INTO history VALUES(?, ?, ?, ?)", unit.id, row.start, row.alerting,
               sqlite::Blob(pack_row(movements)));
}

UnitNames list_history_units(Database& database) {
  UnitNames names;
  for (Query row = database.query("SELECT device, port, name FROM history_units"); row.next();)
    names[unit_at(row, 0)] = row.text(2);
  return names;
}

void read_history(Database& database, const HistoryQuery& query,
                  const std::function<bool(const std::string&)>& wanted, const Store::HistoryVisitor& visit) {
  const auto stored = find_unit(database, query.unit);
  if (!stored) return;
  std::vector<std::size_t> positions;
  for (std::size_t position = 0; position < stored->series.size(); ++position) {
    if (wanted(stored->series[position])) positions.push_back(position);
  }
  each_row(database, *stored, query, [&](WallTime start, bool alerting, const Movements& movements) {
    for (const std::size_t position : positions) {
      if (movements[position]) visit(start, alerting, stored->series[position], *movements[position]);
    }
  });
}

UsualRates learn_usual_rates(Database& database, WallTime now) {
  UsualRates usual;
  for (Query row = database.query("SELECT * FROM history_units"); row.next();) {
    const HistoryUnit unit = history_unit_at(row);
    std::vector<Movement> sums(unit.series.size());
    each_row(database, unit, {.since = now - UsualRates::learned_over},
             [&](WallTime, bool alerting, const Movements& movements) {
               for (std::size_t position = 0; position < sums.size() && !alerting; ++position) {
                 if (movements[position]) sums[position].add(*movements[position]);
               }
             });
    for (std::size_t position = 0; position < sums.size(); ++position) {
      if (sums[position].watched >= UsualRates::least_watched)
        usual.per_second[unit.unit][unit.series[position]] = sums[position].per_second();
    }
  }
  return usual;
}

void forget_history(Database& database, WallTime before) {
  // At most an hour goes at a time, so that a clock which is wrong for a while cannot wipe the past.
  if (Query oldest = database.query("SELECT coalesce(min((SELECT min(start) FROM history WHERE unit = id)), "
                                    "(SELECT min(at) FROM events)) FROM history_units");
      oldest.next() && !oldest.is_null(0)) {
    before = std::min(before, oldest.time(0) + 1h);
  }
  database.run("DELETE FROM history WHERE unit IN (SELECT id FROM history_units) AND start < ?", before);
  database.run("DELETE FROM history_units WHERE NOT EXISTS (SELECT 1 FROM history WHERE unit = id)");
  database.run("DELETE FROM events WHERE at < ?", before);
  database.run("DELETE FROM baselines WHERE kind = ? AND taken < ? AND name != ?", BaselineKind::Weekly,
               before, read_setting(database, "active_baseline"));
}

}  // namespace rdmawatch::tables
