#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "rdmawatch/fabric/mad/client.hpp"
#include "rdmawatch/fabric/topology/snapshot.hpp"
#include "rdmawatch/fabric/topology/subnet.hpp"

namespace rdmawatch::fabric {

// The LID of the master, as this port was told it.
Result<Lid> find_manager(MadClient& client);
// Those that answer, among the ports that say they run one.
std::vector<Manager> read_managers(MadClient& client, const Subnet& subnet);
}  // namespace rdmawatch::fabric
