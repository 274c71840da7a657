#include "rdmawatch/simulation/simulated_node.hpp"

#include <algorithm>
#include <cassert>

namespace rdmawatch {
namespace {

constexpr double packet_bytes = 4096;

void clear(SimulatedCounters& counters) {
  for (auto& [name, counter] : counters) counter.value = 0;
}

// Those of the names that this card has.
void set_rates(SimulatedCounters& counters, std::initializer_list<const char*> names, double per_second) {
  for (const char* name : names) {
    if (counters.contains(name)) counters[name].per_second = per_second;
  }
}

}  // namespace

void SimulatedPort::carry(BitRate throughput) {
  load = throughput;
  const double bytes = throughput.bytes_per_second();
  const double packets = packets_per_second();
  const auto members = static_cast<double>(ethtool.size());
  const std::string priority = flow_control.host.pfc == Priorities{} ? "_prio0" : "_prio3";
  for (auto& [netdev, counters] : ethtool) {
    for (const std::string way : {"rx", "tx"}) {
      const std::string queue = way + priority;
      counters[way + "_bytes_phy"].per_second = counters[queue + "_bytes"].per_second = bytes / members;
      counters[way + "_packets_phy"].per_second = counters[queue + "_packets"].per_second = packets / members;
    }
  }
  if (wire_only) return;
  set_rates(pma, {"port_rcv_data", "port_xmit_data"}, bytes / 4);
  set_rates(pma, {"port_rcv_packets", "port_xmit_packets", "unicast_rcv_packets", "unicast_xmit_packets"},
            packets);
  set_rates(driver, {"rx_bytes", "tx_bytes"}, bytes);
  set_rates(driver, {"rx_pkts", "tx_pkts"}, packets);
  set_rates(driver, {"rx_write_requests"}, packets / 16);
  if (info.link_layer == LinkLayer::InfiniBand) set_rates(pma, {"port_xmit_wait"}, packets / 20'000);
}

double SimulatedPort::packets_per_second() const {
  return load.bytes_per_second() / packet_bytes;
}

void SimulatedPort::set_state(LogicalState state, PhysicalState physical_state) {
  status.state = state;
  status.physical_state = physical_state;
}

void SimulatedPort::drop_link() {
  set_state(LogicalState::Down, PhysicalState::Polling);
  (ethtool.empty() ? pma["link_downed"] : wire()["link_down_events_phy"]).value += 1;
}

void SimulatedPort::restore_link() {
  set_state(LogicalState::Active, PhysicalState::LinkUp);
}

void SimulatedPort::clear_counters() {
  clear(pma);
  clear(driver);
  for (auto& [netdev, counters] : ethtool) clear(counters);
}

void SimulatedPort::leave_unused() {
  cabled = false;
  set_state(LogicalState::Down, PhysicalState::Disabled);
  if (status.lid) status.lid = Lid{0xffff};
  carry({});
  clear_counters();
}

SimulatedPort& SimulatedDevice::port() {
  return *std::ranges::find(ports, false, [](const SimulatedPort& port) { return port.info.representor; });
}

void SimulatedDevice::register_anew() {
  entry.registration = Registration{static_cast<std::uint64_t>(entry.registration) + 100};
  clear(counters);
  for (SimulatedPort& each : ports) each.clear_counters();
}

SimulatedDevice& SimulatedNode::device(std::string_view name) {
  const auto found =
      std::ranges::find(devices, name.substr(0, name.find('/')),
                        [](const SimulatedDevice& device) -> std::string_view { return device.entry.name; });
  assert(found != devices.end());
  return *found;
}

SimulatedPort& SimulatedNode::port(std::string_view name) {
  SimulatedDevice& owner = device(name);
  const auto named = std::ranges::find(owner.ports, name, [&](const SimulatedPort& port) {
    return unit_name(owner.entry.name, port.info.number);
  });
  return named != owner.ports.end() ? *named : owner.port();
}

}  // namespace rdmawatch
