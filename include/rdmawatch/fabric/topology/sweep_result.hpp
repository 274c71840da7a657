#pragma once

#include <memory>

#include "rdmawatch/fabric/topology/phy.hpp"
#include "rdmawatch/fabric/topology/port_counters.hpp"
#include "rdmawatch/fabric/topology/snapshot.hpp"

namespace rdmawatch::fabric {

struct Traffic {
  std::uint64_t asked = 0;
  std::uint64_t settled = 0;  // of those asked
  std::uint64_t sent = 0;     // retries included
  std::uint64_t timeouts = 0;
};

struct Drop {
  Cable cable;
  std::string reason;  // empty if neither end could tell
};

struct PhyNews {
  PhyReadings readings;
  std::vector<Drop> drops;
  std::vector<PortId> restarted;  // links that came up anew, whose earlier readings say nothing of them now
  bool pressing = false;          // it is about ports that have just had trouble
};

// What one round on the fabric brought.
struct SweepResult {
  std::optional<Error> failure;
  std::shared_ptr<const SubnetSnapshot> snapshot;  // the one that `counters` go with
  std::shared_ptr<const std::vector<PortCounters>> counters;
  std::optional<Duration> discovery_took;  // if all of the snapshot is new
  bool refreshed = false;                  // if a part of it is
  std::optional<Duration> sweep_took;      // if all of the counters are new
  PhyNews phy;
  Traffic traffic;
  MonoTime next_due;
};

}  // namespace rdmawatch::fabric
