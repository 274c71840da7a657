#pragma once

#include "rdmawatch/fabric/mad/client.hpp"
#include "rdmawatch/fabric/topology/names.hpp"
#include "rdmawatch/fabric/topology/subnet.hpp"

namespace rdmawatch::fabric {

// Walks the subnet by directed routes, so it needs no subnet manager. Fails only if this port itself does.
Result<Subnet> discover(MadClient& client, const NameMap& names);

// These add to what discovery found. A node that does not answer is left without.
void read_forwarding_tables(MadClient& client, Subnet& subnet, std::optional<NodeIndex> only = {});
void read_partitions(MadClient& client, Subnet& subnet);
void read_firmware(MadClient& client, Subnet& subnet);
// The GUIDs that each host's port has beside its own, if it said.
std::map<End, std::vector<Guid>> read_alias_guids(MadClient& client, const Subnet& subnet);

}  // namespace rdmawatch::fabric
