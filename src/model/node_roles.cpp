// The roles of ports that take several devices to see.
#include <algorithm>
#include <tuple>

#include "rdmawatch/model/node.hpp"
#include "rdmawatch/model/roles.hpp"

namespace rdmawatch {
namespace {

struct PortOf {
  const Device* device;
  Port* port;
};

void show_role(Port& port) {
  port.info.role = port.shape == Role::Rail && !port.carries_rdma ? Role::NoRdma : port.shape;
}

}  // namespace

void Node::relate_devices() {
  std::map<std::string, DeviceId> physical_functions;
  std::map<std::string, std::vector<PortOf>> infiniband_by_slot;
  std::map<std::tuple<Guid, std::string, PortNumber, LinkLayer>, std::vector<PortOf>> by_cable;
  for (auto& [id, device] : devices_) {
    if (!device.info || device.ports.empty()) continue;
    if (device.entry.function == FunctionKind::Physical) physical_functions[device.entry.pci_address] = id;
    const std::string slot = pci_slot(device.entry.pci_address);
    const std::string function = device.entry.pci_address.substr(slot.size());
    for (const PortInfo& info : device.info->ports) {
      Port& port = device.ports.at(info.number);
      // It stays what it is when the devices that showed it are gone.
      if (port.shape != Role::NvswitchBridge && port.shape != Role::Shared) port.shape = info.role;
      port.first_half.reset();
      if (info.role != Role::Rail || slot.empty()) continue;
      if (info.link_layer == LinkLayer::InfiniBand && device.ports.size() == 1)
        infiniband_by_slot[slot].push_back({&device, &port});
      if (const auto card = device.info->system_image_guid)
        by_cable[{*card, function, info.number, info.link_layer}].push_back({&device, &port});
    }
  }
  // A card's two cables are two functions in one slot. One cable on two PCIe links is one function in two
  // slots.
  for (const auto& [cable, halves] : by_cable) {
    if (halves.size() != 2 || halves[0].device->entry.pci_address == halves[1].device->entry.pci_address)
      continue;
    halves[0].port->shape = halves[1].port->shape = Role::Shared;
    halves[1].port->first_half = UnitId{halves[0].device->id, halves[0].port->info.number};
  }
  for (const auto& [slot, ports] : infiniband_by_slot) {
    if (ports.size() <= most_cables_of_a_card) continue;
    for (const PortOf& bridge : ports) bridge.port->shape = Role::NvswitchBridge;
  }
  for (auto& [id, device] : devices_) {
    const auto parent = physical_functions.find(device.entry.parent_pci_address);
    const bool has_parent = !device.entry.parent_pci_address.empty() && parent != physical_functions.end();
    device.parent = has_parent ? std::optional(parent->second) : std::nullopt;
    for (auto& [number, port] : device.ports) show_role(port);
  }
}

void Node::set_carries_rdma(const std::set<UnitId>& ports) {
  for (auto& [id, device] : devices_) {
    for (auto& [number, port] : device.ports) {
      port.carries_rdma = ports.contains({id, number});
      show_role(port);
    }
  }
}

}  // namespace rdmawatch
