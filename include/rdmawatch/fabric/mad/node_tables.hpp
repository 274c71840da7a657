#pragma once

#include "rdmawatch/fabric/mad/client.hpp"
#include "rdmawatch/fabric/topology/subnet.hpp"

namespace rdmawatch::fabric {

// These add to what discovery found. A node that does not answer is left without.
void read_forwarding_tables(MadClient& client, Subnet& subnet, std::optional<NodeIndex> only = {});
// Of the hosts among the fresh ports, and of the switch ports that filter for them.
void read_partitions(MadClient& client, Subnet& subnet);
// Of those `ends` that have none yet. A switch's port 0 has the table of its own agents.
void read_partitions(MadClient& client, Subnet& subnet, std::span<const End> ends);
// Tells the client which P_Keys this port has, and where. Returns whether that has changed, or could not be
// read.
bool read_own_partitions(MadClient& client, unsigned capacity);
// Of those nodes of `ends` that have a fresh address.
void read_firmware(MadClient& client, Subnet& subnet, std::span<const End> ends);
// The GUIDs that each host's fresh port has beside its own, if it said.
std::map<End, std::vector<Guid>> read_alias_guids(MadClient& client, const Subnet& subnet);

}  // namespace rdmawatch::fabric
