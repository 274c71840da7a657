#pragma once

#include <optional>
#include <vector>

#include "rdmawatch/health/accepted.hpp"
#include "rdmawatch/health/alert.hpp"
#include "rdmawatch/health/baseline.hpp"
#include "rdmawatch/health/probes.hpp"

namespace rdmawatch {

// What a monitor carries across a restart.
struct Memory {
  HostInfo host;
  Ledger ledger;
  AcceptedInventory accepted;
  std::vector<Alert> alerts;
  UsualRoundTrips round_trips;
};

// Whether `memory` came with another machine's disk image.
bool is_foreign(const Memory& memory, const HostInfo& host, const Listing& devices);

}  // namespace rdmawatch
