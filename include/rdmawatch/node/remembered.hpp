#pragma once

#include <optional>
#include <vector>

#include "rdmawatch/health/alert.hpp"
#include "rdmawatch/node/accepted.hpp"
#include "rdmawatch/node/baseline.hpp"
#include "rdmawatch/node/probes.hpp"

namespace rdmawatch {

// What a daemon carries across a restart.
struct RememberedState {
  HostInfo host;
  CounterTotals totals;
  AcceptedInventory accepted;
  std::vector<Alert> alerts;
  UsualRoundTrips round_trips;
  Waivers waivers{};
};

// Whether `memory` came with another machine's disk image.
bool is_foreign(const RememberedState& remembered, const HostInfo& host, const Listing& devices);

}  // namespace rdmawatch
