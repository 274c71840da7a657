#include "rdmawatch/node/baseline.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/model/known_counters.hpp"

namespace rdmawatch {
namespace {

using Facts = std::map<std::string, std::string>;

Facts device_facts(const Device& device, MonoTime now) {
  Facts facts{{"name", device.entry.name},
              {"driver", device.entry.driver},
              {"PCI address", device.entry.pci_address}};
  if (device.entry.guid) facts["GUID"] = to_string(*device.entry.guid);
  if (const auto* pcie = device.latest<PcieReading>(Source::Pcie, now);
      pcie != nullptr && pcie->links.current)
    facts["PCIe link"] = to_string(*pcie->links.current);
  if (device.info) {
    facts["firmware"] = device.info->firmware;
    facts["board"] = device.info->board_id;
  }
  return facts;
}

Facts port_facts(const Port& port, const PortStatus* status) {
  Facts facts{{"link layer", std::string(to_string(port.info.link_layer))},
              {"netdev", port.info.netdev},
              {"bond members", join(port.info.members, " ")}};
  for (const auto& [netdev, serial] : port.module_serials)
    facts[port.info.members.empty() ? "cable serial" : "cable serial of " + netdev] = serial;
  for (const auto& [netdev, neighbor] : port.neighbors)
    facts[port.info.members.empty() ? "neighbour" : "neighbour of " + netdev] = neighbor;
  if (status == nullptr) return facts;
  facts["state"] = describe_state(*status);
  if (const auto rate = status->rate()) facts["rate"] = format_bit_rate(*rate);
  if (port.info.link_layer != LinkLayer::InfiniBand || status->linked() != true) return facts;
  if (status->link_rate && status->link_rate->lanes)
    facts["width"] = fmt::format("{}X", *status->link_rate->lanes);
  if (status->lid) facts["LID"] = to_string(*status->lid);
  if (status->sm_lid) facts["subnet manager LID"] = to_string(*status->sm_lid);
  return facts;
}

}  // namespace

std::string_view to_string(BaselineKind kind) {
  constexpr auto names = std::to_array<std::string_view>({"initial", "weekly", "manual"});
  return names.at(static_cast<std::size_t>(kind));
}

std::uint64_t Baseline::delta(const UnitId& unit, const SeriesKey& key, const Series& series) const {
  const auto snapshot = units.find(unit);
  if (snapshot == units.end()) return series.total;
  const auto then = snapshot->second.totals.find(stored_name(key));
  if (then == snapshot->second.totals.end()) return series.total;
  // A total below the baseline's was forgotten and begun again, so all of it is new.
  return series.total >= then->second ? series.total - then->second : series.total;
}

std::vector<UnitDifference> compare(const Baseline& from, const Baseline& to) {
  std::map<UnitId, std::pair<UnitSnapshot, UnitSnapshot>> pairs;
  for (const auto& [unit, snapshot] : from.units) pairs[unit].first = snapshot;
  for (const auto& [unit, snapshot] : to.units) pairs[unit].second = snapshot;

  std::vector<UnitDifference> differences;
  for (auto& [unit, pair] : pairs) {
    auto& [before, after] = pair;
    UnitDifference difference{unit, after.device.empty() ? before.device : after.device};
    // It came and went between the two.
    if (difference.device.empty()) continue;
    if (before.facts.empty() != after.facts.empty()) {
      difference.changes.push_back({"presence", before.facts.empty() ? "absent" : "present",
                                    after.facts.empty() ? "absent" : "present"});
    } else {
      for (const auto& [fact, value] : before.facts) after.facts.try_emplace(fact);
      for (const auto& [fact, value] : after.facts) {
        if (before.facts[fact] != value) difference.changes.push_back({fact, before.facts[fact], value});
      }
    }
    for (const auto& [name, total] : after.totals) {
      const std::uint64_t growth = total >= before.totals[name] ? total - before.totals[name] : total;
      if (const auto key = parse_stored_name(name); key && growth > 0) difference.growth[*key] = growth;
    }
    if (!difference.changes.empty() || !difference.growth.empty())
      differences.push_back(std::move(difference));
  }
  std::ranges::stable_sort(differences, natural_less, &UnitDifference::device);
  return differences;
}

bool is_headline(const Counter& counter) {
  return counter.has_baseline() || &counter == counters::receive_bytes ||
         &counter == counters::transmit_bytes;
}

Status check_baseline_name(std::string_view name) {
  const auto allowed = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '.' || letter == '_' ||
           letter == '-';
  };
  if (name.empty() || name.size() > 64 || !std::ranges::all_of(name, allowed))
    return Error{"a baseline's name is 1 to 64 letters, digits, '.', '_' or '-'", EINVAL};
  if (name == "now")
    return Error{"'now' stands for the present in 'baseline diff', so no baseline may have that name",
                 EINVAL};
  return Done{};
}

Baseline take_baseline(std::string name, BaselineKind kind, const Node& node, Instant now) {
  Baseline baseline{std::move(name), kind, now.wall};
  const auto describe = [&](const UnitId& unit, const Device& device, Facts facts) {
    std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
    baseline.units[unit] = {device.entry.name, {}, std::move(facts)};
  };
  for (const Device* device : node.devices()) {
    describe({device->id, std::nullopt}, *device, device_facts(*device, now.mono));
    for (const auto& [number, port] : device->ports) {
      describe({device->id, number}, *device, port_facts(port, device->status_of(port, now.mono)));
    }
  }
  // Totals start from zero at the first reading, which is where the initial baseline belongs.
  if (kind == BaselineKind::Initial) return baseline;
  for (const auto& [unit, totals] : node.totals()) {
    for (const auto& [series, saved] : totals) {
      if (saved.total > 0) baseline.units[unit].totals[series] = saved.total;
    }
  }
  return baseline;
}

}  // namespace rdmawatch
