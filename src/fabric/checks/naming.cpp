// Which nodes and cables an operator means, and what is known of the cable of an alert.
#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/fabric/checks/fabric_health.hpp"
#include "rdmawatch/fabric/topology/names.hpp"
#include "rdmawatch/fabric/topology/target.hpp"

namespace rdmawatch::fabric {

CableFacts facts_of(const Cable& cable) {
  const PortId end = cable.b.on_switch ? cable.key().first : cable.b.id;
  return {cable_id(end.guid, end.port), unit_name(cable.a.name, cable.a.id.port),
          cable.b.serial.empty() ? cable.a.serial : cable.b.serial};
}

std::vector<Alert> FabricHealth::alerts() const {
  std::vector<Alert> firing = tracker_.firing();
  std::multimap<PortId, Alert*> at_ports;
  for (Alert& alert : firing) {
    if (is_about_cable(alert)) at_ports.emplace(port_of(alert.key.unit), &alert);
  }
  if (at_ports.empty()) return firing;
  for (const auto& [key, cable] : accepted_) {
    for (const auto& [near, far] : {std::pair(&cable.a, &cable.b), std::pair(&cable.b, &cable.a)}) {
      for (auto [entry, end] = at_ports.equal_range(near->id); entry != end; ++entry) {
        entry->second->cable = facts_of(cable);
        entry->second->cable.far_end = unit_name(far->name, far->id.port);
      }
    }
  }
  return firing;
}

Result<std::vector<NamedUnit>> FabricHealth::units_named(const std::string& which) const {
  if (which == "*") return std::vector<NamedUnit>{{}};
  std::set<NamedUnit> units;
  std::set<Guid> present;
  const auto targets = snapshot_ ? find_targets(snapshot_->subnet, which) : Error{"", ENOENT};
  if (!targets && targets.error().code == EINVAL) return targets.error();
  for (const Target& target : targets.value_or({})) {
    const SubnetNode& node = snapshot_->subnet[target.node];
    present.insert(node.guid);
    units.insert({unit_of({node.guid, target.port.value_or(PortNumber{})}), node.name});
  }
  // What is gone is known only by what was accepted of it.
  const auto guid = parse_written_guid(which);
  for (const auto& [key, cable] : accepted_) {
    for (const CableEnd* end : {&cable.a, &cable.b}) {
      if (present.contains(end->id.guid)) continue;
      if (which == end->name || guid == end->id.guid || (!end->on_switch && is_of_host(end->name, which))) {
        units.insert({unit_of({end->id.guid}), end->name});
      } else if (which == unit_name(end->name, end->id.port) ||
                 which == unit_name(host_of(*end), end->id.port) ||
                 which == cable_id(end->id.guid, end->id.port)) {
        units.insert({unit_of(end->id), end->name});
      }
    }
  }
  if (units.empty()) return Error{fmt::format("no known cable ends at '{}'", which), ENOENT};
  return std::vector(units.begin(), units.end());
}

std::vector<Cable> FabricHealth::cables_at(const std::vector<NamedUnit>& units) const {
  std::set<PortId> named;
  for (const NamedUnit& one : units) named.insert(port_of(one.unit));
  const auto is_meant = [&](PortId end) {
    return named.contains(end) || named.contains({end.guid}) || named.contains({});
  };
  std::vector<Cable> cables;
  for (const auto& [key, cable] : accepted_) {
    if (is_meant(key.first) || is_meant(key.second)) cables.push_back(cable);
  }
  // One that is new in maintenance, or has never been active.
  for (const Cable& cable :
       snapshot_ && !units.empty() ? cables_of(snapshot_->subnet) : std::vector<Cable>()) {
    if (!accepted_.contains(cable.key()) && (is_meant(cable.a.id) || is_meant(cable.b.id)))
      cables.push_back(cable);
  }
  return cables;
}

std::set<UnitId> FabricHealth::units_related_to(const std::vector<NamedUnit>& units) const {
  std::set<UnitId> related;
  for (const Cable& cable : cables_at(units)) {
    related.insert({unit_of(cable.a.id), unit_of(cable.b.id)});
    if (!cable.b.on_switch) related.insert({unit_of({cable.a.id.guid}), unit_of({cable.b.id.guid})});
  }
  for (const auto& [guid, trouble] : switches_.troubles()) {
    const auto is_related = [&](const Cable& cable) { return related.contains(unit_of(cable.a.id)); };
    if (std::ranges::any_of(trouble.outage.host_cables, is_related) ||
        std::ranges::any_of(trouble.outage.uplinks, is_related))
      related.insert(unit_of({guid}));
  }
  return related;
}

}  // namespace rdmawatch::fabric
