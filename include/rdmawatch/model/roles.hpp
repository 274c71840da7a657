#pragma once

#include "rdmawatch/model/device.hpp"

namespace rdmawatch {

inline constexpr std::string_view nvswitch_bridge_board = "NVD0000000079";
// More InfiniBand functions than this in one PCI slot are an HGX board's bridges, whatever that is called.
inline constexpr std::size_t most_cables_of_a_card = 2;

// Gives each port the role that its own device shows. `Node` adds what takes several devices to see.
void assign_roles(const DeviceEntry& entry, DeviceInfo& info);

bool is_switchdev(const DeviceInfo& info);
// In switchdev mode every port repeats the standard counters of the PCI function, so only one is asked.
bool speaks_for_function(const DeviceInfo& info, const PortInfo& port);

}  // namespace rdmawatch
