#include "rdmawatch/health/accepted.hpp"

#include <algorithm>

namespace rdmawatch {
namespace {

void improve_port(AcceptedPort& accepted, const Port& port, const PortStatus* status) {
  // A port switched between InfiniBand and Ethernet is a different link.
  if (accepted.info.link_layer != port.info.link_layer && port.info.link_layer != LinkLayer::Unknown)
    accepted = {};
  accepted.info = port.info;
  if (status == nullptr || status->up() != true) return;
  accepted.up = true;
  accepted.rate = std::max(accepted.rate, status->rate());
  if (status->link_rate && port.info.link_layer == LinkLayer::InfiniBand && status->rate() == accepted.rate) {
    accepted.lanes = status->link_rate->lanes;
  }
  const auto members_up = std::ranges::count(status->members, true, &BondMember::up);
  accepted.members_up = std::max(accepted.members_up, static_cast<unsigned>(members_up));
}

}  // namespace

bool improve(AcceptedInventory& accepted, const Node& node, const HealthSettings& settings, MonoTime now) {
  bool changed = false;
  for (const Device* device : node.devices()) {
    if (!device->info || !settings.is_physical(*device)) continue;
    AcceptedDevice& known = accepted[device->id];
    const AcceptedDevice before = known;
    known.entry = device->entry;
    for (const auto& [number, port] : device->ports) {
      if (!port.info.representor) improve_port(known.ports[number], port, device->status_of(port, now));
    }
    changed |= known != before;
  }
  return changed;
}

const AcceptedPort* find_accepted(const AcceptedInventory& accepted, const UnitId& unit) {
  const auto device = accepted.find(unit.device);
  if (device == accepted.end() || !unit.port) return nullptr;
  const auto port = device->second.ports.find(*unit.port);
  return port == device->second.ports.end() ? nullptr : &port->second;
}

}  // namespace rdmawatch
