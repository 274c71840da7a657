#include "rdmawatch/fabric/mad/delivery.hpp"

#include <algorithm>

#include "rdmawatch/fabric/mad/administrator.hpp"
#include "rdmawatch/fabric/mad/node_tables.hpp"

namespace rdmawatch::fabric {
namespace {

// For more, one table costs the SA less than a request for each.
constexpr std::size_t most_paths_one_by_one = 16;

}  // namespace

std::vector<End> agents_of(const Subnet& subnet, std::span<const End> ends) {
  std::set<End> agents;
  for (const End end : ends) {
    if (subnet.in_service(end)) agents.insert(subnet.addressed_as(end));
  }
  return {agents.begin(), agents.end()};
}

void learn_partitions(MadClient& client, Subnet& subnet, std::span<const End> ends) {
  if (!subnet.in_service(subnet.local)) return;
  read_partitions(client, subnet, std::array{subnet.local});
  const SubnetPort& own = subnet[subnet.local];
  // With only the default partition's full key, there is nothing to choose.
  if (!own.is_limited() && (!own.partitions || own.partitions->size() == 1)) return;
  std::vector<End> agents = agents_of(subnet, ends);
  std::erase_if(agents, [&](End end) { return !own.is_limited() && subnet[end.node].is_switch(); });
  read_partitions(client, subnet, agents);
}

void learn_service_levels(MadClient& client, Subnet& subnet, std::span<const End> ends) {
  const Address& own = subnet.address_of(subnet.local);
  const auto manager = subnet.owner_of(own.manager);
  if (!manager || !subnet.address_of(*manager).runs_manager()) return;
  std::map<Lid, End> wanted;
  for (const End end : agents_of(subnet, ends)) {
    if (!subnet[end].address->level && delivery_to(subnet, end)) wanted[subnet[end].address->lid] = end;
  }

  Records<PathRecord> table{.whole = false};
  if (wanted.size() > most_paths_one_by_one) {
    Administrator administrator(client, delivery_to_administrator(own, own.manager));
    table = administrator.paths_from(own.lid);
    subnet.levels_unread = administrator.may_answer_later();
    if (subnet.levels_unread) return;
    table.whole &= !administrator.failure();
  }
  if (!table.whole) {
    std::vector<std::pair<Lid, Lid>> pairs;
    pairs.reserve(wanted.size());
    for (const auto& [lid, end] : wanted) pairs.emplace_back(own.lid, lid);
    Administrator administrator(client, delivery_to_administrator(own, own.manager));
    table.rows = administrator.paths(pairs);
    subnet.levels_unread = administrator.may_answer_later();
  }
  for (const PathRecord& path : table.rows) {
    const auto end = wanted.find(path.destination);
    if (end == wanted.end() || path.source != own.lid) continue;
    auto& level = subnet[end->second].address->level;
    if (!level || path.key.partition() == subnet.key_towards(end->second)->partition())
      level = static_cast<ServiceLevel>(path.service_level);
  }
}

std::optional<Delivery> delivery_to(const Subnet& subnet, End end) {
  const auto key = subnet.key_towards(end);
  if (!key || !subnet.in_service(end) || !subnet.in_service(subnet.local)) return std::nullopt;
  const Address& address = subnet.address_of(end);
  return Delivery{address.lid, *key, address.level.value_or(ServiceLevel{})};
}

// The manager's port is a full member of the default partition, so a limited member reaches it too.
Delivery delivery_to_administrator(const Address& own, Lid lid) {
  return {.lid = lid, .level = own.manager_level};
}

}  // namespace rdmawatch::fabric
