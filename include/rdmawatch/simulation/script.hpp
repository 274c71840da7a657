#pragma once

#include "rdmawatch/simulation/scenario.hpp"

// Words for writing scenarios. On the plain machine they act on one InfiniBand port and one RoCE port, so
// that a test can leave the others unread.
namespace rdmawatch::script {

using Change = std::function<void(SimulatedNode&)>;

inline constexpr const char* infiniband = "mlx5_0";
inline constexpr const char* roce = "mlx5_4";

// The counter of that name wherever the port has it; a new name goes with the driver's.
SimulatedCounter& counter(SimulatedPort& port, const std::string& name);

Change grows(const std::string& device, const std::string& name, double per_second);
Change grows_per_packet(const std::string& device, const std::string& name, double share);
Change jumps(const std::string& device, const std::string& name, double by);
// `way` is "rx" or "tx".
Change paused(const std::string& way, double share);
Change marked(double share);
Change carries(const std::string& device, double gigabits);
Change drops(const std::string& device);
Change returns(const std::string& device);
Change all(std::vector<Change> changes);

// Makes the RoCE port a bond of eth4 and eth8.
void bond(SimulatedNode& node);
// Leaves only these two ports, which makes a long past quick to play.
void two_ports(SimulatedNode& node);
// The machine has just booted at this point of the scenario.
Change boots(Duration after);

std::vector<Scenario> fault_scenarios();
std::vector<Scenario> benign_scenarios();
std::vector<Scenario> machine_scenarios();

}  // namespace rdmawatch::script
