#include "rdmawatch/fabric/topology/phy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch::fabric {

std::string to_string(FecMode mode) {
  // PLR is NVIDIA's retransmission on the link.
  constexpr auto names = std::to_array<std::string_view>(
      {"none", "Firecode", "RS(528,514)", "RS(271,257)", "RS(544,514)", "RS(546,516)+PLR", "RS(544,514)",
       "RS(544,514)", "RS(546,516)+PLR", "RS(272,258)", "RS(272,258)", "RS(544,514)+PLR", "RS(544,514)+PLR",
       "RS(271,257)+PLR", "RS(272,258)+PLR", "RS(272,258)+PLR"});
  const auto code = static_cast<std::size_t>(mode);
  return code < names.size() ? std::string(names.at(code)) : fmt::format("mode {}", code);
}

std::string_view to_string(Medium medium) {
  constexpr auto names =
      std::to_array<std::string_view>({"unknown", "active", "optical", "copper", "unplugged"});
  return names.at(static_cast<std::size_t>(medium));
}

std::string_view to_string(ErrorStage stage) {
  constexpr auto names = std::to_array<std::string_view>({"raw", "effective", "symbol"});
  return names.at(static_cast<std::size_t>(stage));
}

double BitErrors::ratio(ErrorStage stage) const {
  return bits == 0 ? 0 : static_cast<double>(at(stage)) / static_cast<double>(bits);
}

std::optional<BitErrors> BitErrors::since(const BitErrors& earlier) const {
  if (counted_for < earlier.counted_for || bits < earlier.bits) return std::nullopt;
  BitErrors growth{counted_for - earlier.counted_for, bits - earlier.bits};
  for (std::size_t stage = 0; stage < errors.size(); ++stage) {
    if (errors.at(stage) < earlier.errors.at(stage)) return std::nullopt;
    growth.errors.at(stage) = errors.at(stage) - earlier.errors.at(stage);
  }
  return growth;
}

std::string HistogramBin::label() const {
  return fewest == most ? std::to_string(most) : fmt::format("{}-{}", fewest, most);
}

std::optional<double> weakest_lane(const ModuleSensor& sensor) {
  std::optional<double> weakest;
  for (const auto& [lane, value] : sensor.values) weakest = std::min(value, weakest.value_or(value));
  return weakest;
}

const PortPhy* PhyReadings::find(PortId port) const {
  const auto found = ports.find(port);
  return found == ports.end() ? nullptr : found->second.get();
}

Serials PhyReadings::serials() const {
  Serials serials;
  for (const auto& [id, port] : ports) {
    if (port->plug && !port->plug->module.serial.empty())
      serials.emplace_hint(serials.end(), id, port->plug->module.serial);
  }
  return serials;
}

bool has_cable(const Subnet& subnet, End end) {
  const auto is_built_in = [&](End side) {
    return subnet[side.node].kind == NodeKind::Adapter && !subnet[side.node].is_host();
  };
  return subnet[end].linked() && !is_built_in(end) && !is_built_in(subnet[end].peer.value_or(end));
}

std::vector<Unchecked> gaps_in(const PhyReadings& readings, const Subnet& subnet, bool every_kind) {
  using enum Standing::Kind;
  std::map<Standing::Kind, std::vector<std::string>> nodes;
  std::vector<std::string> incomplete;
  for (const SubnetNode& node : subnet.nodes) {
    const auto standing = readings.nodes.find(node.guid);
    if (standing == readings.nodes.end()) continue;
    const auto& [kind, disagreement] = standing->second;
    nodes[kind].push_back(kind == Implausible ? fmt::format("{} ({})", node.name, disagreement) : node.name);
    const auto lacks_something = [&](const auto& port) {
      const PortPhy& phy = *port.second;
      return !phy.plug || (!readings.identity_only && (!phy.errors || !phy.fec));
    };
    const auto hardware = readings.switches.find(node.guid);
    if (kind == Readable &&
        (std::any_of(readings.ports.lower_bound({node.guid}),
                     readings.ports.upper_bound({node.guid, no_route}), lacks_something) ||
         (hardware != readings.switches.end() && hardware->second.temperatures.empty())))
      incomplete.push_back(node.name);
  }

  std::vector<Unchecked> gaps;
  const auto note = [&](Standing::Kind kind, std::string_view what) {
    if (nodes.contains(kind))
      gaps.push_back({"signal", fmt::format("{}: {}", what, join_some(nodes.at(kind)))});
  };
  note(Implausible,
       "the registers of these nodes contradict what is known of their ports, and are not believed");
  note(KeyRefused,
       "these nodes offer registers but give none, as with a wrong or missing vendor key (--vs-key-file)");
  note(Silent, "these nodes do not answer when asked for NVIDIA's registers");
  note(Busy, "these nodes were too busy to give their registers");
  if (!incomplete.empty() && (every_kind || readings.identity_only))
    gaps.push_back({"signal", "these nodes gave only some of their registers: " + join_some(incomplete)});
  if (!every_kind) return gaps;
  note(NotOffered, "these nodes do not have NVIDIA's registers");
  note(OutOfReach, "these nodes are not in service, or outside this port's partitions");
  return gaps;
}

}  // namespace rdmawatch::fabric
