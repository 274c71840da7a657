#pragma once

#include <string>
#include <vector>

#include "rdmawatch/node/node_health.hpp"

namespace rdmawatch {

// One HTML page without scripts or outside assets. `timeline` is oldest first.
std::string render_status_page(const NodeHealth& health, const std::vector<Event>& timeline, Instant now,
                               bool simulated);

}  // namespace rdmawatch
