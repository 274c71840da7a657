#pragma once

#include "rdmawatch/node/sources/hardware.hpp"
#include "rdmawatch/simulation/simulated_node.hpp"

namespace rdmawatch {

// What the real reader of `source` would find on such a device.
Payload read_simulated(const SimulatedDevice& device, Source source, const ReadRequest& request);

}  // namespace rdmawatch
