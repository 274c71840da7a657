#include "rdmawatch/fabric/mad/take_snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "administrator_view.hpp"
#include "rdmawatch/fabric/mad/delivery.hpp"
#include "rdmawatch/fabric/mad/node_tables.hpp"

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

void note_unread_tables(SubnetSnapshot& snapshot) {
  const Subnet& subnet = snapshot.subnet;
  const auto switches = std::ranges::count_if(
      subnet.nodes, [](const SubnetNode& node) { return node.is_switch() && !node.forwarding; });
  if (switches > 0 && !snapshot.tables_outdated)
    snapshot.unchecked.push_back(
        {"routing", fmt::format("switches that gave no forwarding table: {}", switches)});
  const auto ports = std::ranges::count_if(subnet.addressed, [&](End end) {
    return subnet[end.node].is_host() && subnet[end].active() && !subnet[end].partitions;
  });
  if (ports > 0)
    snapshot.unchecked.push_back({"pkey_mismatch", fmt::format("ports that gave no P_Key table: {}", ports)});
}

std::tuple<Guid, Lid, PortId> place_of_host(const Subnet& subnet, End end) {
  const Address& address = subnet.address_of(end);
  return {address.guid, address.lid, id_of(subnet, subnet[end].peer.value_or(end))};
}

RoutedState routed_state_of(const Subnet& subnet) {
  RoutedState state;
  for (const End end : subnet.linked_ends) {
    const auto peer = subnet[end].peer;
    if (!peer || !subnet[end].active()) continue;
    if (!subnet[end.node].is_switch()) {
      state.hosts.insert(place_of_host(subnet, end));
    } else if (subnet[peer->node].is_switch()) {
      state.switch_cables.emplace(id_of(subnet, end), id_of(subnet, *peer));
    }
  }
  return state;
}

void follow_tables(Administrator& administrator, std::vector<End> ends, SubnetSnapshot& snapshot) {
  const Subnet& subnet = snapshot.subnet;
  // Routing engines may leave out routes between switches, and a port that the SA lacks has none.
  std::erase_if(ends, [&](End end) {
    const SubnetNode& node = subnet[end.node];
    return (!node.is_host() && node.kind != NodeKind::Router) ||
           std::ranges::binary_search(snapshot.unknown_to_administrator, end) ||
           !snapshot.routed->hosts.contains(place_of_host(subnet, end));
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
}

void read_aliases(MadClient& client, SubnetSnapshot& snapshot, const SubnetSnapshot* earlier) {
  const Subnet& subnet = snapshot.subnet;
  if (std::ranges::count(subnet.nodes, NodeKind::Router, &SubnetNode::kind) == 0) return;
  snapshot.alias_guids = read_alias_guids(client, subnet);
  if (earlier == nullptr) return;
  for (const auto& [then, aliases] : earlier->alias_guids) {
    const auto end = subnet.find(id_of(earlier->subnet, then));
    if (end && subnet[*end].address && !subnet[*end].fresh) snapshot.alias_guids[*end] = aliases;
  }
}

constexpr unsigned most_detours = 3;

// A node also falls silent when a cable on the way to it, which was taken on trust, is gone. Returns whether
// there was such a cable.
bool doubt_ways_to_silence(const Subnet& subnet, Doubts& doubts) {
  const std::size_t before = doubts.size();
  for (const End end : subnet.addressed) {
    if (!subnet[end.node].fell_silent) continue;
    NodeIndex at = subnet.local.node;
    for (const char port : subnet.address_of(end).route.ports) {
      const End hop{at, PortNumber{static_cast<std::uint8_t>(port)}};
      if (!subnet[hop].fresh) doubts.insert(id_of(subnet, hop));
      if (!subnet[hop].peer) break;
      at = subnet[hop].peer->node;
    }
  }
  return doubts.size() > before;
}

Result<SubnetSnapshot> complete(MadClient& client, Subnet discovered, ManagerWatch& managers,
                                const SubnetSnapshot* earlier) {
  SubnetSnapshot snapshot{std::move(discovered)};
  Subnet& subnet = snapshot.subnet;
  snapshot.unchecked = gaps_in(subnet);
  snapshot.managers = managers.read(client, subnet);
  if (earlier == nullptr) read_forwarding_tables(client, subnet);
  RoutedState routed = routed_state_of(subnet);
  snapshot.tables_outdated = earlier != nullptr && (earlier->tables_outdated ||
                                                    routed.switch_cables != earlier->routed->switch_cables);
  snapshot.routed = earlier != nullptr ? earlier->routed : std::make_shared<RoutedState>(std::move(routed));
  read_partitions(client, subnet);
  learn_partitions(client, subnet, subnet.addressed);
  read_aliases(client, snapshot, earlier);
  note_unread_tables(snapshot);

  const std::vector<End> ends = soundly_addressed(subnet);
  const Manager* master = master_among(snapshot.managers);
  const bool can_ask = master != nullptr && !master->mute && subnet.in_service(subnet.local);
  Administrator administrator(
      client, delivery_to_administrator(subnet.address_of(subnet.local), can_ask ? master->lid : Lid{}));
  if (master == nullptr) {
    snapshot.unchecked.push_back({"unknown_to_sa", "there is not one master subnet manager to ask"});
  } else if (master->mute) {
    snapshot.unchecked.push_back({"unknown_to_sa", "the master subnet manager is too busy to answer"});
  } else {
    compare_with_administrator(administrator, ends, snapshot,
                               earlier != nullptr && earlier->administrator_answered ? earlier : nullptr);
  }
  subnet.levels_unread = master != nullptr && !snapshot.administrator_answered;
  if (snapshot.administrator_answered) learn_service_levels(client, subnet, ends);
  read_firmware(client, subnet, subnet.addressed);

  if (snapshot.tables_outdated) {
    snapshot.unchecked.push_back(
        {"routing", "cables between switches have changed, and the new routes have not been read yet"});
  } else {
    follow_tables(administrator, ends, snapshot);
  }
  if (client.failure()) return *client.failure();
  return snapshot;
}

}  // namespace

Result<SubnetSnapshot> take_snapshot(MadClient& client, const NameMap& names, ManagerWatch& managers) {
  auto subnet = discover(client, names);
  if (!subnet) return subnet.error();
  return complete(client, std::move(*subnet), managers, nullptr);
}

Result<SubnetSnapshot> refresh_snapshot(MadClient& client, const NameMap& names, ManagerWatch& managers,
                                        const SubnetSnapshot& earlier, Doubts doubts) {
  auto subnet = rediscover(client, names, earlier.subnet, doubts);
  for (unsigned detour = 0; detour < most_detours && subnet && doubt_ways_to_silence(*subnet, doubts);
       ++detour)
    subnet = rediscover(client, names, earlier.subnet, doubts);
  // A cable that has moved looks like a borrowed GUID, until its old place is asked too.
  if (subnet && subnet->duplicates.size() > earlier.subnet.duplicates.size()) {
    Doubts all;
    for (const End end : earlier.subnet.linked_ends) all.insert(id_of(earlier.subnet, end));
    for (const DuplicateNode& twin : subnet->duplicates) all.insert(id_of(*subnet, twin.behind));
    subnet = rediscover(client, names, earlier.subnet, std::move(all));
  }
  if (!subnet) return subnet.error();
  return complete(client, std::move(*subnet), managers, &earlier);
}

}  // namespace rdmawatch::fabric
