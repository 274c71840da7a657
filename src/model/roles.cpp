#include "rdmawatch/model/roles.hpp"

#include <algorithm>

namespace rdmawatch {
namespace {

// The PCI device numbers of NVIDIA's virtual functions, from ConnectX-3 on. A guest has no other sign of
// them.
constexpr auto virtual_hca_types = std::to_array<std::string_view>(
    {"MT4100", "MT4114", "MT4116", "MT4118", "MT4120", "MT4122", "MT4124", "MT4126"});

Role role_within_device(const DeviceEntry& entry, const DeviceInfo& info, const PortInfo& port) {
  if (entry.function == FunctionKind::Management || info.sub_device) return Role::Plane;
  if (port.representor) return Role::Representor;
  if (info.board_id == nvswitch_bridge_board) return Role::NvswitchBridge;
  if (entry.function != FunctionKind::Physical || std::ranges::count(virtual_hca_types, info.hca_type) > 0)
    return Role::VirtualFunction;
  return Role::Rail;
}

}  // namespace

void assign_roles(const DeviceEntry& entry, DeviceInfo& info) {
  for (auto* ports : {&info.ports, &info.excluded_ports}) {
    for (PortInfo& port : *ports) {
      port.role = role_within_device(entry, info, port);
      port.board_id = info.board_id;
      port.hca_type = info.hca_type;
    }
  }
}

bool is_switchdev(const DeviceInfo& info) {
  return std::ranges::any_of(info.ports, &PortInfo::representor) ||
         std::ranges::any_of(info.excluded_ports, &PortInfo::representor);
}

bool speaks_for_function(const DeviceInfo& info, const PortInfo& port) {
  if (port.is_stand_in()) return false;
  return !is_switchdev(info) ||
         std::ranges::find_if_not(info.ports, &PortInfo::is_stand_in)->number == port.number;
}

}  // namespace rdmawatch
