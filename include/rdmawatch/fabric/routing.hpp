#pragma once

#include "rdmawatch/fabric/pipeline.hpp"
#include "rdmawatch/fabric/subnet.hpp"

namespace rdmawatch::fabric {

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

struct Trace {
  std::vector<End> egress_ports;
  std::string problem;  // empty if the destination was reached
};

// Asks each switch on the way where it sends packets for `lid`.
Trace trace(Pipeline& pipeline, const Subnet& subnet, End source, End destination, Lid lid);

}  // namespace rdmawatch::fabric
