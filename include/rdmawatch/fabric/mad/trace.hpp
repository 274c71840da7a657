#pragma once

#include "rdmawatch/fabric/mad/client.hpp"
#include "rdmawatch/fabric/topology/routing.hpp"

namespace rdmawatch::fabric {

struct Trace {
  std::vector<End> egress_ports;
  std::string problem;  // empty if the destination was reached
};

// Asks each switch on the way where it sends packets for `lid`.
Trace trace(MadClient& client, const Subnet& subnet, End source, End destination, Lid lid);

}  // namespace rdmawatch::fabric
