#pragma once

#include "rdmawatch/fabric/topology/subnet.hpp"

namespace rdmawatch::fabric {

enum class Hop { Arrives, GoesOn, Lost, Unknown };
// What becomes of a packet for `destination` that leaves by `egress`.
Hop judge_hop(const Subnet& subnet, End egress, End destination);

// LIDs whose packets stop, or go round, at one switch.
struct RoutingFault {
  NodeIndex at{};
  std::vector<std::pair<Lid, End>> destinations;
  std::vector<End> loop;  // the egress ports, for the first destination; empty for a hole
};

// Each buffer waits for the next, and the last for the first.
struct CreditLoop {
  std::vector<End> egress_ports;
  std::vector<std::pair<Lid, Lid>> flows;  // a source and destination that cause each wait
};

struct Routing {
  std::vector<RoutingFault> faults;
  std::optional<CreditLoop> credit_loop;
};

// Follows the forwarding tables from every switch with a host to each of `destinations`.
Routing follow_routes(const Subnet& subnet, const std::vector<End>& destinations);

}  // namespace rdmawatch::fabric
