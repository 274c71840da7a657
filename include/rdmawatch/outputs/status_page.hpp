#pragma once

#include <string>
#include <vector>

#include "rdmawatch/health/monitor.hpp"

namespace rdmawatch {

// One HTML page without scripts or outside assets. `timeline` is oldest first.
std::string render_status_page(const Monitor& monitor, const std::vector<Event>& timeline, Instant now,
                               bool simulated);

}  // namespace rdmawatch
