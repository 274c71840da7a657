#pragma once

#include "rdmawatch/daemon/rig.hpp"
#include "rdmawatch/health/bursts.hpp"

namespace rdmawatch {

// Reads only the counters that a burst shows in, every `interval` or as fast as they come. `rig` must have
// been read once.
Result<Sampling> sample_fast(const Rig& rig, const Device& device, const Port& port, Duration interval,
                             Duration duration);

}  // namespace rdmawatch
