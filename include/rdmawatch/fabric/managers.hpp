#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "rdmawatch/fabric/pipeline.hpp"
#include "rdmawatch/fabric/subnet.hpp"

namespace rdmawatch::fabric {

enum class ManagerState : std::uint8_t { NotActive, Discovering, Standby, Master };
std::string_view to_string(ManagerState state);

struct Manager {
  Lid lid{};
  Guid guid{};
  unsigned priority = 0;
  ManagerState state{};
  std::uint32_t activity = 0;
  End at{};
};

// The LID of the master, as this port was told it.
Result<Lid> find_manager(Pipeline& pipeline);
// Those that answer, among the ports that say they run one.
std::vector<Manager> read_managers(Pipeline& pipeline, const Subnet& subnet);
// If there is exactly one.
const Manager* master_among(const std::vector<Manager>& managers);

}  // namespace rdmawatch::fabric
