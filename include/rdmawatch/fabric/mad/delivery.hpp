#pragma once

#include "rdmawatch/fabric/mad/client.hpp"

namespace rdmawatch::fabric {

// How datagrams that are routed by LID reach the agents of a port, and whether they may be sent at all.

// Reads the P_Key tables that decide which key reaches the nodes of `ends`.
void learn_partitions(MadClient& client, Subnet& subnet, std::span<const End> ends);
// Asks the SA for the service levels of the paths to them. Without its answer they are 0.
void learn_service_levels(MadClient& client, Subnet& subnet, std::span<const End> ends);
inline void learn_deliveries(MadClient& client, Subnet& subnet, std::span<const End> ends) {
  learn_partitions(client, subnet, ends);
  learn_service_levels(client, subnet, ends);
}

// Nothing if either port is out of service, or they share no partition.
std::optional<Delivery> delivery_to(const Subnet& subnet, End end);
// To the SA of the master that has `lid`.
Delivery delivery_to_administrator(const Address& own, Lid lid);

// Vendor classes mean other things to other vendors. And what an adapter does not answer itself goes up to
// the host's programs, where a subnet manager is not worth that risk.
bool takes_vendor_requests(const Subnet& subnet, End end);

}  // namespace rdmawatch::fabric
