#include "rdmawatch/fabric/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "rdmawatch/fabric/discovery.hpp"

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
                        Survey& survey) {
  const Subnet& subnet = survey.subnet;
  std::vector<std::pair<Lid, PortNumber>> ports;
  ports.reserve(subnet.unanswered.size());
  for (const End end : subnet.unanswered) ports.emplace_back(subnet.address_of(end).lid, end.port);

  std::set<Guid> accounted_for;
  for (const LinkRecord& link : administrator.links_from(ports)) {
    const auto port = std::ranges::find(ports, std::pair(link.from, link.from_port));
    const auto record = std::ranges::find(records, link.to, &NodeRecord::lid);
    if (port == ports.end() || record == records.end()) continue;
    survey.silent_nodes[subnet.unanswered[port - ports.begin()]] = *record;
    accounted_for.insert(record->guid);
  }
  for (const NodeRecord& record : records) {
    if (!subnet.by_guid.contains(record.guid) && accounted_for.insert(record.guid).second)
      survey.unreached_nodes.push_back(record);
  }
}

void compare_with_administrator(Administrator& administrator, const std::vector<End>& ends, Survey& survey) {
  const Subnet& subnet = survey.subnet;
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
  name_missing_nodes(administrator, records, survey);

  if (administrator.failure())
    return survey.unchecked.push_back({"unknown_to_sa", administrator.failure()->message});
  survey.administrator_answered = true;
  for (const End end : doubtful) {
    if (is_listed(end)) continue;
    if (subnet[end.node].is_switch() && subnet[subnet.local].is_limited()) {
      ++hidden;
    } else {
      survey.unknown_to_administrator.push_back(end);
    }
  }
  if (hidden > 0) {
    survey.unchecked.push_back(
        {"unknown_to_sa",
         fmt::format("the SA hides {} ports from this one; ask from a full member of the default partition",
                     hidden)});
  }
}

void note_unread_tables(Survey& survey) {
  const Subnet& subnet = survey.subnet;
  const auto switches = std::ranges::count_if(
      subnet.nodes, [](const SubnetNode& node) { return node.is_switch() && !node.forwarding; });
  if (switches > 0)
    survey.unchecked.push_back(
        {"routing", fmt::format("switches that gave no forwarding table: {}", switches)});
  const auto ports = std::ranges::count_if(subnet.addressed, [&](End end) {
    return subnet[end.node].is_host() && subnet[end].active() && !subnet[end].partitions;
  });
  if (ports > 0)
    survey.unchecked.push_back({"pkey_mismatch", fmt::format("ports that gave no P_Key table: {}", ports)});
}

}  // namespace

bool Survey::has_master() const {
  return std::ranges::count(managers, ManagerState::Master, &Manager::state) > 0;
}

Result<Survey> survey_subnet(Pipeline& pipeline, const NameMap& names) {
  auto discovered = discover(pipeline, names);
  if (!discovered) return discovered.error();
  Survey survey{std::move(*discovered)};
  Subnet& subnet = survey.subnet;
  survey.unchecked = gaps_in(subnet);
  survey.managers = read_managers(pipeline, subnet);
  read_forwarding_tables(pipeline, subnet);
  read_partitions(pipeline, subnet);
  read_firmware(pipeline, subnet);
  if (std::ranges::count(subnet.nodes, NodeKind::Router, &SubnetNode::kind) > 0)
    survey.alias_guids = read_alias_guids(pipeline, subnet);
  note_unread_tables(survey);

  std::vector<End> ends = soundly_addressed(subnet);
  const Manager* master = master_among(survey.managers);
  Administrator administrator(pipeline,
                              master != nullptr && subnet.in_service(subnet.local) ? master->lid : Lid{});
  if (master != nullptr) {
    compare_with_administrator(administrator, ends, survey);
  } else {
    survey.unchecked.push_back({"unknown_to_sa", "there is not one master subnet manager to ask"});
  }

  // Routing engines may leave out routes between switches, and a port that the SA lacks has none.
  std::erase_if(ends, [&](End end) {
    const SubnetNode& node = subnet[end.node];
    return (!node.is_host() && node.kind != NodeKind::Router) ||
           std::ranges::binary_search(survey.unknown_to_administrator, end);
  });
  survey.routing = follow_routes(subnet, ends);
  if (const auto& loop = survey.routing.credit_loop) {
    std::map<std::pair<Lid, Lid>, unsigned> levels;
    for (const PathRecord& path : administrator.paths(loop->flows))
      levels[{path.source, path.destination}] = path.service_level;
    if (std::ranges::all_of(loop->flows, [&](const auto& flow) { return levels.contains(flow); }))
      survey.loop_on_one_level = std::ranges::all_of(
          levels, [&](const auto& level) { return level.second == levels.begin()->second; });
  }
  if (pipeline.failure()) return *pipeline.failure();
  return survey;
}

}  // namespace rdmawatch::fabric
