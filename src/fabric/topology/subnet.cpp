#include "rdmawatch/fabric/topology/subnet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

namespace rdmawatch::fabric {

std::string_view to_string(NodeKind kind) {
  return kind == NodeKind::Switch ? "switch" : kind == NodeKind::Router ? "router" : "adapter";
}

std::vector<Lid> Address::lids() const {
  std::vector<Lid> range(has_lid() ? lid_count() : 0);
  std::ranges::generate(range, [next = static_cast<std::uint32_t>(lid)]() mutable { return Lid{next++}; });
  return range;
}

bool SubnetPort::is_limited() const {
  return partitions && std::ranges::count(*partitions, PartitionKey{0xffff}) == 0;
}

bool SubnetNode::has_active_link() const {
  return std::any_of(ports.begin() + 1, ports.end(), std::mem_fn(&SubnetPort::active));
}

std::vector<std::pair<Lid, PortNumber>> SubnetNode::routes() const {
  std::vector<std::pair<Lid, PortNumber>> found;
  for (std::uint32_t lid = 1; forwarding && lid < forwarding->size(); ++lid) {
    if (const std::uint32_t port = (*forwarding)[lid]; port < ports.size())
      found.emplace_back(Lid{lid}, PortNumber{port});
  }
  return found;
}

std::optional<End> Subnet::find(PortId id) const {
  const auto node = by_guid.find(id.guid);
  if (node == by_guid.end() || static_cast<std::size_t>(id.port) >= (*this)[node->second].ports.size())
    return std::nullopt;
  return End{node->second, id.port};
}

bool Subnet::seen_down(PortId id) const {
  const auto end = find(id);
  return end && (*this)[*end].known && !(*this)[*end].linked();
}

bool Subnet::in_service(End end) const {
  const SubnetNode& node = (*this)[end.node];
  if (!address_of(end).has_lid()) return false;
  if (!node.is_switch()) return (*this)[end].active();
  return end.node == local.node || node.has_active_link();
}

std::optional<PartitionKey> Subnet::key_towards(End end) const {
  constexpr PartitionKey full_default{0xffff};
  const auto& own = (*this)[local].partitions;
  const auto& theirs = (*this)[addressed_as(end)].partitions;
  // A subnet manager puts every port into the default partition.
  if (!own || !theirs) return (*this)[local].is_limited() ? std::nullopt : std::optional(full_default);
  std::optional<PartitionKey> best;
  for (const PartitionKey key : *own) {
    if (std::ranges::any_of(*theirs, [&](PartitionKey other) { return key.reaches(other); }))
      best = std::max(best, std::optional(key));
  }
  return best;
}

bool Subnet::is_further_plane(End end) const {
  const std::vector<SubnetPort>& ports = (*this)[end.node].ports;
  return std::any_of(
      ports.begin(), ports.begin() + static_cast<std::ptrdiff_t>(end.port),
      [&](const SubnetPort& port) { return port.address && port.address->guid == address_of(end).guid; });
}

std::optional<End> Subnet::owner_of(Lid lid) const {
  const auto owner = std::ranges::find(addressed, lid, [&](End end) { return address_of(end).lid; });
  return lid == Lid{} || owner == addressed.end() ? std::nullopt : std::optional(*owner);
}

std::optional<std::size_t> Subnet::place_of(End end) const {
  const auto found = std::ranges::lower_bound(linked_ends, end);
  return found != linked_ends.end() && *found == end ? std::optional<std::size_t>(found - linked_ends.begin())
                                                     : std::nullopt;
}

End Subnet::first_end(End end) const {
  return std::min(end, (*this)[end].peer.value_or(end));
}

std::multimap<Lid, End> Subnet::lid_owners() const {
  std::multimap<Lid, End> owners;
  for (const End end : addressed) {
    for (const Lid lid : address_of(end).lids()) owners.emplace(lid, end);
  }
  return owners;
}

std::set<Lid> Subnet::shared_lids() const {
  std::vector<bool> taken(std::size_t{UINT16_MAX} + 1);
  std::set<Lid> shared;
  for (const End end : addressed) {
    if (is_further_plane(end)) continue;
    for (const Lid lid : address_of(end).lids()) {
      if (taken[static_cast<std::size_t>(lid)]) shared.insert(lid);
      taken[static_cast<std::size_t>(lid)] = true;
    }
  }
  return shared;
}

std::string Subnet::name_of(End end) const {
  return unit_name((*this)[end.node].name, unless_whole_node(end.port));
}

std::string Subnet::describe_cable(End end) const {
  const auto peer = (*this)[end].peer;
  return name_of(end) + " <-> " + (peer ? name_of(*peer) : "an unknown node");
}

std::vector<Unchecked> gaps_in(const Subnet& subnet) {
  std::vector<Unchecked> gaps;
  const auto note = [&](std::size_t count, std::string_view what) {
    if (count > 0) gaps.push_back({"discovery", fmt::format("{}: {}", what, count)});
  };
  note(subnet.unanswered.size(), "links with nothing answering behind them");
  note(std::ranges::count_if(subnet.nodes, &SubnetNode::fell_silent), "nodes that answered only in part");
  note(subnet.unread.size(), "ports that stayed BUSY, or refused to answer");
  note(subnet.duplicates.size(), "links to a second node with a GUID that is taken");
  return gaps;
}

}  // namespace rdmawatch::fabric
