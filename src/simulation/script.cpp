#include "rdmawatch/simulation/script.hpp"

#include <algorithm>

namespace rdmawatch::script {

SimulatedCounter& counter(SimulatedPort& port, const std::string& name) {
  if (port.pma.contains(name)) return port.pma[name];
  return !port.ethtool.empty() && port.wire().contains(name) ? port.wire()[name] : port.driver[name];
}

Change grows(const std::string& device, const std::string& name, double per_second) {
  return [=](SimulatedNode& node) { counter(node.port(device), name).per_second = per_second; };
}

Change grows_per_packet(const std::string& device, const std::string& name, double share) {
  return [=](SimulatedNode& node) {
    counter(node.port(device), name).per_second = share * node.port(device).packets_per_second();
  };
}

Change jumps(const std::string& device, const std::string& name, double by) {
  return [=](SimulatedNode& node) { counter(node.port(device), name).value += by; };
}

Change paused(const std::string& way, double share) {
  return all({grows(roce, way + "_prio3_pause", share * 30'000),
              grows(roce, way + "_prio3_pause_duration", share * 1e6)});
}

Change marked(double share) {
  return all({grows_per_packet(roce, "np_ecn_marked_roce_packets", share),
              grows_per_packet(roce, "np_cnp_sent", share / 8),
              grows_per_packet(roce, "rp_cnp_handled", share / 8)});
}

Change carries(const std::string& device, double gigabits) {
  return [=](SimulatedNode& node) { node.port(device).carry(BitRate::gigabits(gigabits)); };
}

Change drops(const std::string& device) {
  return [=](SimulatedNode& node) { node.port(device).drop_link(); };
}

Change returns(const std::string& device) {
  return [=](SimulatedNode& node) { node.port(device).restore_link(); };
}

Change all(std::vector<Change> changes) {
  return [changes = std::move(changes)](SimulatedNode& node) {
    for (const Change& change : changes) change(node);
  };
}

void bond(SimulatedNode& node) {
  SimulatedDevice& device = node.device(roce);
  device.pcie.current = device.pcie.card = device.pcie.slot = PcieLink{32, 16};
  SimulatedPort& port = device.port();
  port.info.netdev = "bond0";
  port.info.members = {"eth4", "eth8"};
  port.status.members = {{"eth4", true}, {"eth8", true}};
  port.status.netdev_speed = BitRate::gigabits(200);
  port.ethtool["eth8"] = port.ethtool["eth4"];
  port.carry(BitRate::gigabits(100));
}

void two_ports(SimulatedNode& node) {
  for (SimulatedDevice& device : node.devices)
    device.present = device.entry.name == infiniband || device.entry.name == roce;
}

Change boots(Duration after) {
  return [after](SimulatedNode& node) {
    node.host.booted = node.began + after;
    node.host.boot_id += "+";
    for (SimulatedDevice& device : node.devices) device.register_anew();
  };
}

}  // namespace rdmawatch::script

namespace rdmawatch {

std::span<const Scenario> all_scenarios() {
  static const std::vector<Scenario> scenarios = [] {
    std::vector<Scenario> all = script::fault_scenarios();
    std::ranges::move(script::benign_scenarios(), std::back_inserter(all));
    std::ranges::move(script::machine_scenarios(), std::back_inserter(all));
    return all;
  }();
  return scenarios;
}

const Scenario* find_scenario(std::string_view name) {
  const auto scenarios = all_scenarios();
  const auto found = std::ranges::find(scenarios, name, &Scenario::name);
  return found == scenarios.end() ? nullptr : &*found;
}

}  // namespace rdmawatch
