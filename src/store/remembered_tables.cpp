#include "rdmawatch/base/text.hpp"
#include "tables.hpp"

namespace rdmawatch::tables {
namespace {

AcceptedInventory read_accepted(Database& database) {
  AcceptedInventory accepted;
  for (Query row = database.query("SELECT * FROM accepted_devices"); row.next();) {
    AcceptedDevice& device = accepted[{row.text(0)}];
    device.entry = {.name = row.text(1),
                    .pci_address = row.text(2),
                    .guid = row.optional_integer<Guid>(3),
                    .function = row.integer<FunctionKind>(4)};
    if (!row.is_null(5)) device.pcie = PcieLink{row.real(5), row.integer<unsigned>(6)};
  }
  for (Query row = database.query("SELECT * FROM accepted_ports"); row.next();) {
    AcceptedPort port{{row.integer<PortNumber>(1), row.integer<LinkLayer>(2), row.text(3)},
                      row.integer<bool>(5)};
    const std::string members = row.text(4);
    for (const std::string_view member : split(members, ' ')) port.info.members.emplace_back(member);
    if (!row.is_null(6)) port.rate = BitRate{row.real(6)};
    port.lanes = row.optional_integer<unsigned>(7);
    port.members_up = row.integer<unsigned>(8);
    port.info.role = row.integer<Role>(9);
    port.info.board_id = row.text(10);
    port.info.hca_type = row.text(11);
    port.carries_rdma = row.integer<bool>(12);
    port.far_end = row.text(13);
    port.serial = row.text(14);
    port.earlier_serial = row.text(15);
    accepted[{row.text(0)}].ports[port.info.number] = port;
  }
  return accepted;
}

void write_accepted(Database& database, const AcceptedInventory& accepted) {
  for (const auto& [id, device] : accepted) {
    database.run("INSERT INTO accepted_devices VALUES(?, ?, ?, ?, ?, ?, ?)", id.text, device.entry.name,
                 device.entry.pci_address, device.entry.guid, device.entry.function,
                 device.pcie ? std::optional(device.pcie->gigatransfers) : std::nullopt,
                 device.pcie ? std::optional(device.pcie->lanes) : std::nullopt);
    for (const auto& [number, port] : device.ports) {
      database.run("INSERT INTO accepted_ports VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   id.text, number, port.info.link_layer, port.info.netdev, join(port.info.members, " "),
                   port.up, port.rate ? std::optional(port.rate->bits_per_second) : std::nullopt, port.lanes,
                   port.members_up, port.info.role, port.info.board_id, port.info.hca_type, port.carries_rdma,
                   port.far_end, port.serial, port.earlier_serial);
    }
  }
}

}  // namespace

RememberedState read_remembered(Database& database) {
  RememberedState remembered;
  remembered.host = {read_setting(database, "host_name"), read_setting(database, "machine_id"),
                     read_setting(database, "boot_id")};
  for (Query row = database.query("SELECT * FROM totals"); row.next();) {
    remembered.totals[unit_at(row, 0)][row.text(2)] = {row.text(3), row.integer<std::uint64_t>(4),
                                                       row.integer<std::uint64_t>(5), row.time(6)};
  }
  remembered.accepted = read_accepted(database);
  for (Query row = database.query("SELECT * FROM waivers"); row.next();)
    remembered.waivers.accept(unit_at(row, 0), row.integer<Trait>(2), row.text(3));
  remembered.round_trips = parse_usual(read_setting(database, "usual_round_trips"));
  for (Query row = database.query("SELECT * FROM alerts"); row.next();) {
    remembered.alerts.push_back(
        {{row.text(0), unit_at(row, 1), {row.text(3), row.text(4), row.text(5), row.text(12), row.text(13)}},
         row.text(6),
         row.text(7),
         parse_severity(row.text(8)).value_or(Severity::Warning),
         row.time(9),
         row.text(10),
         row.text(11)});
    remembered.alerts.back().may_drain = row.integer<bool>(16);
    if (const auto severity = parse_severity(row.text(14)))
      remembered.alerts.back().expiry = EvidenceExpiry{*severity, row.time(15)};
  }
  return remembered;
}

void write_remembered(Database& database, const RememberedState& remembered) {
  write_setting(database, "host_name", remembered.host.name);
  write_setting(database, "machine_id", remembered.host.machine_id);
  write_setting(database, "boot_id", remembered.host.boot_id);
  write_setting(database, "usual_round_trips", format_usual(remembered.round_trips));
  database.script(
      "DELETE FROM totals; DELETE FROM accepted_devices; DELETE FROM accepted_ports; DELETE FROM alerts; "
      "DELETE FROM waivers");
  for (const auto& [unit, totals] : remembered.totals) {
    for (const auto& [series, saved] : totals) {
      database.run("INSERT INTO totals VALUES(?, ?, ?, ?, ?, ?, ?)", unit.device.text, unit.port, series,
                   saved.spelling, saved.raw, saved.total, saved.seen);
    }
  }
  write_accepted(database, remembered.accepted);
  for (const auto& [unit, values] : remembered.waivers.values()) {
    for (const auto& [trait, value] : values)
      database.run("INSERT INTO waivers VALUES(?, ?, ?, ?)", unit.device.text, unit.port, trait, value);
  }
  for (const Alert& alert : remembered.alerts) {
    const auto& [rule, unit, part] = alert.key;
    database.run("INSERT INTO alerts VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rule,
                 unit.device.text, unit.port, part.member, part.priority, part.direction, alert.device,
                 alert.netdev, to_string(alert.severity), alert.since, alert.message, alert.next_step,
                 part.peer, part.check,
                 alert.expiry ? std::optional(to_string(alert.expiry->severity)) : std::nullopt,
                 alert.expiry ? std::optional(alert.expiry->until) : std::nullopt, alert.may_drain);
  }
}

}  // namespace rdmawatch::tables
