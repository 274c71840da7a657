#include <algorithm>
#include <set>

#include "session.hpp"

namespace rdmawatch::cli {
namespace {

using fabric::Administrator;

class SaCommand : public FabricCommand {
 protected:
  explicit SaCommand(std::vector<std::string_view> columns) : columns_(std::move(columns)) {}
  virtual Json records(Administrator& administrator) = 0;

 private:
  Json inquire() final {
    const fabric::Delivery to = require(fabric::find_administrator(client()));
    vantage = {client().own_ports().chosen};
    vantage->port.manager = to.lid;
    Administrator administrator(client(), to);
    Json rows = records(administrator);
    if (administrator.failure()) throw CommandError(administrator.failure()->message, Exit::Failure);
    return {{"records", std::move(rows)}};
  }
  void show_body(const Json& report) const final {
    print_records(report["records"], columns_, "No records.");
  }

  std::vector<std::string_view> columns_;
};

std::vector<Lid> base_lids(const fabric::Subnet& subnet, bool only_managers) {
  std::set<Lid> lids;
  for (const fabric::End end : subnet.addressed) {
    const fabric::Address& address = subnet.address_of(end);
    if (address.has_lid() && (!only_managers || address.runs_manager())) lids.insert(address.lid);
  }
  return {lids.begin(), lids.end()};
}

class SaNodes final : public SaCommand {
 public:
  explicit SaNodes(bool by_guid)
      : SaCommand({"lid", "type", "guid", "port", "port_guid", "name"}), by_guid_(by_guid) {}

 private:
  void declare_arguments(Options& options) override {
    if (by_guid_) options.required("guid", "GUID", guid_, "Of the node or of one of its ports");
  }

  Json records(Administrator& administrator) override {
    const auto guid = fabric::parse_written_guid(guid_);
    if (by_guid_ && !guid) throw CommandError("'" + guid_ + "' is no GUID", Exit::Usage);
    auto [rows, whole] = by_guid_ ? fabric::Records<fabric::NodeRecord>{administrator.nodes_with(*guid)}
                                  : administrator.nodes();
    if (!whole) rows = administrator.nodes_at(base_lids(discover(), false));
    if (by_guid_ && rows.empty() && !administrator.failure())
      throw CommandError("the subnet administrator knows no node with the GUID " + to_string(*guid),
                         Exit::Failure);
    std::ranges::sort(rows, {}, &fabric::NodeRecord::lid);
    Json list = Json::array();
    for (const fabric::NodeRecord& row : rows) {
      list.push_back({{"lid", row.lid},
                      {"guid", to_string(row.guid)},
                      {"port_guid", to_string(row.port_guid)},
                      {"port", row.port},
                      {"type", to_string(row.kind)},
                      {"description", row.description},
                      {"name", names().contains(row.guid) ? names().at(row.guid) : row.description}});
    }
    return list;
  }

  bool by_guid_;
  std::string guid_;
};

class SaLinks final : public SaCommand {
 public:
  SaLinks() : SaCommand({"from_lid", "from_port", "to_lid", "to_port"}) {}

 private:
  Json records(Administrator& administrator) override {
    auto [rows, whole] = administrator.links();
    if (!whole) {
      const fabric::Subnet subnet = discover();
      std::vector<std::pair<Lid, PortNumber>> ports;
      ports.reserve(subnet.linked_ends.size());
      for (const fabric::End end : subnet.linked_ends)
        ports.emplace_back(subnet.address_of(end).lid, end.port);
      rows = administrator.links_from(ports);
    }
    std::ranges::sort(rows, {},
                      [](const fabric::LinkRecord& row) { return std::pair(row.from, row.from_port); });
    Json list = Json::array();
    for (const fabric::LinkRecord& row : rows)
      list.push_back({{"from_lid", row.from},
                      {"from_port", row.from_port},
                      {"to_lid", row.to},
                      {"to_port", row.to_port}});
    return list;
  }
};

class SaManagers final : public SaCommand {
 public:
  SaManagers() : SaCommand({"lid", "guid", "priority", "state"}) {}

