#include "recollection.hpp"

#include <algorithm>

namespace rdmawatch::fabric {

Recollection::Recollection(const Subnet& earlier, Doubts doubts)
    : earlier_(earlier), doubts_(std::move(doubts)) {
  // Twins are told apart only by asking both.
  for (const DuplicateNode& twin : earlier.duplicates) doubts_.insert(id_of(earlier, twin.behind));
  for (const End end : earlier.linked_ends) {
    if (earlier[end.node].fell_silent) doubts_.insert(id_of(earlier, end));
  }
  for (const PortId id : Doubts(doubts_)) {
    if (const auto end = earlier.find(id); end && earlier[*end].peer)
      doubts_.insert(id_of(earlier, *earlier[*end].peer));
  }
}

const SubnetNode* Recollection::node(Guid guid) const {
  const auto end = earlier_.find({guid});
  return end && !earlier_[end->node].fell_silent ? &earlier_[end->node] : nullptr;
}

bool Recollection::doubts_node(Guid guid) const {
  const auto doubt = doubts_.lower_bound({guid});
  return node(guid) == nullptr || (doubt != doubts_.end() && doubt->guid == guid);
}

const SubnetPort* Recollection::port(PortId id) const {
  const auto end = earlier_.find(id);
  if (!end || node(id.guid) == nullptr || doubts_.contains(id)) return nullptr;
  if (id.port == PortNumber{} && doubts_node(id.guid)) return nullptr;
  // An adapter's port is only known once a cable has led to it.
  return earlier_[end->node].is_switch() || earlier_[*end].known ? &earlier_[*end] : nullptr;
}

std::optional<NodeInfo> Recollection::behind(PortId id) const {
  std::optional<End> far;
  if (id.guid == Guid{} && !earlier_.nodes.empty() && !doubts_node(earlier_[earlier_.local.node].guid))
    far = earlier_.local;
  if (const SubnetPort* near = port(id)) far = near->peer;
  if (!far) return std::nullopt;
  const SubnetNode& node = earlier_[far->node];
  return NodeInfo{node.kind,
                  static_cast<unsigned>(node.ports.size() - 1),
                  node.system_guid,
                  node.guid,
                  earlier_.address_of(*far).guid,
                  node.partition_capacity,
                  node.model,
                  far->port,
                  node.vendor};
}

bool Recollection::was_unanswered(PortId id) const {
  const auto end = earlier_.find(id);
  return end && std::ranges::binary_search(earlier_.unanswered, *end);
}

}  // namespace rdmawatch::fabric
