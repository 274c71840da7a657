#pragma once

#include "rdmawatch/fabric/mad/client.hpp"

namespace rdmawatch::fabric {

// How datagrams that are routed by LID reach the agents of a port, and whether they may be sent at all.

// The addressed ends that answer for `ends`, if they are in service.
std::vector<End> agents_of(const Subnet& subnet, std::span<const End> ends);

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

}  // namespace rdmawatch::fabric
