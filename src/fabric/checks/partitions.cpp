// Who may talk to whom, inside the subnet and through its routers.
#include <algorithm>

#include "findings.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr std::uint16_t default_partition = 0x7fff;

struct Members {
  std::vector<End> hosts;  // but for those that run a subnet manager, which everyone must reach
  unsigned full_hosts = 0;
  bool has_full_member = false;
  bool has_router = false;
};

std::map<std::uint16_t, Members> members_by_partition(const Subnet& subnet) {
  std::map<std::uint16_t, Members> partitions;
  for (const End end : subnet.addressed) {
    if (!subnet[end].partitions || subnet[end.node].is_switch()) continue;
    std::map<std::uint16_t, bool> memberships;
    for (const PartitionKey key : *subnet[end].partitions) memberships[key.partition()] |= key.is_full();
    for (const auto& [partition, full] : memberships) {
      Members& members = partitions[partition];
      members.has_full_member |= full;
      members.has_router |= subnet[end.node].kind == NodeKind::Router;
      if (!subnet[end.node].is_host() || subnet.address_of(end).runs_manager()) continue;
      members.hosts.push_back(end);
      members.full_hosts += full ? 1 : 0;
    }
  }
  return partitions;
}

std::string describe_keys(const std::vector<PartitionKey>& keys) {
  std::vector<std::string> texts;
  texts.reserve(keys.size());
  for (const PartitionKey key : keys) texts.push_back(to_string(key));
  return texts.empty() ? "none" : join_some(texts, 8);
}

void check_switch_filter(FindingCollector& found, End host) {
  const auto peer = found.subnet[host].peer;
  if (!peer || !found.subnet[peer->node].is_switch() || !found.subnet[*peer].partitions) return;
  std::vector<PartitionKey> blocked = *found.subnet[host].partitions;
  std::erase_if(blocked, [&](PartitionKey key) {
    return std::ranges::count(*found.subnet[*peer].partitions, key.partition(), &PartitionKey::partition) > 0;
  });
  if (!blocked.empty())
    found.on_cable("pkey_mismatch", host,
                   fmt::format("the switch port filters out the host's P_Keys {}.", describe_keys(blocked)));
}

}  // namespace

void check_partitions(FindingCollector& found) {
  const Subnet& subnet = found.subnet;
  const auto partitions = members_by_partition(subnet);
  std::vector<End> hosts;
  std::ranges::copy_if(subnet.addressed, std::back_inserter(hosts), [&](End end) {
    return subnet[end.node].is_host() && subnet[end].partitions && !subnet.address_of(end).runs_manager();
  });

  for (const End host : hosts) {
    check_switch_filter(found, host);
    const auto& keys = *subnet[host].partitions;
    const bool has_company = std::ranges::any_of(keys, [&](PartitionKey key) {
      const Members& members = partitions.at(key.partition());
      // A partition without a full member is told of once, below.
      return members.hosts.size() > 1 &&
             (key.is_full() || members.full_hosts > 0 || !members.has_full_member);
    });
    // A host that is given to no tenant is meant to be alone.
    const bool unallocated = !keys.empty() && std::ranges::all_of(keys, [](PartitionKey key) {
      return key.partition() == default_partition;
    });
    if (!has_company && !unallocated && hosts.size() > 1) {
      found.on_port("pkey_mismatch", host,
                    fmt::format("{} can talk to no other host, save a subnet manager's; its P_Keys are {}.",
                                subnet.name_of(host), describe_keys(keys)));
    }
  }
  for (const auto& [partition, members] : partitions) {
    if (members.hosts.size() > 1 && !members.has_full_member && partition != default_partition) {
      found.on_port("pkey_mismatch", members.hosts[0],
                    fmt::format("Partition {} has only limited members, which cannot talk to each other: {}.",
                                to_string(PartitionKey{partition}), found.names_of(members.hosts)));
    }
  }
}

void check_routers(FindingCollector& found) {
  const Subnet& subnet = found.subnet;
  std::vector<End> routers;
  std::ranges::copy_if(subnet.addressed, std::back_inserter(routers), [&](End end) {
    return subnet[end.node].kind == NodeKind::Router && subnet.in_service(end);
  });
  if (routers.empty()) return;

  std::vector<PartitionKey> lacking;
  for (const auto& [partition, members] : members_by_partition(subnet)) {
    if (!members.has_router && (!members.hosts.empty() || partition == default_partition))
      lacking.push_back({partition});
  }
  if (!lacking.empty() &&
      std::ranges::all_of(routers, [&](End end) { return subnet[end].partitions.has_value(); }))
    found.on_port("router_partitions", routers[0],
                  fmt::format("No router ({}) is in the partitions {}.", found.names_of(routers),
                              describe_keys(lacking)));

  const Gid prefix{subnet.address_of(routers[0]).prefix};
  if (prefix.is_link_local()) {
    return found.on_port("router_prefix", routers[0],
                         fmt::format("The subnet prefix {} is link-local, so the router {} cannot route it.",
                                     to_string(prefix), found.names_of(routers)));
  }
  std::vector<End> unroutable;
  for (const auto& [end, aliases] : found.context.snapshot.alias_guids) {
    const auto ends_in_lid = [&address = subnet.address_of(end)](Guid guid) {
      return static_cast<Lid>(static_cast<std::uint16_t>(guid)) == address.lid;
    };
    if (!ends_in_lid(subnet.address_of(end).guid) && std::ranges::none_of(aliases, ends_in_lid))
      unroutable.push_back(end);
  }
  if (!unroutable.empty()) {
    found.on_port(
        "router_gid", routers[0],
        fmt::format(
            "The router {} takes a LID from the low 16 bits of a GID, and these have no such GID: {}.",
            found.names_of(routers), found.names_of(unroutable)));
  }
}

}  // namespace rdmawatch::fabric
