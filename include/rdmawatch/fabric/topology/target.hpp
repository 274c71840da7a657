#pragma once

#include <optional>
#include <string>

#include "rdmawatch/fabric/topology/subnet.hpp"

namespace rdmawatch::fabric {

struct Target {
  NodeIndex node{};
  std::optional<PortNumber> port{};
  std::optional<Lid> lid{};  // if that is what named it

  bool contains(End end) const { return end.node == node && port.value_or(end.port) == end.port; }
};

// Adapters are described as "gpu17 mlx5_0".
bool is_of_host(const std::string& name, const std::string& host);

// A LID, GUID, GID or name, with "/PORT" after it if only one port is meant.
// A host's name stands for all its adapters.
Result<std::vector<Target>> find_targets(const Subnet& subnet, const std::string& text);
// The same where only one node will do.
Result<Target> find_target(const Subnet& subnet, const std::string& text);

}  // namespace rdmawatch::fabric
