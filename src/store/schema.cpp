#include <fmt/format.h>

#include <array>

#include "tables.hpp"

namespace rdmawatch::tables {
namespace {

constexpr std::int64_t application_id = 0x52444d41;  // "RDMA"

// These are stored by number, so new values may only be appended.
static_assert(LinkLayer{1} == LinkLayer::InfiniBand && LinkLayer{2} == LinkLayer::Ethernet);
static_assert(FunctionKind{0} == FunctionKind::Physical && FunctionKind{1} == FunctionKind::Virtual &&
              FunctionKind{2} == FunctionKind::Sub);
static_assert(BaselineKind{0} == BaselineKind::Initial && BaselineKind{1} == BaselineKind::Weekly &&
              BaselineKind{2} == BaselineKind::Manual);
static_assert(Role{0} == Role::Rail && Role{6} == Role::NoRdma && Trait{0} == Trait::Down &&
              Trait{10} == Trait::NoDriver);

// Entry N takes a store from version N to N + 1. A released entry is never edited.
constexpr std::array migrations{
    R"(
  CREATE TABLE settings(key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE documents(name TEXT PRIMARY KEY, text TEXT NOT NULL);
  CREATE TABLE totals(device TEXT NOT NULL, port INTEGER, series TEXT NOT NULL, spelling TEXT NOT NULL,
                      raw INTEGER NOT NULL, total INTEGER NOT NULL, seen INTEGER NOT NULL);
  CREATE TABLE accepted_devices(device TEXT PRIMARY KEY, name TEXT NOT NULL, pci_address TEXT NOT NULL, guid INTEGER,
                                function INTEGER NOT NULL, pcie_gigatransfers REAL, pcie_lanes INTEGER);
  CREATE TABLE accepted_ports(device TEXT NOT NULL, port INTEGER NOT NULL, link_layer INTEGER NOT NULL,
                              netdev TEXT NOT NULL, members TEXT NOT NULL, up INTEGER NOT NULL,
                              bits_per_second REAL, lanes INTEGER, members_up INTEGER NOT NULL);
  CREATE TABLE alerts(rule TEXT NOT NULL, device TEXT NOT NULL, port INTEGER, member TEXT NOT NULL,
                      priority TEXT NOT NULL, direction TEXT NOT NULL, name TEXT NOT NULL, netdev TEXT NOT NULL,
                      severity TEXT NOT NULL, since INTEGER NOT NULL, message TEXT NOT NULL, next_step TEXT NOT NULL,
                      peer TEXT NOT NULL, fabric_check TEXT NOT NULL, lasting_severity TEXT, lasting_until INTEGER);
  CREATE TABLE baselines(name TEXT PRIMARY KEY, kind INTEGER NOT NULL, taken INTEGER NOT NULL);
  CREATE TABLE baseline_values(baseline TEXT NOT NULL REFERENCES baselines ON DELETE CASCADE, device TEXT NOT NULL,
                               port INTEGER, name TEXT NOT NULL, key TEXT NOT NULL, total INTEGER, fact TEXT);
  CREATE INDEX baseline_values_by_baseline ON baseline_values(baseline);
  CREATE TABLE events(at INTEGER NOT NULL, kind TEXT NOT NULL, device TEXT NOT NULL, port INTEGER, name TEXT NOT NULL,
                      message TEXT NOT NULL, worrying INTEGER NOT NULL);
  CREATE INDEX events_by_time ON events(at);
  CREATE TABLE history_units(id INTEGER PRIMARY KEY, device TEXT NOT NULL, port INTEGER, series TEXT NOT NULL,
                             name TEXT NOT NULL);
  CREATE INDEX history_units_by_device ON history_units(device, port);
  CREATE TABLE history(unit INTEGER NOT NULL, start INTEGER NOT NULL, alerting INTEGER NOT NULL, packed BLOB NOT NULL);
  CREATE INDEX history_by_unit ON history(unit, start);
)",
    // A port that was up has carried RDMA, unless its traffic counters stood at 0. One that is down though it
    // was acknowledged, or seen to carry traffic, was retired on purpose.
    R"(
  ALTER TABLE accepted_ports ADD COLUMN role INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE accepted_ports ADD COLUMN board_id TEXT NOT NULL DEFAULT '';
  ALTER TABLE accepted_ports ADD COLUMN hca_type TEXT NOT NULL DEFAULT '';
  ALTER TABLE accepted_ports ADD COLUMN carries_rdma INTEGER NOT NULL DEFAULT 0;
  CREATE TEMP VIEW traffic AS SELECT device, port, max(raw != 0) AS shown, max(total != 0) AS watched FROM totals
    WHERE series IN ('port_transmit_packets//', 'port_transmit_bytes//', 'port_receive_packets//', 'port_receive_bytes//')
    GROUP BY device, port;
  UPDATE accepted_ports SET carries_rdma = up AND (link_layer = 1 OR
    (device, port) NOT IN (SELECT device, port FROM traffic WHERE port IS NOT NULL AND NOT shown AND NOT watched));
  CREATE TABLE waivers(device TEXT NOT NULL, port INTEGER, trait INTEGER NOT NULL, value TEXT NOT NULL);
  INSERT INTO waivers SELECT device, port, 0, '' FROM accepted_ports AS own WHERE NOT up AND (
    (device, port) IN (SELECT device, port FROM traffic WHERE watched) OR EXISTS (
      SELECT 1 FROM events WHERE kind = 'operator' AND device = own.device AND coalesce(port, own.port) = own.port));
  DROP VIEW traffic;
)",
    R"(
  ALTER TABLE accepted_ports ADD COLUMN far_end TEXT NOT NULL DEFAULT '';
  ALTER TABLE accepted_ports ADD COLUMN serial TEXT NOT NULL DEFAULT '';
  ALTER TABLE accepted_ports ADD COLUMN earlier_serial TEXT NOT NULL DEFAULT '';
  ALTER TABLE alerts ADD COLUMN may_drain INTEGER NOT NULL DEFAULT 1;
  UPDATE alerts SET may_drain = severity = 'critical';
)"};

}  // namespace

