#include "rdmawatch/fabric/subnet.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rdmawatch::fabric {

std::string_view to_string(NodeKind kind) {
  return kind == NodeKind::Switch ? "switch" : kind == NodeKind::Router ? "router" : "adapter";
}

bool Subnet::in_service(End end) const {
  const SubnetNode& node = (*this)[end.node];
  if (!address_of(end).has_lid()) return false;
  if (!node.is_switch()) return (*this)[end].active();
  return end.node == local.node ||
         std::any_of(node.ports.begin() + 1, node.ports.end(), std::mem_fn(&SubnetPort::active));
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
    const Address& address = address_of(end);
    for (std::uint32_t step = 0; address.has_lid() && step < address.lid_count(); ++step)
      owners.emplace(Lid{static_cast<std::uint32_t>(address.lid) + step}, end);
  }
  return owners;
}

std::string Subnet::name_of(End end) const {
  return unit_name((*this)[end.node].name, end.port == PortNumber{} ? std::nullopt : std::optional(end.port));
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
  note(subnet.impostors.size(), "links to a second node with a GUID that is taken");
  return gaps;
}

}  // namespace rdmawatch::fabric
