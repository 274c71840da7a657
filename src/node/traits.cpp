#include "rdmawatch/node/traits.hpp"

#include <fmt/format.h>

#include <set>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

using Words = std::optional<std::string>;

Words listed(const std::set<std::string>& parts) {
  return parts.empty() ? std::nullopt : Words(join({parts.begin(), parts.end()}, ", "));
}

Words rate_in_words(const PortView& view) {
  const auto rate = view.up() == true ? view.status->rate() : std::nullopt;
  if (!rate) return std::nullopt;
  const auto& link = view.status->link_rate;
  return format_bit_rate(*rate) +
         (!view.is_ethernet() && link && link->lanes ? fmt::format(" ({}X)", *link->lanes) : "");
}

Words pcie_in_words(Trait trait, const PcieReading& pcie) {
  if (trait == Trait::Acs) {
    std::set<std::string> bridges;
    for (const GpuPath& gpu : pcie.gpus) {
      if (gpu.redirecting) bridges.insert(gpu.redirecting->begin(), gpu.redirecting->end());
    }
    return listed(bridges);
  }
  if (!pcie.links.current) return std::nullopt;
  std::string path = to_string(*pcie.links.current);
  for (const PcieHop& hop : pcie.above) {
    if (hop.links.current) path += " below " + to_string(*hop.links.current);
  }
  return path;
}

Words setting_in_words(Trait trait, const PortSettings& settings) {
  std::set<std::string> parts;
  if (trait == Trait::FirstPkey && settings.first_pkey) return to_string(*settings.first_pkey);
  if (trait == Trait::GidIndex && settings.job_gid() != nullptr)
    return std::to_string(settings.job_gid()->index);
  for (const PortAddress& own : settings.addresses) {
    if (trait == Trait::Addresses)
      parts.insert(fmt::format("{}/{}", to_string(own.subnet()), own.prefix_length));
  }
  for (const NetdevSettings& netdev : settings.netdevs) {
    if (trait == Trait::Mtu && netdev.mtu)
      parts.insert(std::to_string(static_cast<std::uint32_t>(*netdev.mtu)));
    if (trait == Trait::Pfc && netdev.host.pfc) parts.insert(to_string(*netdev.host.pfc));
  }
  return listed(parts);
}

}  // namespace

std::optional<std::string> value_of(Trait trait, const PortView& view) {
  switch (trait) {
    case Trait::Down:
      return view.up() == false ? Words("") : std::nullopt;
    case Trait::Rate:
      return rate_in_words(view);
    case Trait::Firmware:
      return view.device.info && !view.device.info->firmware.empty() ? Words(view.device.info->firmware)
                                                                     : std::nullopt;
    case Trait::Pcie:
    case Trait::Acs: {
      const auto* pcie = view.device.latest<PcieReading>(Source::Pcie, view.now);
      return pcie != nullptr ? pcie_in_words(trait, *pcie) : std::nullopt;
    }
    default:
      return view.settings() != nullptr ? setting_in_words(trait, *view.settings()) : std::nullopt;
  }
}

void Waivers::accept_as_it_is(const PortView& view, bool whole_card) {
  using enum Trait;
  for (const Trait trait : {Down, Rate, Pcie, Mtu, Firmware, GidIndex, Pfc, Acs, FirstPkey, Addresses}) {
    if (auto value = value_of(trait, view); value && (whole_card || trait != Pcie))
      accept(view.unit(), trait, std::move(*value));
  }
}

bool Waivers::revoke(const UnitId& unit, Trait trait) {
  return has(unit, trait) && values_.at(unit).erase(trait) > 0;
}

void Waivers::revoke_all(const DeviceId& device) {
  std::erase_if(values_, [&](const auto& entry) { return entry.first.device == device; });
}

bool Waivers::has(const UnitId& unit, Trait trait) const {
  const auto found = values_.find(unit);
  return found != values_.end() && found->second.contains(trait);
}

bool Waivers::covers(const PortView& view, Trait trait) const {
  return has(view.unit(), trait) && values_.at(view.unit()).at(trait) == value_of(trait, view);
}

}  // namespace rdmawatch
