// What `ack` does to a node.
#include <algorithm>

#include "rdmawatch/node/node_health.hpp"

namespace rdmawatch {
namespace {

bool names_part_of(const Selector& selector, const AcceptedDevice& device) {
  if (!selector.names_ports()) return selector.matches_device(device.entry);
  return std::ranges::any_of(
      device.ports, [&](const auto& port) { return selector.matches_port(device.entry, port.first); });
}

Error no_match(const Selector& which) {
  return {"no watched device or port matches " + unit_name(which.name.value_or("*"), which.port), ENOENT};
}

}  // namespace

Result<Acknowledgement> NodeHealth::acknowledge(const Selector& which, Instant now) {
  const auto names_card = [](const Selector& selector, const DriverlessCard& card) {
    // With all its functions, and with or without the domain that lspci leaves out.
    const std::string name = selector.name.value_or("*");
    return !selector.port &&
           Selector{.pci = pci_slot(name) + ".*"}.matches_device({.pci_address = card.address});
  };
  for (const Selector& item : which.items()) {
    if (std::ranges::none_of(accepted_,
                             [&](const auto& known) { return names_part_of(item, known.second); }) &&
        std::ranges::none_of(machine_.driverless,
                             [&](const DriverlessCard& card) { return names_card(item, card); }))
      return no_match(item);
  }
  std::set<UnitId> units;
  Acknowledgement done;
  const auto accept = [&](const UnitId& unit, const std::string& device) {
    units.insert(unit);
    acknowledged_.insert(unit);
    node_.forget_recent_growth(unit);
    if (const Device* present = node_.find(unit.device)) {
      for (const auto& [number, port] : present->ports) {
        if (!unit.port || unit.port == number) waivers_.accept_as_it_is({*present, port, now.mono});
      }
    } else {
      waivers_.accept({unit.device}, Trait::NoDriver);
    }
    for (const auto& [name, path] : probes_.paths()) {
      if (path.last.device == device && (!unit.port || unit.port == path.last.port))
        probes_.forget_usual(name);
    }
    done.accepted.push_back(unit_name(device, unit.port));
    note({now.wall, EventKind::Operator, unit, device, "acknowledged: accepted as it is now"});
  };
  for (auto known = accepted_.begin(); known != accepted_.end();) {
    auto& [id, device] = *known;
    std::vector<PortNumber> named;
    for (const auto& [number, port] : device.ports) {
      if (which.matches_port(device.entry, number)) named.push_back(number);
    }
    const bool gone = !node_.all_devices().contains(id);
    if (which.names_ports() ? gone && !named.empty() && named.size() == device.ports.size()
                            : which.matches_device(device.entry)) {
      accept({id}, device.entry.name);
      known = accepted_.erase(known);
      continue;
    }
    for (const PortNumber number : named) {
      accept({id, number}, device.entry.name);
      device.ports.erase(number);
    }
    ++known;
  }
  for (const DriverlessCard& card : machine_.driverless) {
    if (names_card(which, card)) accept({{"pci:" + card.address}}, card.address);
  }
  if (units.empty()) return no_match(which);
  done.cleared = tracker_.withdraw(
      [&](const AlertKey& key) { return units.contains(key.unit) || units.contains({key.unit.device}); },
      "acknowledged", now);
  changed_ = true;
  return done;
}

}  // namespace rdmawatch
