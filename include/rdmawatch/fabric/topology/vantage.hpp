#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rdmawatch/model/device.hpp"

namespace rdmawatch::fabric {

// An InfiniBand port of this machine.
struct OwnPort {
  std::string name;  // "mlx5_0/1"
  Guid guid{};
  Lid manager{};
  bool is_nvswitch_bridge = false;
};

// Where a subnet was looked at from.
struct Vantage {
  OwnPort port;
  std::string manager_name{};  // of the port that has the manager's LID, if it was found
  // This machine's linked ports that were not met in the subnet. Unknown unless it was discovered.
  std::optional<std::vector<OwnPort>> elsewhere{};
};

// "Seen from mlx5_0/1, whose subnet manager is ufm1 mlx5_0/1 (LID 1)."
std::string describe(const Vantage& vantage);

}  // namespace rdmawatch::fabric
