#pragma once

#include "command.hpp"
#include "rdmawatch/service/serve.hpp"

namespace rdmawatch::cli {

// The options and the start of either daemon.
class ServeFlags {
 public:
  void declare(Options& declared, ConfigFlags& flags, std::string_view folder_name, std::string_view listen);
  Exit run(Status (*serve)(const ServeOptions&, const Config&)) const;

  ServeOptions options;

 private:
  std::optional<std::string> log_format_;
};

}  // namespace rdmawatch::cli
