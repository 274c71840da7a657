#pragma once

#include <optional>

#include "rdmawatch/base/time.hpp"
#include "rdmawatch/outputs/families.hpp"

namespace rdmawatch {

// What only a running daemon has, of either kind.
struct DaemonStatus {
  bool reload_succeeded = true;
  WallTime configured;
  std::uint64_t log_lines_dropped = 0;
  bool operator==(const DaemonStatus&) const = default;
};

// The version, and the status if there is a daemon.
void add_daemon_metrics(Families& families, const std::optional<DaemonStatus>& status);

}  // namespace rdmawatch
