// Nodes and links that are not there for traffic.
#include <set>

#include "findings.hpp"

namespace rdmawatch::fabric {
namespace {

void check_silence(FindingCollector& found, const std::set<Guid>& cut_off) {
  const SubnetSnapshot& snapshot = found.context.snapshot;
  std::map<Guid, std::vector<End>> named;
  for (const End end : found.subnet.unanswered) {
    if (const auto record = snapshot.silent_nodes.find(end); record != snapshot.silent_nodes.end()) {
      named[record->second.guid].push_back(end);
    } else {
      found.on_cable("silent_node", end, "the link is up, but the far end does not answer.");
    }
  }
  for (const auto& [guid, ends] : named) {
    const std::string& name = snapshot.silent_nodes.at(ends[0]).description;
    found.on_absent(
        "silent_node", {guid}, name,
        fmt::format("{} does not answer, although its link is up at {}.", name, found.names_of(ends)));
  }
  for (const NodeRecord& record : snapshot.unreached_nodes) {
    if (cut_off.contains(record.guid)) continue;
    found.on_absent(
        "isolated_node", {record.guid}, record.description,
        fmt::format(
            "The subnet administrator knows {} (LID {}), but no chain of answering nodes leads to it.",
            record.description, to_string(record.lid)));
  }
  for (std::uint32_t index = 0; const SubnetNode& node : found.subnet.nodes) {
    if (node.fell_silent)
      found.on_port("silent_node", {NodeIndex{index}}, node.name + " stopped answering during discovery.");
    ++index;
  }
}

void check_inactive_links(FindingCollector& found) {
  const Subnet& subnet = found.subnet;
  if (subnet.linked_ends.empty())
    found.on_port("isolated_node", subnet.local,
                  fmt::format("{}, where this runs, has no link.", subnet.name_of(subnet.local)),
                  Severity::Critical);
  if (!found.context.snapshot.has_master()) return;

  std::set<NodeIndex> isolated;
  for (const End end : subnet.addressed) {
    if (!subnet[end.node].is_switch() || subnet[end.node].fell_silent || subnet.linked_ends.empty() ||
        subnet[end.node].has_active_link())
      continue;
    isolated.insert(end.node);
    found.on_port("isolated_node", end,
                  fmt::format("The switch {} has no ACTIVE link.", subnet[end.node].name));
  }
  for (const End end : subnet.linked_ends) {
    const auto peer = subnet[end].peer;
    if (!(peer > end) || isolated.contains(end.node) || isolated.contains(peer->node)) continue;
    const LogicalState state = cable_at(subnet, end).state;
    if (state == LogicalState::Init || state == LogicalState::Armed)
      found.on_cable("link_init", end, fmt::format("the link is up, but stuck in {}.", to_string(state)));
  }
}

void check_lost_links(FindingCollector& found) {
  const Subnet& subnet = found.subnet;
  for (const auto& [key, cable] : found.context.accepted) {
    if (!cable.b.on_switch) continue;
    const bool both_there =
        subnet.by_guid.contains(cable.a.id.guid) && subnet.by_guid.contains(cable.b.id.guid);
    // A switch that goes later does not mend it.
    if (both_there
            ? is_surely_absent(cable, subnet)
            : found.context.alerts.severity_of(RuleId::FabricLinkLost, unit_of(cable.a.id)).has_value())
      found.on_absent("lost_link", cable.a.id, cable.a.name,
                      fmt::format("{}: the link ({}) is down.", to_string(cable), to_string(cable.mode)));
  }
}

}  // namespace

void check_reach(FindingCollector& found) {
  check_silence(found, check_lost_switches(found));
  check_inactive_links(found);
  check_lost_links(found);
}

}  // namespace rdmawatch::fabric
