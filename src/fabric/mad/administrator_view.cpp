#include "administrator_view.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rdmawatch::fabric {
namespace {

std::vector<Lid> routed_lids_without_owner(const Subnet& subnet, const std::multimap<Lid, End>& owners) {
  std::vector<Lid> lids;
  for (const auto& [lid, port] : subnet.nodes.front().routes()) {
    if (!owners.contains(lid)) lids.push_back(lid);
  }
  return lids;
}

// Of nodes that were there earlier, or that the SA knew then.
std::vector<Lid> lids_gone(const SubnetSnapshot& earlier, const std::multimap<Lid, End>& owners) {
  std::set<Lid> lids;
  for (const End end : earlier.subnet.addressed) lids.insert(earlier.subnet.address_of(end).lid);
  for (const NodeRecord& record : earlier.unreached_nodes) lids.insert(record.lid);
  for (const auto& [end, record] : earlier.silent_nodes) lids.insert(record.lid);
  std::erase_if(lids, [&](Lid lid) { return lid == Lid{} || owners.contains(lid); });
  return {lids.begin(), lids.end()};
}

// The SA hides what is outside the asker's partitions, which looks just like not knowing it.
bool is_hidden(const Subnet& subnet, End end) {
  return end != subnet.local && !subnet.key_towards(end);
}

bool was_known(const SubnetSnapshot& earlier, const Subnet& subnet, End end) {
  const auto then = earlier.subnet.find(id_of(subnet, end));
  return !subnet[end].fresh && then && !std::ranges::binary_search(earlier.unknown_to_administrator, *then);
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
  // Whatever is missing may lie behind a port that was busy.
  if (!subnet.unread.empty()) return;
  for (const NodeRecord& record : records) {
    if (!subnet.by_guid.contains(record.guid) && accounted_for.insert(record.guid).second)
      snapshot.unreached_nodes.push_back(record);
  }
}

}  // namespace

void compare_with_administrator(Administrator& administrator, const std::vector<End>& ends,
                                SubnetSnapshot& snapshot, const SubnetSnapshot* earlier) {
  const Subnet& subnet = snapshot.subnet;
  auto [records, whole] = earlier == nullptr ? administrator.nodes() : Records<NodeRecord>{};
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

  std::vector<End> doubtful;
  std::size_t hidden = 0;
  std::vector<Lid> lids = earlier != nullptr ? lids_gone(*earlier, owners)
                          : whole            ? std::vector<Lid>()
                                             : routed_lids_without_owner(subnet, owners);
  for (const End end : ends) {
    if (is_listed(end)) continue;
    if (is_hidden(subnet, end)) {
      ++hidden;
    } else if (earlier == nullptr || !was_known(*earlier, subnet, end)) {
      doubtful.push_back(end);
      lids.push_back(subnet.address_of(end).lid);
    }
  }
  const std::vector<NodeRecord> keyed = administrator.nodes_at(lids);
  take_in(keyed);
  records.insert(records.end(), keyed.begin(), keyed.end());
  name_missing_nodes(administrator, records, snapshot);

  if (administrator.failure())
    return snapshot.unchecked.push_back({"unknown_to_sa", administrator.failure()->message});
  snapshot.administrator_answered = true;
  std::ranges::remove_copy_if(doubtful, std::back_inserter(snapshot.unknown_to_administrator), is_listed);
  if (hidden > 0) {
    snapshot.unchecked.push_back(
        {"unknown_to_sa",
         fmt::format("the SA hides {} ports from this one; ask from a full member of the default partition",
                     hidden)});
  }
}

}  // namespace rdmawatch::fabric
