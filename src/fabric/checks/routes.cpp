// Holes and loops in the forwarding tables.
#include <algorithm>

#include "findings.hpp"

namespace rdmawatch::fabric {
namespace {

std::string describe_cycle(const Subnet& subnet, const std::vector<End>& egress_ports) {
  std::string text;
  for (const End end : egress_ports) text += subnet.name_of(end) + " -> ";
  return text + subnet.name_of(egress_ports.front());
}

// Switch-IB and later. Their other routes are in tables that NVIDIA does not document.
bool may_route_adaptively(const SubnetNode& node) {
  return node.is_switch() && node.vendor == nvidia_vendor && node.model >= 0xcb20;
}

}  // namespace

void check_routing(FindingCollector& found) {
  const Subnet& subnet = found.subnet;
  const SubnetSnapshot& snapshot = found.context.snapshot;
  for (const RoutingFault& fault : snapshot.routing.faults) {
    std::vector<std::string> names;
    names.reserve(fault.destinations.size());
    for (const auto& [lid, end] : fault.destinations)
      names.push_back(fmt::format("{} (LID {})", subnet.name_of(end), to_string(lid)));
    if (fault.loop.empty()) {
      found.on_port("forwarding_hole", {fault.at},
                    fmt::format("{} has no working route to {}.", subnet[fault.at].name, join_some(names)));
    } else {
      found.on_port(
          "forwarding_loop", {fault.at},
          fmt::format("Packets for {} go round: {}.", join_some(names), describe_cycle(subnet, fault.loop)));
    }
  }

  if (const auto& loop = snapshot.routing.credit_loop) {
    const std::string cycle =
        "these ports each wait for the next: " + describe_cycle(subnet, loop->egress_ports);
    if (snapshot.loop_on_one_level == true)
      return found.on_subnet("credit_loop", "The routes can deadlock, since " + cycle + ".");
    found.on_subnet(
        "credit_loop",
        fmt::format(
            "Credit loop unverified: {}; but {}.", cycle,
            snapshot.loop_on_one_level
                ? "their flows use several service levels, so separate virtual lanes may break the cycle"
                : "the subnet administrator did not say which service levels their flows use"),
        Severity::Info);
  } else if (std::ranges::count_if(subnet.nodes, may_route_adaptively) > 2) {
    found.on_subnet(
        "credit_loop",
        "Credit loops unverified: the static routes have none, but these switches can route adaptively.",
        Severity::Info);
  }
}

}  // namespace rdmawatch::fabric
