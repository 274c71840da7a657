#pragma once

#include <optional>
#include <vector>

#include "rdmawatch/node/port_view.hpp"

namespace rdmawatch {

// The share of time for which one priority of one netdev was paused.
struct PauseLoad {
  std::string netdev;
  std::string priority;  // empty for link-level pause
  std::optional<double> received;
  std::optional<double> sent;
};

// What a port is doing, for the live views. What cannot be measured is absent.
struct PortLoad {
  std::optional<BitRate> received;
  std::optional<BitRate> sent;
  std::optional<double> errors_per_second;  // of all error counters together
  std::optional<double> marked_share;
  std::vector<PauseLoad> pauses;
};

PortLoad load_of(const PortView& view, Duration window);

}  // namespace rdmawatch
