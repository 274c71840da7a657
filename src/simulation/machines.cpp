#include "rdmawatch/simulation/machines.hpp"

#include <fmt/format.h>

namespace rdmawatch::machines {
namespace {

constexpr unsigned rails = 8;
constexpr PcieLink gen4{16, 16}, gen5{32, 16}, gen6{64, 16};

void set_pcie(SimulatedDevice& device, PcieLink link) {
  device.pcie = {link, link, link};
}

// With a GPU beside it, and a link of the fifth generation above.
void put_behind_switch(SimulatedDevice& device, unsigned pcie_switch, unsigned gpu) {
  const std::string upstream = fmt::format("0001:{:02x}:00.0", 0x10 * (pcie_switch + 1));
  device.pcie_above = {{upstream, {gen5, gen5, gen5}}};
  device.gpus = {{fmt::format("0001:{:02x}:00.0", 0x11 + 0x10 * gpu), std::vector<std::string>()}};
  for (const char* total : {"TOTAL_ERR_COR@", "TOTAL_ERR_NONFATAL@", "TOTAL_ERR_FATAL@"})
    device.aer[total + upstream];
}

void make_connectx8(SimulatedDevice& device, unsigned rail) {
  device.info.hca_type = "MT4131";
  device.info.pci_model = "0x15b3:0x1023:0x0001";
  device.info.firmware = "40.45.1020";
  set_pcie(device, gen6);
  put_behind_switch(device, rail, rail);
}

// Such a function shows nothing of the card that it is part of.
void hide_card(SimulatedDevice& device) {
  device.pcie = {};
  device.aer.clear();
  device.temperatures.clear();
  device.modules.clear();
  device.reporters.clear();
}

void set_speed(SimulatedPort& port, BitRate speed) {
  port.status.netdev_speed = speed;
  port.status.link_rate = LinkRate{speed, 2, "NDR"};
}

void renumber(SimulatedPort& port, unsigned number) {
  port.status.number = port.info.number = PortNumber{number};
}

SimulatedPort representor(unsigned number, std::string netdev) {
  SimulatedPort port{
      .info = {.link_layer = LinkLayer::Ethernet, .netdev = std::move(netdev), .representor = true}};
  renumber(port, number);
  port.leave_unused();
  return port;
}

SimulatedDevice switchdev_card(unsigned rail) {
  SimulatedDevice card = simulated_roce_adapter(rail);
  make_connectx8(card, rail);
  card.info.virtual_functions = 1;
  SimulatedPort model = std::exchange(card.ports, {}).front();
  model.carry({});
  model.wire_only = true;
  set_speed(model, BitRate::gigabits(200));
  for (const auto& [name, counter] : card.counters = std::exchange(model.driver, {}))
    model.driver["vport_" + name];
  const Module module = std::exchange(card.modules, {}).front();
  for (unsigned cable = 0; cable < 4; ++cable) {
    const std::string netdev = fmt::format("eth_r{}_p{}", rail, cable);
    card.ports.push_back(representor(3 * cable + 1, netdev + "_vf0"));
    card.ports.push_back(representor(3 * cable + 2, ""));
    SimulatedPort& uplink = card.ports.emplace_back(model);
    renumber(uplink, 3 * cable + 3);
    uplink.info.netdev = netdev;
    uplink.ethtool = {{netdev, model.wire()}};
    for (GidEntry& gid : uplink.gids) gid.netdev = netdev;
    uplink.carry(BitRate::gigabits(130));
    Module& plugged = card.modules.emplace_back(module);
    plugged.port = uplink.info.number;
    plugged.netdev = netdev;
    plugged.serial += std::to_string(cable);
  }
  return card;
}

SimulatedDevice virtual_function_of(const DeviceEntry& card, unsigned index) {
  SimulatedDevice function = simulated_roce_adapter(index);
  hide_card(function);
  function.info.hca_type = "MT4126";
  function.entry.function = FunctionKind::Virtual;
  function.entry.parent_pci_address = function.entry.pci_address = card.pci_address;
  function.entry.pci_address.back() = '2';
  function.port().cable_of = card.name;
  set_speed(function.port(), BitRate::gigabits(200));
  function.port().carry(BitRate::gigabits(130));
  return function;
}

SimulatedDevice nvswitch_bridge(unsigned function) {
  SimulatedDevice bridge = simulated_infiniband_adapter(2 * rails + function);
  bridge.entry.pci_address = fmt::format("0000:05:00.{}", function);
  bridge.info.board_id = "NVD0000000079";
  bridge.pcie = {PcieLink{8, 2}, gen5, PcieLink{8, 2}};
  bridge.port().status.link_rate = LinkRate{BitRate::gigabits(100), 2, "HDR"};
  bridge.port().carry(BitRate::gigabits(1e-4));
  return bridge;
}

SimulatedDevice planes_of(const SimulatedDevice& card, unsigned rail) {
  SimulatedDevice planes = card;
  hide_card(planes);
  planes.entry.name = fmt::format("smi{}", rail);
  planes.entry.registration = Registration{rails + rail + 1};
  planes.entry.function = FunctionKind::Management;
  planes.entry.parent_pci_address = card.entry.pci_address;
  planes.port().cable_of = card.entry.name;
  planes.ports.resize(4, SimulatedPort(planes.port()));
  for (unsigned plane = 0; plane < planes.ports.size(); ++plane) renumber(planes.ports[plane], plane + 1);
  return planes;
}

}  // namespace

void plain(SimulatedNode& node) {
  for (unsigned index = 0; index < rails; ++index)
    node.devices.push_back(index < 4 ? simulated_infiniband_adapter(index) : simulated_roce_adapter(index));
}

void ndr_node(SimulatedNode& node) {
  node.facts = {.gpu_driver = true, .peer_memory_module = true};
  for (unsigned rail = 0; rail < rails; ++rail)
    put_behind_switch(node.devices.emplace_back(simulated_infiniband_adapter(rail)), rail / 2, rail);

  SimulatedDevice& storage = node.devices.emplace_back(simulated_infiniband_adapter(rails));
  storage.info.firmware = "28.39.3004";
  storage.port().status.link_rate = LinkRate{BitRate::gigabits(200), 4, "HDR"};
  storage.port().status.sm_lid = Lid{2};
  storage.port().carry(BitRate::gigabits(40));

  const DeviceEntry management = node.devices.emplace_back(simulated_management_adapter(rails + 1)).entry;
  SimulatedDevice& spare = node.devices.emplace_back(simulated_management_adapter(rails + 2));
  spare.entry.pci_address = management.pci_address;
  spare.entry.pci_address.back() = '1';
  spare.info.system_image_guid = management.guid;
  spare.modules.clear();
  spare.port().leave_unused();
}

void b300(SimulatedNode& node) {
  node.facts = {.gpu_driver = true, .peer_memory_module = true};
  for (unsigned rail = 0; rail < rails; ++rail) node.devices.push_back(switchdev_card(rail));
  for (unsigned rail = 0; rail < rails; ++rail)
    node.devices.push_back(virtual_function_of(node.devices[rail].entry, rails + rail));
  for (unsigned function = 0; function < 4; ++function) node.devices.push_back(nvswitch_bridge(function));
}

void xdr_node(SimulatedNode& node) {
  node.facts = {.gpu_driver = true, .peer_memory_module = true};
  for (unsigned rail = 0; rail < rails; ++rail) {
    SimulatedDevice card = simulated_infiniband_adapter(rail);
    make_connectx8(card, rail);
    card.port().status.link_rate = LinkRate{BitRate::gigabits(800), 4, "XDR"};
    node.devices.push_back(planes_of(card, rail));
    node.devices.push_back(std::move(card));
  }
}

void socket_direct(SimulatedNode& node) {
  for (unsigned half = 0; half < 2; ++half) {
    SimulatedDevice& device = node.devices.emplace_back(simulated_infiniband_adapter(half));
    device.info.system_image_guid = node.devices.front().entry.guid;
    device.pcie = {gen4, gen5, gen4};
    device.info.numa_node = static_cast<int>(half);
    device.port().carry(BitRate::gigabits(140));
  }
  node.port("mlx5_1").cable_of = "mlx5_0";
}

void cloud_guest(SimulatedNode& node) {
  for (unsigned index = 0; index <= rails; ++index) {
    const bool front_end = index == rails;
    SimulatedDevice& function = node.devices.emplace_back(front_end ? simulated_management_adapter(index)
                                                                    : simulated_infiniband_adapter(index));
    hide_card(function);
    function.entry.name = front_end ? "mlx5_an0" : fmt::format("mlx5_ib{}", index);
    function.entry.pci_address = fmt::format("{:04x}:00:00.0", 0x101 + index);
    function.info.hca_type = front_end ? "MT4122" : "MT4126";
    function.info.pci_model = front_end ? "0x15b3:0x101a:0x0127" : "0x15b3:0x101e:0x0041";
  }
}

void efa_guest(SimulatedNode& node) {
  for (unsigned index = 0; index < 4; ++index) node.devices.push_back(simulated_efa_adapter(index));
}

}  // namespace rdmawatch::machines
