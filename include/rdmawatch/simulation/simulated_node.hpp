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
  std::vector<PartitionKey> pkeys{{0xffff}};
  std::vector<PortAddress> addresses;
  NetdevSettings flow_control;  // of each of its netdevs

  std::string cable_of;    // the port whose cable it uses, and whose state it therefore repeats
  bool cabled = true;      // its link trains after a boot
  bool wire_only = false;  // what it carries is TCP, or the RDMA of its virtual functions
  BitRate load;

  // The statistics of the port's only netdev, or of a bond's first member.
  SimulatedCounters& wire() { return ethtool.begin()->second; }
  // Traffic in each direction, in 4 KiB packets, on the priority that has PFC if there is one.
  void carry(BitRate throughput);
  double packets_per_second() const;
  void set_state(LogicalState state, PhysicalState physical_state);
  void drop_link();
  void restore_link();
  void clear_counters();
  // As if nothing had ever been plugged in.
  void leave_unused();
};

struct SimulatedDevice {
  DeviceEntry entry;
  DeviceInfo info;  // without ports
  std::vector<SimulatedPort> ports;
  SimulatedCounters counters;  // the driver's, for the device as a whole
  PcieLinks pcie;
  std::vector<PcieHop> pcie_above;
  std::vector<GpuPath> gpus;
  SimulatedCounters aer;
  Temperatures temperatures;
  Modules modules;
  ResourceCounts resources;
  HealthReporters reporters;
  PortUses uses;
  bool present = true;
  PerSource<bool> failing;

  // The first that is no representor.
  SimulatedPort& port();
  // What a driver does when it is loaded, or has reset the card.
  void register_anew();
};

struct SimulatedNode {
  MonoTime began;  // the scenario
  HostInfo host;
  MachineFacts facts;
  std::vector<SimulatedDevice> devices;

  // `name` is a device's, with a port after a slash where it has several.
  SimulatedDevice& device(std::string_view name);
  SimulatedPort& port(std::string_view name);
};

SimulatedDevice simulated_infiniband_adapter(unsigned index);
SimulatedDevice simulated_roce_adapter(unsigned index);
// Its RDMA device is there because the driver makes one. It only carries TCP.
SimulatedDevice simulated_management_adapter(unsigned index);
SimulatedDevice simulated_efa_adapter(unsigned index);

}  // namespace rdmawatch
