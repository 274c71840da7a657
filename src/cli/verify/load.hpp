#pragma once

#include <atomic>

#include "../report.hpp"
#include "rdmawatch/probe/address.hpp"

namespace rdmawatch::cli {

// Sends to the peer for that long, or until `stop`: at full rate for the first minute if a bandwidth test
// listens there, and otherwise round trips to its daemon. `end` is the daemon's report on the port, which the
// traffic must leave by. The answer has `kind`, `bits_per_second`, `sent`, `lost` and `failure`.
Result<Json> load_link(const Json& end, const probe::IpAddress& peer, Duration duration,
                       const std::atomic<bool>& stop);

}  // namespace rdmawatch::cli
