#include <algorithm>
#include <numeric>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/topology/subnet.hpp"

namespace rdmawatch::fabric {

void put_in_order(Subnet& subnet) {
  std::vector<std::uint32_t> order(subnet.nodes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::uint32_t left_index, std::uint32_t right_index) {
    const SubnetNode& left = subnet.nodes[left_index];
    const SubnetNode& right = subnet.nodes[right_index];
    if (left.is_switch() != right.is_switch()) return left.is_switch();
    return left.name != right.name ? natural_less(left.name, right.name) : left.guid < right.guid;
  });
  std::vector<NodeIndex> new_index(order.size());
  std::vector<SubnetNode> nodes;
  nodes.reserve(order.size());
  for (const std::uint32_t old : order) {
    new_index[old] = static_cast<NodeIndex>(nodes.size());
    nodes.push_back(std::move(subnet.nodes[old]));
  }
  subnet.nodes = std::move(nodes);

  const auto renumber = [&](NodeIndex& index) { index = new_index[static_cast<std::size_t>(index)]; };
  renumber(subnet.local.node);
  for (auto& [guid, index] : subnet.by_guid) renumber(index);
  for (End& end : subnet.unanswered) renumber(end.node);
  for (End& end : subnet.unread) renumber(end.node);
  for (DuplicateNode& impostor : subnet.duplicates) {
    renumber(impostor.of);
    renumber(impostor.behind.node);
  }
  for (std::uint32_t index = 0; index < subnet.nodes.size(); ++index) {
    for (std::uint32_t number = 0; SubnetPort & port : subnet.nodes[index].ports) {
      const End end{NodeIndex{index}, PortNumber{number++}};
      if (port.peer) renumber(port.peer->node);
      if (port.address) subnet.addressed.push_back(end);
      if (port.linked() && end.port != PortNumber{}) subnet.linked_ends.push_back(end);
    }
  }
  // A probe may have been lost on a cable that was then seen from its other end.
  std::erase_if(subnet.unanswered, [&](End end) { return subnet[end].peer.has_value(); });
  std::erase_if(subnet.unread, [&](End end) { return subnet[end].peer && subnet[end].known; });
  std::ranges::sort(subnet.unanswered);
  std::ranges::sort(subnet.unread);
  std::ranges::sort(subnet.duplicates, {}, &DuplicateNode::behind);
}

}  // namespace rdmawatch::fabric