 private:
  Json records(Administrator& administrator) override {
    auto [rows, whole] = administrator.managers();
    if (!whole) rows = administrator.managers_at(base_lids(discover(), true));
    std::ranges::sort(rows, {}, &fabric::Manager::lid);
    Json list = Json::array();
    for (const fabric::Manager& row : rows)
      list.push_back({{"lid", row.lid},
                      {"guid", to_string(row.guid)},
                      {"priority", row.priority},
                      {"state", to_string(row.state)}});
    return list;
  }
};

class SaMulticast final : public SaCommand {
 public:
  explicit SaMulticast(bool members)
      : SaCommand(members ? std::vector<std::string_view>{"mgid", "mlid", "port_gid", "join_state"}
                          : std::vector<std::string_view>{"mgid", "mlid", "pkey", "mtu", "rate"}),
        members_(members) {}

 private:
  // Multicast LIDs are handed out from the lowest, so a run of unused ones is taken for the end.
  fabric::Records<fabric::MemberRecord> group_by_group(Administrator& administrator) const {
    constexpr std::uint32_t run = 256;
    fabric::Records<fabric::MemberRecord> all;
    for (auto first = static_cast<std::uint32_t>(fabric::first_multicast_lid); first < UINT16_MAX;
         first += run) {
      std::vector<Lid> lids(run);
      std::ranges::generate(lids, [next = first]() mutable { return Lid{next++}; });
      const auto [rows, whole] = administrator.members_of(lids);
      if (rows.empty()) break;
      all.rows.insert(all.rows.end(), rows.begin(), rows.end());
      all.whole &= whole || !members_;
    }
    return all;
  }

  std::vector<fabric::MemberRecord> member_by_member(Administrator& administrator,
                                                     const std::vector<fabric::MemberRecord>& some) {
    const fabric::Subnet subnet = discover();
    std::vector<Gid> ports;
    ports.reserve(subnet.addressed.size());
    for (const fabric::End end : subnet.addressed)
      ports.push_back({subnet.address_of(end).prefix, subnet.address_of(end).guid});
    std::set<Lid> asked;
    std::vector<fabric::MemberRecord> all;
    for (const fabric::MemberRecord& row : some) {
      if (asked.insert(row.lid).second)
        std::ranges::move(administrator.members_among(row.lid, ports), std::back_inserter(all));
    }
    return all;
  }

  Json records(Administrator& administrator) override {
    if (members_ && !config().fabric.sa_key_file)
      gaps.push_back(
          {"members",
           "the subnet administrator names members only to those with its key; pass --sa-key-file"});
    auto table = administrator.members();
    if (!table.whole) table = group_by_group(administrator);
    if (!table.whole) table.rows = member_by_member(administrator, table.rows);
    std::ranges::sort(table.rows, {}, [](const fabric::MemberRecord& row) {
      return std::tuple(row.lid, row.group, row.member);
    });
    Json list = Json::array();
    std::set<Gid> groups;
    for (const fabric::MemberRecord& row : table.rows) {
      if (members_ ? row.member == Gid{} : !groups.insert(row.group).second) continue;
      Json& record = list.emplace_back(Json{{"mgid", to_string(row.group)}, {"mlid", row.lid}});
      if (members_) {
        record.update(Json{{"port_gid", to_string(row.member)}, {"join_state", row.join_state}});
      } else {
        record["pkey"] = to_string(row.key);
        record.update(limits_json(row.mtu, row.rate));
      }
    }
    return list;
  }

  bool members_;
};

}  // namespace

Json limits_json(fabric::Mtu mtu, fabric::RateCode code) {
  const auto rate = rate_of(code);
  return {{"mtu", or_null(bytes_of(mtu))},
          {"rate", rate ? Json(format_bit_rate(*rate)) : Json()},
          {"rate_bits_per_second", rate ? Json(rate->bits_per_second) : Json()}};
}

void add_fabric_sa(Options& group) {
  Options sa = group.group("sa", "Ask the subnet administrator", "rdmawatch fabric sa managers");
  sa.command("nodes", "Every port that has a LID", "rdmawatch fabric sa nodes",
             std::make_unique<SaNodes>(false));
  sa.command("node", "One node, by GUID", "rdmawatch fabric sa node 0x0002c90300a1b2c0",
             std::make_unique<SaNodes>(true));
  sa.command("links", "Every link, once from each end", "rdmawatch fabric sa links",
             std::make_unique<SaLinks>());
  sa.command("groups", "Multicast groups", "rdmawatch fabric sa groups",
             std::make_unique<SaMulticast>(false));
  sa.command("members", "The members of multicast groups", "rdmawatch fabric sa members --sa-key-file sa.key",
             std::make_unique<SaMulticast>(true));
  sa.command("managers", "The master and standby subnet managers", "rdmawatch fabric sa managers",
             std::make_unique<SaManagers>());
}

}  // namespace rdmawatch::cli
