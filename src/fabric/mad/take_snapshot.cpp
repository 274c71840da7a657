#include "rdmawatch/fabric/mad/take_snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "rdmawatch/fabric/mad/discovery.hpp"

namespace rdmawatch::fabric {
namespace {

// With LIDs that no other port claims.
std::vector<End> soundly_addressed(const Subnet& subnet) {
  const std::set<Lid> shared = subnet.shared_lids();
  std::vector<End> ends;
  std::ranges::copy_if(subnet.addressed, std::back_inserter(ends), [&](End end) {
    const Address& address = subnet.address_of(end);
    return subnet.in_service(end) && address.is_aligned() &&
           std::ranges::none_of(address.lids(), [&](Lid lid) { return shared.contains(lid); });
  });
  return ends;
}

std::vector<Lid> routed_lids_without_owner(const Subnet& subnet, const std::multimap<Lid, End>& owners) {
  std::vector<Lid> lids;
  for (const auto& [lid, port] : subnet.nodes.front().routes()) {
    if (!owners.contains(lid)) lids.push_back(lid);
  }
  return lids;
}

// A table that is unknown forbids nothing.
bool can_talk(const SubnetPort& one, const SubnetPort& other) {
  if (!one.partitions || !other.partitions) return true;
  return std::ranges::find_first_of(*one.partitions, *other.partitions, &PartitionKey::reaches) !=
         one.partitions->end();
}

void name_missing_nodes(Administrator& administrator, const std::vector<NodeRecord>& records,
                        SubnetSnapshot& snapshot) {
  const Subnet& subnet = snapshot.subnet;
  std::vector<std::pair<Lid, PortNumber>> ports;
  ports.reserve(subnet.unanswered.size());
  for (const End end : subnet.unanswered) ports.emplace_back(subnet.address_of(end).lid, end.port);

  std::set<Guid> accounted_for;
  for (const LinkRecord& link : administrator.links_from(ports)) {
    const auto port = std::ranges::find(ports, std::pair(link.from, link.from_port));
    const auto record = std::ranges::find(records, link.to, &NodeRecord::lid);
    if (port == ports.end() || record == records.end()) continue;
    snapshot.silent_nodes[subnet.unanswered[port - ports.begin()]] = *record;
    accounted_for.insert(record->guid);
  }
  for (const NodeRecord& record : records) {
    if (!subnet.by_guid.contains(record.guid) && accounted_for.insert(record.guid).second)
      snapshot.unreached_nodes.push_back(record);
  }
}

void compare_with_administrator(Administrator& administrator, const std::vector<End>& ends,
                                SubnetSnapshot& snapshot) {
  const Subnet& subnet = snapshot.subnet;
  auto [records, whole] = administrator.nodes();
  std::set<Guid> listed;
  const auto is_listed = [&](End end) { return listed.contains(subnet.address_of(end).guid); };
  const auto owners = subnet.lid_owners();
  const auto take_in = [&](const std::vector<NodeRecord>& more) {
    for (const NodeRecord& record : more) {
      const auto owner = owners.find(record.lid);
      if (owner != owners.end() && subnet.address_of(owner->second).guid == record.port_guid)
        listed.insert(record.port_guid);
    }
  };
  take_in(records);

  // The SA hides what is outside the asker's partitions, which looks just like not knowing it.
  std::vector<End> doubtful;
  std::size_t hidden = 0;
  std::vector<Lid> lids = whole ? std::vector<Lid>() : routed_lids_without_owner(subnet, owners);
  for (const End end : ends) {
    if (is_listed(end)) continue;
    if (end != subnet.local && !can_talk(subnet[subnet.local], subnet[end])) {
      ++hidden;
      continue;
    }
    doubtful.push_back(end);
    lids.push_back(subnet.address_of(end).lid);
  }
  const std::vector<NodeRecord> keyed = administrator.nodes_at(lids);
  take_in(keyed);
  records.insert(records.end(), keyed.begin(), keyed.end());
  name_missing_nodes(administrator, records, snapshot);

  if (administrator.failure())
    return snapshot.unchecked.push_back({"unknown_to_sa", administrator.failure()->message});
  snapshot.administrator_answered = true;
  for (const End end : doubtful) {
    if (is_listed(end)) continue;
    if (subnet[end.node].is_switch() && subnet[subnet.local].is_limited()) {
      ++hidden;
    } else {
      snapshot.unknown_to_administrator.push_back(end);
    }
  }
  if (hidden > 0) {
    snapshot.unchecked.push_back(
        {"unknown_to_sa",
         fmt::format("the SA hides {} ports from this one; ask from a full member of the default partition",
                     hidden)});
  }
}

void note_unread_tables(SubnetSnapshot& snapshot) {
  const Subnet& subnet = snapshot.subnet;
  const auto switches = std::ranges::count_if(
      subnet.nodes, [](const SubnetNode& node) { return node.is_switch() && !node.forwarding; });
  if (switches > 0)
    snapshot.unchecked.push_back(
        {"routing", fmt::format("switches that gave no forwarding table: {}", switches)});
  const auto ports = std::ranges::count_if(subnet.addressed, [&](End end) {
    return subnet[end.node].is_host() && subnet[end].active() && !subnet[end].partitions;
  });
  if (ports > 0)
    snapshot.unchecked.push_back({"pkey_mismatch", fmt::format("ports that gave no P_Key table: {}", ports)});
}

}  // namespace

Result<SubnetSnapshot> take_snapshot(MadClient& client, const NameMap& names) {
  auto discovered = discover(client, names);
  if (!discovered) return discovered.error();
  SubnetSnapshot snapshot{std::move(*discovered)};
  Subnet& subnet = snapshot.subnet;
  snapshot.unchecked = gaps_in(subnet);
  snapshot.managers = read_managers(client, subnet);
  read_forwarding_tables(client, subnet);
  read_partitions(client, subnet);
  read_firmware(client, subnet);
  if (std::ranges::count(subnet.nodes, NodeKind::Router, &SubnetNode::kind) > 0)
    snapshot.alias_guids = read_alias_guids(client, subnet);
  note_unread_tables(snapshot);

  std::vector<End> ends = soundly_addressed(subnet);
  const Manager* master = master_among(snapshot.managers);
  Administrator administrator(client,
                              master != nullptr && subnet.in_service(subnet.local) ? master->lid : Lid{});
  if (master != nullptr) {
    compare_with_administrator(administrator, ends, snapshot);
  } else {
    snapshot.unchecked.push_back({"unknown_to_sa", "there is not one master subnet manager to ask"});
  }

  // Routing engines may leave out routes between switches, and a port that the SA lacks has none.
  std::erase_if(ends, [&](End end) {
    const SubnetNode& node = subnet[end.node];
    return (!node.is_host() && node.kind != NodeKind::Router) ||
           std::ranges::binary_search(snapshot.unknown_to_administrator, end);
  });
  snapshot.routing = follow_routes(subnet, ends);
  if (const auto& loop = snapshot.routing.credit_loop) {
    std::map<std::pair<Lid, Lid>, unsigned> levels;
    for (const PathRecord& path : administrator.paths(loop->flows))
      levels[{path.source, path.destination}] = path.service_level;
    if (std::ranges::all_of(loop->flows, [&](const auto& flow) { return levels.contains(flow); }))
      snapshot.loop_on_one_level = std::ranges::all_of(
          levels, [&](const auto& level) { return level.second == levels.begin()->second; });
  }
  if (client.failure()) return *client.failure();
  return snapshot;
}

}  // namespace rdmawatch::fabric
