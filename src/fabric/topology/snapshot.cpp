#include "rdmawatch/fabric/topology/snapshot.hpp"

#include <algorithm>
#include <array>

namespace rdmawatch::fabric {

std::string_view to_string(ManagerState state) {
  constexpr auto names = std::to_array<std::string_view>({"not active", "discovering", "standby", "master"});
  return state <= ManagerState::Master ? names.at(static_cast<std::size_t>(state)) : "unknown";
}

const Manager* master_among(const std::vector<Manager>& managers) {
  if (std::ranges::count(managers, ManagerState::Master, &Manager::state) != 1) return nullptr;
  return &*std::ranges::find(managers, ManagerState::Master, &Manager::state);
}

bool SubnetSnapshot::has_master() const {
  return std::ranges::count(managers, ManagerState::Master, &Manager::state) > 0;
}

}  // namespace rdmawatch::fabric
