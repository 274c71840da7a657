// What is wrong with the PCIe links between a card and the CPU.
#include <algorithm>

#include "expected_ports.hpp"
#include "measures.hpp"

namespace rdmawatch {
namespace {

bool falls_short(PcieLink link, PcieLink wanted) {
  return link.gigatransfers < wanted.gigatransfers || link.lanes < wanted.lanes;
}

// The other half of a shared port has an alert of its own when it is gone, or has no driver.
bool may_have_lost_other_half(const RuleContext& context, const Device& device) {
  return std::ranges::count(context.machine.driverless, device.info->pci_model, &DriverlessCard::pci_model) >
             0 ||
         std::ranges::any_of(context.accepted, [&](const auto& known) {
           return is_missing(context, known.first, known.second) &&
                  std::ranges::count(known.second.port_infos(), Role::Shared, &PortInfo::role) > 0;
         });
}

// The fastest port's, since a card with two is rarely meant to fill both. Each half of a shared port carries
// half.
BitRate needed_rate(const Device& device) {
  BitRate needed;
  for (const auto& [number, port] : device.ports) {
    const double rate = port.member_speed.value_or(port.last_rate.value_or(BitRate{})).bits_per_second;
    if (!port.info.is_stand_in())
      needed = std::max(needed, BitRate{port.shape == Role::Shared ? rate / 2 : rate});
  }
  return needed;
}

// What the machine shows by itself, without a past to compare with.
std::optional<Details> shortfall_on_sight(const RuleContext& context, const PortView& view,
                                          const PcieReading& pcie) {
  const PcieLink link = *pcie.links.current;
  const BitRate needed = needed_rate(view.device);
  // Where all like cards have it, the firmware of the machine was set so.
  const bool by_design = context.likeness.is_usual(view.unit(), Trait::Pcie);
  if (const auto best = pcie.links.attainable();
      best && falls_short(link, *best) && (link.capacity() < needed || !by_design))
    return details::UntrainedPcie{link, *best};
  const bool carries_half = 2 * link.capacity().bits_per_second >= needed.bits_per_second;
  if (link.capacity() < needed && pcie.links.card && falls_short(link, *pcie.links.card) &&
      !(carries_half && may_have_lost_other_half(context, view.device)))
    return details::PcieBelowPort{link, *pcie.links.card, needed};
  const Oddity* odd = context.likeness.oddity(view.unit(), Trait::Pcie);
  if (odd != nullptr && odd->outvoted && context.accepted.contains(odd->example.device)) {
    if (const auto usual = context.accepted.at(odd->example.device).pcie)
      return details::SlowPcie{link, *usual, false, odd->like_ports};
  }
  std::optional<details::UntrainedPcie> narrowest;
  for (const PcieHop& hop : pcie.above) {
    const auto best = hop.links.attainable();
    if (!best || !hop.links.current || !falls_short(*hop.links.current, *best)) continue;
    const BitRate bound = narrowest ? narrowest->actual.capacity() : std::min(needed, link.capacity());
    if (hop.links.current->capacity() < bound) narrowest = {*hop.links.current, *best, hop.address};
  }
  return narrowest;
}

// An `ack` of any card under a PCIe switch accepts the link that they share.
bool is_accepted_below(const RuleContext& context, const std::string& pcie_switch) {
  return std::ranges::any_of(context.node.devices(), [&](const Device* device) {
    const auto* pcie = device->latest<PcieReading>(Source::Pcie, context.now.mono);
    return pcie != nullptr && std::ranges::count(pcie->above, pcie_switch, &PcieHop::address) > 0 &&
           std::ranges::any_of(device->ports, [&](const auto& port) {
             return context.waivers.covers({*device, port.second, context.now.mono}, Trait::Pcie);
           });
  });
}

}  // namespace

std::optional<Details> pcie_shortfall(const RuleContext& context, const Device& device) {
  const auto* pcie = device.latest<PcieReading>(Source::Pcie, context.now.mono);
  if (pcie == nullptr || !pcie->links.current) return std::nullopt;
  const PcieLink link = *pcie->links.current;
  std::optional<PortView> first;
  bool waived = false;
  bool as_expected = false;
  for (const auto& [number, port] : device.ports) {
    const PortView view(device, port, context.now.mono);
    if (port.info.is_stand_in()) continue;
    if (!first) first.emplace(view);
    waived |= context.waivers.covers(view, Trait::Pcie);
    for (const Expectation& expected : context.settings.expectations) {
      if (!expected.pcie || !applies_to(context.node, expected, view)) continue;
      if (falls_short(link, *expected.pcie)) return details::SlowPcie{link, *expected.pcie, true};
      as_expected = true;
    }
  }
  const auto accepted = context.accepted.find(device.id);
  if (accepted != context.accepted.end() && accepted->second.pcie &&
      link.capacity() < accepted->second.pcie->capacity())
    return details::SlowPcie{link, *accepted->second.pcie};
  // A guest's PCIe tree is made up, and a bridge's link has little to carry.
  if (!first || waived || first->port.shape == Role::VirtualFunction ||
      first->port.shape == Role::NvswitchBridge)
    return std::nullopt;
  auto found = shortfall_on_sight(context, *first, *pcie);
  const auto* untrained = found ? std::get_if<details::UntrainedPcie>(&*found) : nullptr;
  // The config speaks of the card's own link only.
  const bool own_link = untrained == nullptr || untrained->above.empty();
  return (own_link ? as_expected : is_accepted_below(context, untrained->above)) ? std::nullopt : found;
}

std::string_view pcie_remedy(const Details& shortfall) {
  const auto* untrained = std::get_if<details::UntrainedPcie>(&shortfall);
  return untrained != nullptr && !untrained->above.empty()
             ? "Reseat the PCIe switch's board and its cables."
             : "Reseat the card and its riser, or move it to a slot that can carry the port's rate.";
}

}  // namespace rdmawatch
