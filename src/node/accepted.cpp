#include "rdmawatch/node/accepted.hpp"

#include <algorithm>

#include "carrying.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

void improve_port(AcceptedPort& accepted, const PortView& view, bool may_be_down) {
  const Port& port = view.port;
  const PortStatus* status = view.status;
  // A port switched between InfiniBand and Ethernet is a different link. An unreadable file is no such
  // switch.
  const LinkLayer before = accepted.info.link_layer;
  const LinkLayer layer = port.info.link_layer == LinkLayer::Unknown ? before : port.info.link_layer;
  if (before != LinkLayer::Unknown && before != layer) accepted = {};
  accepted.info = port.info;
  accepted.info.link_layer = layer;
  accepted.info.role = port.shape;
  accepted.carries_rdma = accepted.carries_rdma || must_be_taken_to_carry(view);
  // Nodes are rebooted before anyone looks, so the port's own memory counts as much as ours.
  if (!may_be_down && shows_past_use(view)) accepted.up = accepted.carries_rdma = true;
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

// A bond has one for each member.
std::string joined_values(const std::map<std::string, std::string>& by_netdev) {
  std::vector<std::string> values;
  for (const auto& [netdev, value] : by_netdev) {
    if (std::ranges::count(values, value) == 0) values.push_back(value);
  }
  return join(values, " and ");
}

void remember_cable(AcceptedPort& accepted, const Port& port) {
  if (!port.neighbors.empty()) accepted.far_end = joined_values(port.neighbors);
  const std::string serial = joined_values(port.module_serials);
  if (serial.empty()) return;
  const std::string before = std::exchange(accepted.serial, serial);
  if (accepted.earlier_serial.empty()) accepted.earlier_serial = before;
  if (accepted.earlier_serial == serial) accepted.earlier_serial.clear();
}

// A device that is gone under its old identity may live on: under a new one, in another slot, or
// merged into a bond's device.
bool lives_on_in(const DeviceId& id, const AcceptedDevice& gone, const Device& present) {
  const DeviceEntry& was = gone.entry;
  if (present.entry.function == FunctionKind::Management) return false;
  const bool same_slot = !was.pci_address.empty() && was.pci_address == present.entry.pci_address;
  if (was.guid && was.guid == present.entry.guid && (same_slot || !id.text.starts_with("name:"))) return true;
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

bool is_not_worth_keeping(const DeviceId& id, const AcceptedDevice& device, const Node& node,
                          const HealthSettings& settings) {
  // 0.1.0 took the planes' sub-devices for cards.
  if (id.text.starts_with("name:smi")) return true;
  // Pods take virtual functions, and give them back as good as new.
  return device.entry.function != FunctionKind::Physical && !node.all_devices().contains(id) &&
         std::ranges::none_of(
             device.ports, [&](const auto& port) { return settings.names(device.entry, port.second.info); });
}

}  // namespace

std::vector<PortInfo> AcceptedDevice::port_infos() const {
  std::vector<PortInfo> infos;
  infos.reserve(ports.size());
  for (const auto& [number, port] : ports) infos.push_back(port.info);
  return infos;
}

bool improve(AcceptedInventory& accepted, Waivers& waivers, const Node& node, const HealthSettings& settings,
             const WorkPlan& work, MonoTime now) {
  bool changed = 0 < std::erase_if(accepted, [&](const auto& known) {
                   return is_not_worth_keeping(known.first, known.second, node, settings);
                 });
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
    if (!device->info || std::ranges::all_of(device->info->ports, &PortInfo::is_stand_in)) {
      if (device->info) changed |= accepted.erase(device->id) > 0;
      continue;
    }
    AcceptedDevice& known = accepted[device->id];
    if (known.entry != device->entry || !known.seen_since_start) {
      known.entry = device->entry;
      known.seen_since_start = changed = true;
    }
    if (const auto* pcie = device->latest<PcieReading>(Source::Pcie, now);
        pcie != nullptr && pcie->links.current && !work.covers({device->id}) &&
        (!known.pcie || pcie->links.current->capacity() > known.pcie->capacity())) {
      known.pcie = pcie->links.current;
      changed = true;
    }
    for (const auto& [number, port] : device->ports) {
      if (port.info.is_stand_in()) {
        changed |= known.ports.erase(number) > 0;
        continue;
      }
      const PortView view(*device, port, now);
      const bool frozen = known.ports.contains(number) && work.covers(view.unit());
      if (view.up() == true && !frozen) changed |= waivers.revoke(view.unit(), Trait::Down);
      AcceptedPort& best = known.ports[number];
      const AcceptedPort before = best;
      if (!frozen) improve_port(best, view, waivers.has(view.unit(), Trait::Down));
      remember_cable(best, port);
      changed |= best != before;
    }
  }
  return add_ports_like_carriers(accepted, node, now) || changed;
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
