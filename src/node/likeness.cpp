#include "rdmawatch/node/likeness.hpp"

#include <algorithm>
#include <deque>

namespace rdmawatch {
namespace {

// Storage and compute are often the same model of card. But only the rails have a GPU beside them, and the
// two InfiniBand subnets have a manager each.
auto kind_of(const PortView& view) {
  const auto* pcie = std::get_if<PcieReading>(&view.device.sources[Source::Pcie].payload);
  const PortInfo& info = view.port.info;
  return std::tuple(info.link_layer, view.port.shape, info.board_id, info.hca_type,
                    view.device.info->pci_model, view.device.entry.driver, view.device.entry.function,
                    info.members.size(), pcie != nullptr && !pcie->gpus.empty(),
                    view.is_ethernet() ? std::nullopt : view.port.status.sm_lid,
                    // Nothing says that two software devices have anything in common.
                    info.board_id.empty() && info.hca_type.empty() && view.device.info->pci_model.empty()
                        ? view.device.id.text
                        : "");
}

// One of them can go wrong by itself. A port that differs in two was set up for another network.
bool on_other_networks(const PortView& one, const PortView& other) {
  const auto differs = [&](Trait trait) {
    const auto own = value_of(trait, one);
    const auto theirs = value_of(trait, other);
    return own && theirs && own != theirs;
  };
  return one.is_ethernet() &&
         std::ranges::count_if(std::array{Trait::Rate, Trait::Mtu, Trait::Pfc}, differs) > 1;
}

// Nothing for a trait whose values have no order.
std::optional<std::pair<double, unsigned>> rank_of(Trait trait, const PortView& view) {
  if (trait == Trait::Pcie)
    return std::pair(
        view.device.latest<PcieReading>(Source::Pcie, view.now)->links.current->capacity().bits_per_second,
        0U);
  if (trait != Trait::Rate) return std::nullopt;
  return std::pair(view.status->rate()->bits_per_second,
                   view.status->link_rate.value_or(LinkRate{}).lanes.value_or(0));
}

// An older generation may be another network's. Fewer lanes of the same one need no majority to be suspect.
bool lacks_lanes(const PortView& one, const PortView& other) {
  const auto& own = one.status->link_rate;
  const auto& theirs = other.status->link_rate;
  return !one.is_ethernet() && own && theirs && own->generation == theirs->generation &&
         own->lanes < theirs->lanes;
}

}  // namespace

bool are_alike(const PortView& one, const PortView& other) {
  return kind_of(one) == kind_of(other) && !on_other_networks(one, other);
}

Likeness::Likeness(const Node& node, const HealthSettings& settings, MonoTime now) {
  std::deque<PortView> views;
  std::map<decltype(kind_of(views.front())), std::vector<std::vector<const PortView*>>> groups;
  for (const Device* device : node.devices()) {
    if (!settings.is_physical(*device)) continue;
    for (const auto& [number, port] : device->ports) {
      if (!port.carries_rdma || port.shape == Role::NvswitchBridge) continue;
      const PortView& view = views.emplace_back(*device, port, now);
      if (view.up() != true) continue;
      auto& networks = groups[kind_of(view)];
      const auto own = std::ranges::find_if(
          networks, [&](const auto& ports) { return !on_other_networks(view, *ports.front()); });
      (own != networks.end() ? *own : networks.emplace_back()).push_back(&view);
    }
  }
  for (const auto& [kind, networks] : groups) {
    for (const auto& ports : networks) {
      if (ports.size() < 2) continue;
      for (const PortView* view : ports) compared_.insert(view->unit());
      using enum Trait;
      for (const Trait trait : {Rate, Pcie, Mtu, Firmware, GidIndex, Pfc}) compare(ports, trait);
    }
  }
}

void Likeness::compare(const std::vector<const PortView*>& ports, Trait trait) {
  std::map<std::string, std::vector<const PortView*>> by_value;
  std::size_t voters = 0;
  for (const PortView* view : ports) {
    if (const auto value = value_of(trait, *view)) {
      by_value[*value].push_back(view);
      ++voters;
    }
  }
  if (by_value.size() < 2) return;
  const auto& usual = std::ranges::max_element(by_value, {}, [&](const auto& entry) {
                        return std::pair(entry.second.size(), rank_of(trait, *entry.second.front()));
                      })->second;
  const auto usual_rank = rank_of(trait, *usual.front());
  for (const auto& [value, holders] : by_value) {
    if (&holders == &usual) continue;
    const bool outvoted =
        (2 * usual.size() > voters && (!usual_rank || rank_of(trait, *holders.front()) < usual_rank)) ||
        (trait == Trait::Rate && lacks_lanes(*holders.front(), *usual.front()));
    for (const PortView* view : holders)
      oddities_[{view->unit(), trait}] = {trait, usual.front()->unit(), static_cast<unsigned>(usual.size()),
                                          outvoted};
  }
}

const Oddity* Likeness::oddity(const UnitId& unit, Trait trait) const {
  const auto found = oddities_.find({unit, trait});
  return found == oddities_.end() ? nullptr : &found->second;
}

}  // namespace rdmawatch
