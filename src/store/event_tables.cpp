#include <algorithm>

#include "tables.hpp"

namespace rdmawatch::tables {
namespace {

Event event_at(const Query& row) {
  return {row.time(0),     parse_event_kind(row.text(1)).value_or(EventKind::Daemon),
          unit_at(row, 2), row.text(4),
          row.text(5),     row.integer<bool>(6)};
}

}  // namespace

void write_events(Database& database, const std::vector<Event>& events) {
  for (const Event& event : events) {
    database.run("INSERT INTO events VALUES(?, ?, ?, ?, ?, ?, ?)", event.at, to_string(event.kind),
                 event.unit.device.text, event.unit.port, event.device, event.message, event.worrying);
  }
  // Many short jobs must not push the faults out.
  if (std::ranges::count(events, EventKind::Workload, &Event::kind) > 0)
    database.run(
        "DELETE FROM events WHERE rowid IN (SELECT rowid FROM events WHERE kind = 'workload' ORDER BY rowid "
        "DESC LIMIT -1 OFFSET ?)",
        Store::most_workload_events);
  if (!events.empty())
    database.run(
        "DELETE FROM events WHERE rowid <= (SELECT rowid FROM events ORDER BY rowid DESC LIMIT 1 OFFSET ?)",
        Store::most_events);
}

// By row, which is the order in which they happened even if the clock has stepped.
EventCursor find_events(Database& database, const EventQuery& query) {
  EventCursor cursor;
  std::size_t found = 0;
  for (Query row =
           database.query("SELECT *, rowid FROM events WHERE +at >= ? ORDER BY rowid DESC", query.since);
       found < query.limit && row.next();) {
    if (!query.matches(event_at(row))) continue;
    cursor.next = row.integer<RowNumber>(7);
    if (found++ == 0) cursor.last = cursor.next;
  }
  return cursor;
}

std::vector<Event> read_events(Database& database, const EventQuery& query, EventCursor& cursor,
                               std::size_t most) {
  std::vector<Event> events;
  for (Query row = database.query("SELECT *, rowid FROM events WHERE rowid BETWEEN ? AND ? ORDER BY rowid",
                                  cursor.next, cursor.last);
       row.next();) {
    cursor.next = row.integer<RowNumber>(7);
    if (events.size() == most) return events;
    if (Event event = event_at(row); query.matches(event)) events.push_back(std::move(event));
  }
  cursor = {};
  return events;
}

}  // namespace rdmawatch::tables

bool rdmawatch::EventQuery::matches(const Event& event) const {
  const auto is_meant = [&](const std::string& name) {
    return event.unit.port ? which.matches_port({.name = name}, *event.unit.port)
                           : which.matches_device({.name = name});
  };
  const auto present = present_names.find(event.unit.device);
  return event.at >= since && event.at <= until && (!kind || event.kind == kind) &&
         (is_meant(event.device) || (event.kind == EventKind::Workload && with_workloads) ||
          related.contains(event.unit) || (present != present_names.end() && is_meant(present->second)));
}
