#pragma once

#include <map>
#include <string>
#include <vector>

#include "rdmawatch/model/reading.hpp"

namespace rdmawatch {

// A counter under its driver's name. It sticks or wraps as the catalog says the real one does.
struct SimulatedCounter {
  double value = 0;
  double per_second = 0;
};
using SimulatedCounters = std::map<std::string, SimulatedCounter>;

struct SimulatedPort {
  PortInfo info;
  PortStatus status;
  SimulatedCounters pma;
  SimulatedCounters driver;
  std::map<std::string, SimulatedCounters> ethtool;  // by netdev

  std::vector<GidEntry> gids;
  NetdevSettings flow_control;  // of each of its netdevs

  // The statistics of the port's only netdev, or of a bond's first member.
  SimulatedCounters& wire() { return ethtool.begin()->second; }
  // RDMA traffic in each direction, in 4 KiB packets, on priority 3 where there are priorities.
  void carry(BitRate throughput);
  double packets_per_second() const;
  void set_state(LogicalState state, PhysicalState physical_state);
  void drop_link();
  void restore_link();
  void clear_counters();
};

struct SimulatedDevice {
  DeviceEntry entry;
  DeviceInfo info;  // without ports
  SimulatedPort port;
  PcieLinks pcie;
  SimulatedCounters aer;
  Temperatures temperatures;
  Modules modules;
  ResourceCounts resources;
  bool present = true;
  PerSource<bool> failing;
};

struct SimulatedNode {
  MonoTime began;  // the scenario
  HostInfo host;
  std::vector<SimulatedDevice> devices;

  SimulatedDevice& device(std::string_view name);
  SimulatedPort& port(std::string_view device_name) { return device(device_name).port; }
};

SimulatedDevice simulated_infiniband_adapter(unsigned index);
SimulatedDevice simulated_roce_adapter(unsigned index);

}  // namespace rdmawatch