Status prepare_schema(Database& database, bool check_integrity,
                      const std::function<Status(std::int64_t)>& before_migrating) {
  const std::int64_t version = database.integer("PRAGMA user_version");
  const bool ours = database.integer("PRAGMA application_id") == application_id;
  if (ours && version > std::ssize(migrations)) {
    return Error{
        fmt::format("a newer release wrote it (format {}; this one knows {}), so it is left untouched",
                    version, migrations.size())};
  }
  if (version < 0 ||
      (!ours && (version != 0 || database.integer("SELECT count(*) FROM sqlite_master") != 0))) {
    throw sqlite::Failure("not an rdmawatch store", true);
  }
  // A small cache keeps the daemon's memory flat while the check walks the whole file.
  database.script("PRAGMA cache_size = -256; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY");
  if (Query check = database.query("PRAGMA quick_check(1)");
      check_integrity && (!check.next() || check.text(0) != "ok")) {
    throw sqlite::Failure("its integrity check failed", true);
  }
  if (version == std::ssize(migrations)) return Done{};
  if (Status kept = version > 0 && before_migrating ? before_migrating(version) : Done{}; !kept) return kept;
  // All or nothing, so that a failure leaves the store as it was.
  std::string steps;
  for (std::int64_t step = version; step < std::ssize(migrations); ++step) steps += migrations.at(step);
  database.script(fmt::format("BEGIN; {} PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT", steps,
                              application_id, migrations.size())
                      .c_str());
  return Done{};
}

std::string read_setting(Database& database, std::string_view key) {
  Query row = database.query("SELECT value FROM settings WHERE key = ?", key);
  return row.next() ? row.text(0) : "";
}

void write_setting(Database& database, std::string_view key, std::string_view value) {
  database.run("REPLACE INTO settings VALUES(?, ?)", key, value);
}

UnitId unit_at(const Query& row, int column) {
  return {{row.text(column)}, row.optional_integer<PortNumber>(column + 1)};
}

}  // namespace rdmawatch::tables
