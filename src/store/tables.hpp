#pragma once

#include "rdmawatch/store/store.hpp"
#include "sqlite.hpp"

// The SQL behind Store, one file a subject. Every function may throw sqlite::Failure.
namespace rdmawatch::tables {

using sqlite::Database;
using sqlite::Query;

// Creates or migrates the schema. Fails, having written nothing, if a newer release made it.
Status prepare_schema(Database& database, bool check_integrity,
                      const std::function<Status(std::int64_t format)>& before_migrating = {});

std::string read_setting(Database& database, std::string_view key);
void write_setting(Database& database, std::string_view key, std::string_view value);
// From two neighbouring columns: the device's identity, and the port or NULL.
UnitId unit_at(const Query& row, int column);

RememberedState read_remembered(Database& database);
void write_remembered(Database& database, const RememberedState& remembered);

std::optional<Baseline> read_baseline(Database& database, const std::string& name);
void write_baseline(Database& database, const Baseline& baseline);
std::vector<BaselineSummary> list_baselines(Database& database);
void delete_baseline(Database& database, const std::string& name);

void write_history(Database& database, const HistoryRow& row);
UnitNames list_history_units(Database& database);
void read_history(Database& database, const HistoryQuery& query,
                  const std::function<bool(const std::string&)>& wanted, const Store::HistoryVisitor& visit);
UsualRates learn_usual_rates(Database& database, WallTime now);
void write_events(Database& database, const std::vector<Event>& events);
EventCursor find_events(Database& database, const EventQuery& query);
std::vector<Event> read_events(Database& database, const EventQuery& query, EventCursor& cursor,
                               std::size_t most);
// History, events and weekly baselines.
void forget_history(Database& database, WallTime before);

}  // namespace rdmawatch::tables
