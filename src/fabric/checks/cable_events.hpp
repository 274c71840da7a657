#pragma once

#include "rdmawatch/fabric/topology/sweep_result.hpp"
#include "rdmawatch/model/event.hpp"

namespace rdmawatch::fabric {

// The timeline of cables and switches. A link that dropped and is back has an event only if its reason is
// known.
std::vector<Event> cable_events(const std::vector<CableChange>& changes, const std::vector<Drop>& drops,
                                WallTime now);
// Brings `booted` up to date.
std::vector<Event> restart_events(const Subnet& subnet, const PhyReadings& readings,
                                  std::map<Guid, MonoTime>& booted, Instant now);

}  // namespace rdmawatch::fabric
