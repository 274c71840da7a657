#pragma once

#include <string>

#include "rdmawatch/node/node_health.hpp"
#include "rdmawatch/outputs/daemon_metrics.hpp"

namespace rdmawatch {

struct MetricOptions {
  bool simulated = false;
  bool node_exporter = false;  // also its node_infiniband_* series
  std::optional<DaemonStatus> daemon{};
  Duration counter_interval{};
};

// The exposition of what `health` knows at `now`. Stale readings are left out.
std::string render_metrics(const NodeHealth& health, MonoTime now, const MetricOptions& options);

// docs/metrics.md
std::string render_metrics_reference();

}  // namespace rdmawatch
