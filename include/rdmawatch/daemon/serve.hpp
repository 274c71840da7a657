#pragma once

#include <optional>
#include <string>

#include "rdmawatch/daemon/config.hpp"

namespace rdmawatch {

struct ServeOptions {
  ConfigFlags flags;  // kept for reloads
  std::optional<std::string> demo;
  std::optional<std::string> replay;
};

// Runs the daemon until SIGTERM or SIGINT.
Status serve(const ServeOptions& options, const Config& config);

}  // namespace rdmawatch
