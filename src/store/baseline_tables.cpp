#include "tables.hpp"

namespace rdmawatch::tables {

std::optional<Baseline> read_baseline(Database& database, const std::string& name) {
  Query head = database.query("SELECT kind, taken FROM baselines WHERE name = ?", name);
  if (!head.next()) return std::nullopt;
  Baseline baseline{name, head.integer<BaselineKind>(0), head.time(1)};
  for (Query row = database.query(
           "SELECT device, port, name, key, total, fact FROM baseline_values WHERE baseline = ?", name);
       row.next();) {
    UnitSnapshot& unit = baseline.units[unit_at(row, 0)];
    unit.device = row.text(2);
    if (row.is_null(4)) {
      unit.facts[row.text(3)] = row.text(5);
    } else {
      unit.totals[row.text(3)] = row.integer<std::uint64_t>(4);
    }
  }
  return baseline;
}

std::vector<BaselineSummary> list_baselines(Database& database) {
  std::vector<BaselineSummary> summaries;
  for (Query row = database.query("SELECT name, kind, taken FROM baselines ORDER BY rowid"); row.next();) {
    summaries.push_back({row.text(0), row.integer<BaselineKind>(1), row.time(2)});
  }
  return summaries;
}

void delete_baseline(Database& database, const std::string& name) {
  database.run("DELETE FROM baselines WHERE name = ?", name);
}

void write_baseline(Database& database, const Baseline& baseline) {
  delete_baseline(database, baseline.name);
  database.run("INSERT INTO baselines VALUES(?, ?, ?)", baseline.name, baseline.kind, baseline.taken);
  const char* insert = "INSERT INTO baseline_values VALUES(?, ?, ?, ?, ?, ?, ?)";
  for (const auto& [unit, snapshot] : baseline.units) {
    for (const auto& [series, total] : snapshot.totals) {
      database.run(insert, baseline.name, unit.device.text, unit.port, snapshot.device, series, total,
                   std::nullopt);
    }
    for (const auto& [key, fact] : snapshot.facts) {
      database.run(insert, baseline.name, unit.device.text, unit.port, snapshot.device, key, std::nullopt,
                   fact);
    }
  }
}

}  // namespace rdmawatch::tables
