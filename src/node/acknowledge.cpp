// What `ack` and `verify --clear` do to a node.
#include <fmt/format.h>

#include <algorithm>

#include "measures.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/node_health.hpp"

namespace rdmawatch {
namespace {

// What the config expects stays expected, so it is not accepted.
std::optional<std::string> loss_in(const std::optional<Details>& shortfall) {
  const auto than = [](const std::string& actual, const auto& slow) {
    return fmt::format("{}; {} {}", actual,
                       slow.by_config        ? "'expect:' still demands"
                       : slow.like_ports > 0 ? "like ports have"
                                             : "it was",
                       to_string(slow.wanted));
  };
  if (!shortfall) return std::nullopt;
  if (const auto* link = std::get_if<details::SlowLink>(&*shortfall))
    return than(to_string(link->actual), *link);
  if (const auto* pcie = std::get_if<details::SlowPcie>(&*shortfall))
    return than("PCIe at " + to_string(pcie->actual), *pcie);
  if (const auto* bond = std::get_if<details::BondShort>(&*shortfall))
    return fmt::format("{} members of the bond; it had {}", bond->up, bond->wanted);
  if (const auto* pcie = std::get_if<details::UntrainedPcie>(&*shortfall))
    return fmt::format("PCIe at {}; it can do {}", to_string(pcie->actual), to_string(pcie->attainable));
  const auto& pcie = std::get<details::PcieBelowPort>(*shortfall);
  return fmt::format("PCIe at {}; the card can do {}", to_string(pcie.actual), to_string(pcie.card));
}

std::vector<std::string> oddities_of(const RuleContext& context, const PortView& view) {
  std::vector<std::string> found;
  using enum Trait;
  for (const auto& [trait, name] : {std::pair{Mtu, "MTU"},
                                    {Firmware, "firmware"},
                                    {GidIndex, "GID index"},
                                    {Pfc, "PFC on"},
                                    {FirstPkey, "first P_Key"}}) {
    const Oddity* odd = context.likeness.oddity(view.unit(), trait);
    const Device* other = odd != nullptr && !context.waivers.covers(view, trait)
                              ? context.node.find(odd->example.device)
                              : nullptr;
    if (other == nullptr) continue;
    found.push_back(fmt::format(
        "{} {}; like ports have {}", name, value_of(trait, view).value_or("none"),
        value_of(trait, {*other, other->ports.at(*odd->example.port), view.now}).value_or("none")));
  }
  return found;
}

std::vector<Acknowledgement::Loss> losses_of(const RuleContext& context, const NamedUnit& named) {
  const Device* device = context.node.find(named.unit.device);
  if (device == nullptr) {
    const bool was_known = context.accepted.contains(named.unit.device);
    return {{unit_name(named.device, named.unit.port),
             was_known ? "gone; it was there" : "a card without a driver"}};
  }
  std::vector<Acknowledgement::Loss> losses;
  if (const auto loss = named.unit.port ? std::nullopt : loss_in(pcie_shortfall(context, *device)))
    losses.push_back({named.device, *loss});
  for (const auto& [number, port] : device->ports) {
    const PortView view(*device, port, context.now.mono);
    const AcceptedPort* accepted = find_accepted(context.accepted, view.unit());
    if (!named.unit.contains(view.unit()) || accepted == nullptr) continue;
    const std::string name = unit_name(named.device, number);
    if (view.up() != true && accepted->up)
      losses.push_back(
          {name, "down; it was up" + (accepted->rate ? " at " + format_bit_rate(*accepted->rate) : "")});
    if (const auto loss = loss_in(link_shortfall(context, view))) losses.push_back({name, *loss});
    for (const std::string& oddity : oddities_of(context, view)) losses.push_back({name, oddity});
  }
  return losses;
}

std::string in_one_line(const std::vector<Acknowledgement::Loss>& losses) {
  std::vector<std::string> parts;
  parts.reserve(losses.size());
  for (const auto& [subject, text] : losses) parts.push_back(fmt::format("{}: {}", subject, text));
  return parts.empty() ? "" : ": " + join(parts, ". ");
}

}  // namespace

void NodeHealth::start_afresh(const UnitId& unit, Instant now) {
  node_.forget_recent_growth(unit);
  work_.settle(unit, now.wall);
  changed_ = true;
}

Result<Acknowledgement> NodeHealth::acknowledge(const Selector& which, Instant now,
                                                const Signature& signature) {
  auto units = units_named(which);
  if (!units) return units.error();
  // To name every port of a card that is gone is to name the card.
  const std::vector<NamedUnit> named = *units;
  for (NamedUnit& one : *units) {
    const DeviceId& id = one.unit.device;
    if (one.unit.port && !node_.all_devices().contains(id) &&
        std::cmp_equal(
            std::ranges::count(named, id, [](const NamedUnit& other) { return other.unit.device; }),
            accepted_.at(id).ports.size()))
      one.unit.port.reset();
  }
  units->erase(std::unique(units->begin(), units->end()), units->end());

  Acknowledgement done;
  for (const NamedUnit& one : *units) {
    const auto losses = losses_of(context(now), one);
    done.losses.insert(done.losses.end(), losses.begin(), losses.end());
    done.accepted.push_back(unit_name(one.device, one.unit.port));
    note({now.wall, EventKind::Operator, one.unit, one.device,
          "acknowledged" + describe(signature) + ": accepted as it is now" + in_one_line(losses)});
  }
  for (const auto& [unit, device] : *units) {
    acknowledged_.insert(unit);
    start_afresh(unit, now);
    if (const Device* present = node_.find(unit.device)) {
      for (const auto& [number, port] : present->ports) {
        if (!unit.port || unit.port == number)
          waivers_.accept_as_it_is({*present, port, now.mono}, !unit.port);
      }
    } else {
      waivers_.accept({unit.device}, Trait::NoDriver);
    }
    for (const auto& [name, path] : probes_.paths()) {
      if (path.last.device == device && (!unit.port || unit.port == path.last.port))
        probes_.forget_usual(name);
    }
    unit.port ? accepted_.at(unit.device).ports.erase(*unit.port) : accepted_.erase(unit.device);
  }
  done.cleared = tracker_.withdraw(
      [&](const AlertKey& key) {
        return std::ranges::any_of(*units, [&](const NamedUnit& one) { return one.unit.contains(key.unit); });
      },
      "acknowledged", now);
  return done;
}

std::vector<Alert> NodeHealth::clear(const std::vector<NamedUnit>& ports, Instant now,
                                     const Signature& signature) {
  std::set<AlertKey> over;
  std::set<UnitId> units;
  for (const auto& [unit, device] : ports) {
    units.insert(unit);
    start_afresh(unit, now);
    accepted_.at(unit.device).ports.at(*unit.port).earlier_serial.clear();
    note({now.wall, EventKind::Operator, unit, device, "verified" + describe(signature)});
    for (const Alert& alert : tracker_.firing()) {
      if (alert.key.unit == UnitId{unit.device} && alert.clearing) over.insert(alert.key);
    }
  }
  return tracker_.withdraw(
      [&](const AlertKey& key) { return units.contains(key.unit) || over.contains(key); },
      "the repair was verified", now);
}

}  // namespace rdmawatch
