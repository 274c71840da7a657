#pragma once

#include <memory>

#include "rdmawatch/fabric/topology/port_counters.hpp"
#include "rdmawatch/fabric/topology/snapshot.hpp"

namespace rdmawatch::fabric {

struct Traffic {
  std::uint64_t asked = 0;
  std::uint64_t settled = 0;  // of those asked
  std::uint64_t sent = 0;     // retries included
  std::uint64_t timeouts = 0;
};

// What one round on the fabric brought.
struct SweepResult {
  std::optional<Error> failure;
  std::shared_ptr<const SubnetSnapshot> snapshot;  // the one that `counters` go with
  std::optional<std::vector<PortCounters>> counters;
  std::optional<Duration> discovery_took;
  Duration sweep_took{};
  Traffic traffic;
  MonoTime next_due;
};

}  // namespace rdmawatch::fabric
