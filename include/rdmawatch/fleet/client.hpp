#pragma once

#include <memory>

#include "rdmawatch/fleet/prometheus.hpp"
#include "rdmawatch/fleet/settings.hpp"

namespace rdmawatch::fleet {

// Reads the files that the settings name. Nothing is sent yet.
Result<std::unique_ptr<Prometheus>> open_prometheus(const Settings& settings);

}  // namespace rdmawatch::fleet
