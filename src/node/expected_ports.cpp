#include "expected_ports.hpp"

#include "carrying.hpp"

namespace rdmawatch {
namespace {

bool is_auxiliary(const PortInfo& port) {
  return port.is_stand_in() || port.role == Role::NvswitchBridge;
}

bool matches_ordinary_port(const Node& node, const Selector& match) {
  return std::ranges::any_of(node.devices(), [&](const Device* device) {
    return std::ranges::any_of(device->ports, [&](const auto& port) {
      const PortInfo& info = port.second.info;
      return !is_auxiliary(info) && match.matches(device->entry, info);
    });
  });
}

unsigned count_missing(const RuleContext& context, const Expectation& expected) {
  unsigned missing = 0;
  for (const auto& [id, device] : context.accepted) {
    if (!is_missing(context, id, device)) continue;
    for (const auto& [number, port] : device.ports) {
      if (expected.match.matches(device.entry, port.info) && (port.up || !expected.active_ports)) ++missing;
    }
  }
  for (const LostCard& card : cards_without_driver(context)) {
    if (card.like != nullptr && !context.accepted.contains(card.id) &&
        matches_any_port(expected.match, *card.like))
      ++missing;
  }
  return missing;
}

}  // namespace

bool applies_to(const Node& node, const Expectation& expected, const PortView& view) {
  return expected.match.matches(view.device.entry, view.port.info) &&
         (!is_auxiliary(view.port.info) || !matches_ordinary_port(node, expected.match));
}

bool is_missing(const RuleContext& context, const DeviceId& id, const AcceptedDevice& device) {
  return !context.node.all_devices().contains(id) && is_watched(device, context.settings);
}

ExpectedPorts count_expected(const RuleContext& context, const Expectation& expected) {
  ExpectedPorts ports{.of_missing_devices = count_missing(context, expected)};
  unsigned auxiliary = 0;
  for (const Device* device : context.node.devices()) {
    ports.complete &= device->info || !expected.match.matches_device(device->entry);
    for (const auto& [number, port] : device->ports) {
      if (!expected.match.matches(device->entry, port.info)) continue;
      const PortView view(*device, port, context.now.mono);
      if (!applies_to(context.node, expected, view)) {
        if (!port.info.representor && (!port.last_rate || port.last_rate >= expected.rate)) ++auxiliary;
        continue;
      }
      const AcceptedPort* accepted = find_accepted(context.accepted, view.unit());
      ++ports.present;
      if (view.up() != false || view.link.awaits_subnet_manager || port.info.is_stand_in() ||
          (accepted != nullptr && accepted->up)) {
        ++ports.accounted_for;
      } else {
        ports.never_up[view.unit()] = unit_name(device->entry.name, number);
      }
    }
  }
  // A number that is nearer to the count with planes and bridges than to the count without was meant with
  // them.
  const unsigned ordinary = ports.present + ports.of_missing_devices;
  if (const unsigned wanted = expected.active_ports.value_or(0);
      wanted > ordinary && 2 * (wanted - ordinary) >= auxiliary) {
    ports.present += auxiliary;
    ports.accounted_for += auxiliary;
  }
  return ports;
}

std::set<UnitId> ports_expected_up(const RuleContext& context) {
  std::set<UnitId> units;
  for (const Expectation& expected : context.settings.expectations) {
    const ExpectedPorts ports = count_expected(context, expected);
    if (!ports.complete || ports.owed(expected) < ports.never_up.size()) continue;
    for (const auto& [unit, name] : ports.never_up) units.insert(unit);
  }
  return units;
}

std::vector<LostCard> cards_without_driver(const RuleContext& context) {
  std::vector<LostCard> cards;
  for (const DriverlessCard& card : context.machine.driverless) {
    LostCard lost{{"pci:" + card.address}, card.address};
    for (const Device* device : context.node.devices()) {
      if (device->carries_rdma() && device->info->pci_model == card.pci_model) lost.like = device;
    }
    // It has no name, so a filter on names is asked about the like card's. Where no card works, names say
    // nothing.
    const DeviceEntry entry{.name = lost.like != nullptr ? lost.like->entry.name : "",
                            .pci_address = card.address};
    DeviceFilter filter = context.settings.filter;
    for (Selector& included : filter.include) {
      if (context.node.devices().empty()) included.name.reset();
    }
    if ((lost.like != nullptr || card.infiniband) && filter.may_admit(entry) &&
        !context.waivers.has({lost.id}, Trait::NoDriver))
      cards.push_back(lost);
  }
  return cards;
}

std::vector<std::string> awaited_ports(const RuleContext& context) {
  std::vector<std::string> names;
  const auto alerts = [&](RuleId rule, const DeviceEntry& entry, const PortInfo& port) {
    const RuleSettings settings = settings_for(rule_of(rule), context.settings, entry, {&port, 1});
    return settings.enabled && settings.grade(1) > Severity::Info;
  };
  const std::set<UnitId> expected_up = ports_expected_up(context);
  for (const auto& [id, known] : context.accepted) {
    const Device* device = context.node.find(id);
    for (const auto& [number, port] : known.ports) {
      const bool wanted =
          expected_up.contains({id, number}) || (port.up && is_watched(known, context.settings) &&
                                                 carried_rdma(port, known.entry, context.settings));
      const bool absent = is_missing(context, id, known) && (context.booting() || !known.seen_since_start) &&
                          alerts(RuleId::DeviceMissing, known.entry, port.info);
      const bool down = device != nullptr && device->ports.contains(number) &&
                        !device->ports.at(number).seen_up && alerts(RuleId::PortDown, known.entry, port.info);
      if (wanted && (absent || down) && !context.in_maintenance({id, number}))
        names.push_back(unit_name(known.entry.name, number));
    }
  }
  if (!names.empty() || !context.booting() || context.in_maintenance({})) return names;
  for (const Expectation& expected : context.settings.expectations) {
    const ExpectedPorts ports = count_expected(context, expected);
    if (ports.lacks_ports(expected) || ports.owed(expected) > 0)
      names.push_back("more ports that match " + to_string(expected.match));
  }
  for (const LostCard& card : cards_without_driver(context)) names.push_back("the card at " + card.address);
  return names;
}

}  // namespace rdmawatch
