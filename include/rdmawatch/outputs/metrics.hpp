#pragma once

#include <string>

#include "rdmawatch/health/monitor.hpp"

namespace rdmawatch {

struct MetricOptions {
  bool simulated = false;
  bool node_exporter = false;  // also its node_infiniband_* series
};

// The exposition of what `monitor` knows at `now`. Stale readings are left out.
std::string render_metrics(const Monitor& monitor, MonoTime now, const MetricOptions& options);

// docs/metrics.md
std::string render_metrics_reference();

}  // namespace rdmawatch
