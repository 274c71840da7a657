#pragma once

#include "rdmawatch/fabric/names.hpp"
#include "rdmawatch/fabric/pipeline.hpp"
#include "rdmawatch/fabric/subnet.hpp"

namespace rdmawatch::fabric {

// Walks the subnet by directed routes, so it needs no subnet manager. Fails only if this port itself does.
Result<Subnet> discover(Pipeline& pipeline, const NameMap& names);

// These add to what discovery found. A node that does not answer is left without.
void read_forwarding_tables(Pipeline& pipeline, Subnet& subnet, std::optional<NodeIndex> only = {});
void read_partitions(Pipeline& pipeline, Subnet& subnet);
void read_firmware(Pipeline& pipeline, Subnet& subnet);
// The GUIDs that each host's port has beside its own, if it said.
std::map<End, std::vector<Guid>> read_alias_guids(Pipeline& pipeline, const Subnet& subnet);

}  // namespace rdmawatch::fabric
