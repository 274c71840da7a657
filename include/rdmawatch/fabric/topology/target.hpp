#pragma once

#include <optional>
#include <string>

#include "rdmawatch/fabric/topology/subnet.hpp"

namespace rdmawatch::fabric {

struct Target {
  NodeIndex node{};
  std::optional<PortNumber> port{};
  std::optional<Lid> lid{};  // if that is what named it
};

// A LID, GUID, GID or name, with "/PORT" after it if only one port is meant.
Result<Target> find_target(const Subnet& subnet, const std::string& text);

}  // namespace rdmawatch::fabric
