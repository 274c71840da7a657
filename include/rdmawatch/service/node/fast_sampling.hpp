#pragma once

#include "rdmawatch/node/bursts.hpp"
#include "rdmawatch/service/node/runtime.hpp"

namespace rdmawatch {

// Reads only the counters that a burst shows in, every `interval` or as fast as they come. `runtime` must
// have been read once.
Result<Sampling> sample_fast(const NodeRuntime& runtime, const Device& device, const Port& port,
                             Duration interval, Duration duration);

}  // namespace rdmawatch
