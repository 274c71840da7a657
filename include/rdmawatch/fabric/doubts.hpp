#pragma once

#include "rdmawatch/fabric/mad/discovery.hpp"
#include "rdmawatch/fabric/topology/port_counters.hpp"
#include "rdmawatch/fabric/topology/snapshot.hpp"

namespace rdmawatch::fabric {

// The signs that a part of a snapshot no longer holds.

// Ports whose link dropped, whose node restarted, or that stopped giving counters between two sweeps.
Doubts moved_between(const Subnet& subnet, const std::vector<PortCounters>& before,
                     const std::vector<PortCounters>& after);
// Ports where the SA's table of links differs from the snapshot.
Doubts differing_from_administrator(MadClient& client, const SubnetSnapshot& snapshot);
// What was silent, busy or on its way up, and so is asked again at each sweep. Nothing if all had settled; no
// ports if only the SA must be asked. `turn` varies the cable by which a silent switch is tried.
std::optional<Doubts> unsettled_in(MadClient& client, const SubnetSnapshot& snapshot, std::uint64_t turn);

}  // namespace rdmawatch::fabric
