#include "rdmawatch/node/accepted.hpp"

#include <algorithm>

namespace rdmawatch {
namespace {

void improve_port(AcceptedPort& accepted, const Port& port, const PortStatus* status) {
  // A port switched between InfiniBand and Ethernet is a different link. An unreadable file is no such
  // switch.
  const LinkLayer before = accepted.info.link_layer;
  const LinkLayer layer = port.info.link_layer == LinkLayer::Unknown ? before : port.info.link_layer;
  if (before != LinkLayer::Unknown && before != layer) accepted = {};
  accepted.info = port.info;
  accepted.info.link_layer = layer;
  // An InfiniBand link that only lacks a subnet manager is cabled, and so in use.
  if (status != nullptr && layer == LinkLayer::InfiniBand && status->linked() == true) accepted.up = true;
  if (status == nullptr || status->up() != true) return;
  accepted.up = true;
  if (status->link_rate && port.info.link_layer == LinkLayer::InfiniBand && status->rate() >= accepted.rate) {
    const auto lanes = status->link_rate->lanes;
    accepted.lanes = status->rate() > accepted.rate ? lanes : std::max(lanes, accepted.lanes);
  }
  accepted.rate = std::max(accepted.rate, status->rate());
  const auto members_up = std::ranges::count(status->members, true, &BondMember::up);
  accepted.members_up = std::max(accepted.members_up, static_cast<unsigned>(members_up));
}

// A device that is gone under its old identity may live on: under a new one, in another slot, or
// merged into a bond's device.
bool lives_on_in(const DeviceId& id, const AcceptedDevice& gone, const Device& present) {
  const DeviceEntry& was = gone.entry;
  if (was.guid && was.guid == present.entry.guid && !id.text.starts_with("name:")) return true;
  if (was.name == present.entry.name && was.pci_address == present.entry.pci_address) return true;
  return std::ranges::any_of(gone.ports, [&](const auto& old_port) {
    return std::ranges::any_of(present.ports, [&](const auto& port) {
      const std::vector<std::string> cables = port.second.info.physical_netdevs();
      const PortInfo& old_info = old_port.second.info;
      const bool bonded = !port.second.info.members.empty() || !old_info.members.empty();
      return bonded && std::ranges::find_first_of(cables, old_info.physical_netdevs()) != cables.end();
    });
  });
}

}  // namespace

std::vector<PortInfo> AcceptedDevice::port_infos() const {
  std::vector<PortInfo> infos;
  infos.reserve(ports.size());
  for (const auto& [number, port] : ports) infos.push_back(port.info);
  return infos;
}

bool improve(AcceptedInventory& accepted, const Node& node, const HealthSettings& settings, MonoTime now) {
  bool changed = false;
  for (auto gone = accepted.begin(); gone != accepted.end();) {
    const auto& present = node.devices();
    const auto heir = node.all_devices().contains(gone->first)
                          ? present.end()
                          : std::ranges::find_if(present, [&](const Device* device) {
                              return lives_on_in(gone->first, gone->second, *device);
                            });
    if (heir == present.end()) {
      ++gone;
      continue;
    }
    accepted.try_emplace((*heir)->id, gone->second);
    gone = accepted.erase(gone);
    changed = true;
  }
  for (const Device* device : node.devices()) {
    if (!device->info || !settings.is_physical(*device)) continue;
    AcceptedDevice& known = accepted[device->id];
    if (known.entry != device->entry || !known.seen_since_start) {
      known.entry = device->entry;
      known.seen_since_start = changed = true;
    }
    if (const auto* pcie = device->latest<PcieReading>(Source::Pcie, now);
        pcie != nullptr && pcie->links.current &&
        (!known.pcie || pcie->links.current->capacity() > known.pcie->capacity())) {
      known.pcie = pcie->links.current;
      changed = true;
    }
    for (const auto& [number, port] : device->ports) {
      if (port.info.representor) continue;
      AcceptedPort& best = known.ports[number];
      const AcceptedPort before = best;
      improve_port(best, port, device->status_of(port, now));
      changed |= best != before;
    }
  }
  return changed;
}

bool is_watched(const AcceptedDevice& device, const HealthSettings& settings) {
  return std::ranges::any_of(device.ports, [&](const auto& port) {
    const PortInfo& info = port.second.info;
    return settings.filter.admits(device.entry, info) &&
           (device.entry.function == FunctionKind::Physical || settings.names(device.entry, info));
  });
}

const AcceptedPort* find_accepted(const AcceptedInventory& accepted, const UnitId& unit) {
  const auto device = accepted.find(unit.device);
  if (device == accepted.end() || !unit.port) return nullptr;
  const auto port = device->second.ports.find(*unit.port);
  return port == device->second.ports.end() ? nullptr : &port->second;
}

}  // namespace rdmawatch
