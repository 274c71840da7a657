// Which devices and ports an operator means.
#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/node_health.hpp"

namespace rdmawatch {
namespace {

// With or without the domain, which lspci leaves out. Without a function, it means all of the card's.
bool is_address_of(const std::string& name, const std::string& address) {
  if (name.find(':') == std::string::npos) return false;
  const DeviceEntry entry{.pci_address = address};
  return Selector{.pci = name}.matches_device(entry) || Selector{.pci = name + ".*"}.matches_device(entry);
}

std::vector<NamedUnit> units_of(const Selector& which, const DeviceId& id, const AcceptedDevice& device) {
  Selector own = which;
  if (is_address_of(which.name.value_or(""), device.entry.pci_address)) own.name.reset();
  if (!own.names_ports())
    return own.matches_device(device.entry) ? std::vector<NamedUnit>{{{id}, device.entry.name}}
                                            : std::vector<NamedUnit>();
  std::vector<NamedUnit> units;
  for (const auto& [number, port] : device.ports) {
    if (own.matches_port(device.entry, number)) units.push_back({{id, number}, device.entry.name});
  }
  return units;
}

// Each item of a list must mean something.
std::vector<Selector> items_of(const Selector& which) {
  const std::string name = which.name.value_or("");
  return name.starts_with('^') || name.find(',') == std::string::npos ? std::vector{which} : which.items();
}

}  // namespace

Result<std::vector<NamedUnit>> NodeHealth::units_named(const Selector& which) const {
  std::set<NamedUnit> all;
  for (const Selector& item : items_of(which)) {
    const std::string name = item.items().front().name.value_or("*");
    std::vector<NamedUnit> found;
    std::vector<std::string> namesakes;
    for (const auto& [id, device] : accepted_) {
      const std::vector<NamedUnit> units = units_of(item, id, device);
      found.insert(found.end(), units.begin(), units.end());
      if (!units.empty() && !item.name.value_or("").starts_with('^') && !device.entry.pci_address.empty() &&
          name.substr(0, name.find_first_of(":/")) == device.entry.name)
        namesakes.push_back(device.entry.pci_address +
                            (node_.all_devices().contains(id) ? " (present)" : " (gone)"));
    }
    if (namesakes.size() > 1)
      return Error{fmt::format("'{}' means two cards, {}; name one by its PCI address", name,
                               join(namesakes, " and ")),
                   EINVAL};
    for (const DriverlessCard& card : machine_.driverless) {
      const DeviceId id{"pci:" + card.address};
      if (!item.port && (name == "*" || is_address_of(pci_slot(name), card.address)) &&
          std::ranges::none_of(found, [&](const NamedUnit& unit) { return unit.unit.device == id; }))
        found.push_back({{id}, card.address});
    }
    if (found.empty())
      return Error{"no watched device or port matches " + unit_name(name, item.port), ENOENT};
    all.insert(found.begin(), found.end());
  }
  return std::vector(all.begin(), all.end());
}

}  // namespace rdmawatch
