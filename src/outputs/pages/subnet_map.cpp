#include "subnet_map.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/fabric/checks/checks.hpp"

namespace rdmawatch {

SubnetMap::SubnetMap(const fabric::Subnet& shown, const fabric::PhyReadings& phy)
    : subnet(shown), serials_(phy.serials()) {
  std::map<std::string_view, unsigned> bearers;
  for (const fabric::SubnetNode& node : subnet.nodes) ++bearers[node.name];
  for (const fabric::SubnetNode& node : subnet.nodes)
    labels_.push_back(bearers[node.name] == 1 ? node.name
                                              : fmt::format("{} ({})", node.name, to_string(node.guid)));
  find_tiers();
}

void SubnetMap::find_tiers() {
  std::set<fabric::NodeIndex> left;
  std::vector<fabric::NodeIndex> tier;
  for (std::uint32_t index = 0; index < subnet.nodes.size() && subnet.nodes[index].is_switch(); ++index) {
    const fabric::NodeIndex node{index};
    if (hosts_on(node) > 0) {
      tier.push_back(node);
    } else {
      left.insert(node);
    }
  }
  while (!tier.empty()) {
    tiers_.push_back(std::exchange(tier, {}));
    for (const fabric::NodeIndex node : tiers_.back()) {
      for (const fabric::SubnetPort& port : subnet[node].ports) {
        if (port.peer && left.erase(port.peer->node) > 0) tier.push_back(port.peer->node);
      }
    }
    std::ranges::sort(tier);
  }
  if (!left.empty()) tiers_.emplace_back(left.begin(), left.end());
}

void SubnetMap::mark(const UnitId& unit, Severity severity, const std::string& text) {
  const fabric::PortId port = fabric::port_of(unit);
  const auto node = subnet.by_guid.find(port.guid);
  if (severity == Severity::Info || node == subnet.by_guid.end()) return;
  const fabric::End end = subnet.find(port).value_or(fabric::End{node->second});
  for (const fabric::End side : {end, subnet[end].peer.value_or(end)}) {
    if (const Fault* known = fault_at(side); known == nullptr || known->severity < severity)
      faults_[side] = {severity, text};
  }
}

std::string SubnetMap::label(fabric::End end) const {
  return unit_name(label(end.node), fabric::unless_whole_node(end.port));
}

const SubnetMap::Fault* SubnetMap::fault_at(fabric::End end) const {
  const auto found = faults_.find(end);
  return found == faults_.end() ? nullptr : &found->second;
}

std::optional<Severity> SubnetMap::severity_of(fabric::NodeIndex node) const {
  std::optional<Severity> worst;
  for (auto fault = faults_.lower_bound({node}); fault != faults_.end() && fault->first.node == node; ++fault)
    worst = std::max(worst, std::optional(fault->second.severity));
  return worst;
}

std::string_view SubnetMap::style_at(fabric::End end) const {
  const Fault* fault = fault_at(end);
  return fault != nullptr ? to_string(fault->severity) : "";
}

std::string SubnetMap::link_at(fabric::End end) const {
  const fabric::SubnetPort& port = subnet[end];
  if (!port.linked()) return "no link";
  return fmt::format("{} {}{}", to_string(port.mode.lanes), to_string(port.mode.speed),
                     port.active() ? "" : ", not active");
}

std::string SubnetMap::serial_at(fabric::End end) const {
  std::string serials;
  for (const fabric::End side : {end, subnet[end].peer.value_or(end)}) {
    const auto found = serials_.find(id_of(subnet, side));
    if (found != serials_.end() && found->second != serials)
      serials += (serials.empty() ? "" : " / ") + found->second;
  }
  return serials;
}

unsigned SubnetMap::hosts_on(fabric::NodeIndex node) const {
  return static_cast<unsigned>(std::ranges::count_if(subnet[node].ports, [&](const fabric::SubnetPort& port) {
    return port.peer && subnet[port.peer->node].is_host();
  }));
}

}  // namespace rdmawatch
