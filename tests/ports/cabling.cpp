#include "cabling.hpp"

#include <fstream>

namespace ports {

End End::addressed() const {
  return {node, node != nullptr && node->is_switch ? 0 : port};
}

End End::peer() const {
  if (node == nullptr) return {};
  const auto found = node->peers.find(port);
  return found == node->peers.end() ? End{} : found->second;
}

Settings End::settings() const {
  return node != nullptr ? scenario::of(node->guid, port) : Settings();
}

Cabling::Cabling(Simulator& simulator) : simulator_(simulator) {
  std::ifstream file(scenario::whole().text("cabling"));
  std::size_t cables = 0;
  for (Node read;
       file >> read.guid >> read.is_switch >> read.ports >> read.vendor_id >> read.device >> cables;) {
    Node& node = nodes_[read.guid] = read;
    unsigned port = 0, far_port = 0;
    for (std::uint64_t far = 0; cables > 0 && file >> port >> far >> far_port; --cables)
      node.peers[port] = {&nodes_[far], far_port};
  }
  const auto info = simulator_.ask_now(permissive_lid, smp_by_route({}, attribute::node_info, 0));
  if (!info) fail("ibsim does not say which node this is");
  own_ = described_by(*info).addressed();
}

End Cabling::described_by(View info) {
  Node& node = nodes_[get(info, node_info::guid)];
  node.guid = get(info, node_info::guid);
  node.is_switch = get(info, node_info::kind) == node_info::switch_kind;
  node.ports = number(info, node_info::ports);
  node.vendor_id = number(info, node_info::vendor_id);
  node.device = number(info, node_info::device);
  return {&node, number(info, node_info::entry_port)};
}

End Cabling::at_route(View route) const {
  End end = own_;
  for (const unsigned port : route) end = End{end.node, port}.peer();
  return end.addressed();
}

End Cabling::at_lid(unsigned lid) {
  if (const auto known = lids_.find(lid); known != lids_.end()) return known->second;
  const auto info = simulator_.ask_now(lid, smp_by_lid(attribute::node_info, 0));
  return info ? lids_[lid] = described_by(*info).addressed() : End{};
}

void Cabling::learn_node(View route, View info) {
  if (route.empty()) return;
  const End near{at_route(route.first(route.size() - 1)).node, route.back()}, far = described_by(info);
  if (!near) return;
  near.node->peers[near.port] = far;
  far.node->peers[far.port] = near;
}

void Cabling::learn_lids(End end, View info) {
  const unsigned base = number(info, port_info::lid), count = 1U << get(info, port_info::lmc);
  for (unsigned lid = base; base != 0 && lid < base + count; ++lid) lids_[lid] = end;
}

}  // namespace ports
