#pragma once

#include <optional>
#include <string>

#include "rdmawatch/config/config.hpp"

namespace rdmawatch {

struct ServeOptions {
  ConfigFlags flags;  // kept for reloads
  std::optional<std::string> demo;
  std::optional<std::string> replay;
  std::optional<std::string> web_config_file;
};

// Runs the daemon until SIGTERM or SIGINT. The error's code is EINVAL if the web config is at fault.
Status serve(const ServeOptions& options, const Config& config);
Status serve_fabric(const ServeOptions& options, const Config& config);

}  // namespace rdmawatch
