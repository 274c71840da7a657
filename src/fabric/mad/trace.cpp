#include "rdmawatch/fabric/mad/trace.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "attributes.hpp"

namespace rdmawatch::fabric {

Trace trace(MadClient& client, const Subnet& subnet, End source, End destination, Lid lid) {
  Trace found;
  const auto stop = [&](std::string problem) {
    found.problem = std::move(problem);
    return found;
  };
  for (End egress = source; source != destination; egress = {subnet[egress].peer->node}) {
    const SubnetNode& node = subnet[egress.node];
    if (node.is_switch()) {
      if (std::ranges::count(found.egress_ports, egress.node, &End::node) > 0)
        return stop(
            fmt::format("packets for LID {} come back to {}: a forwarding loop", to_string(lid), node.name));
      std::optional<PortNumber> port;
      if (node.top_lid && lid > *node.top_lid) port = no_route;
      const auto entry = static_cast<std::uint32_t>(lid);
      if (!port) {
        client.ask(client.new_addressee(),
                   smp(subnet.address_of(egress).route, Attribute::ForwardingTable, entry / lids_per_block),
                   [&](const Reply& reply) {
                     if (reply) port = PortNumber{reply.data.byte(entry % lids_per_block)};
                   });
        client.run("Following the route");
      }
      if (!port) return stop(node.name + " does not give its forwarding table");
      egress.port = *port;
    }
    const Hop hop = judge_hop(subnet, egress, destination);
    if (subnet.place_of(egress) && subnet[egress].peer) found.egress_ports.push_back(egress);
    if (hop == Hop::Arrives) break;
    if (hop == Hop::Unknown) return stop("nothing answers behind " + subnet.name_of(egress));
    if (hop == Hop::Lost && !node.is_switch())
      return stop(subnet.name_of(egress) + " has no ACTIVE link that leads there");
    if (hop == Hop::Lost)
      return stop(
          fmt::format("{} has no working route for LID {}: a forwarding hole", node.name, to_string(lid)));
  }
  return found;
}

}  // namespace rdmawatch::fabric
