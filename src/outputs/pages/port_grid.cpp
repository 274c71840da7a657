// Switches as grids of their ports, which can be read at any size of subnet.
#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/fabric/checks/checks.hpp"
#include "subnet_map.hpp"

namespace rdmawatch {
namespace {

// The style sheet dashes a line into squares this far apart, so a run of like ports is one stroke.
constexpr unsigned port_pitch = 10;

std::string_view kind_of_port(const fabric::Subnet& subnet, fabric::End end) {
  const fabric::SubnetPort& port = subnet[end];
  if (port.peer && !has_cable(subnet, end)) return "";
  if (!port.peer || !port.active()) return "empty";
  return subnet[port.peer->node].is_switch() ? "uplink" : "host";
}

// Odd ports are above even ones, as on a front panel.
Html port_grid(const SubnetMap& map, fabric::NodeIndex node) {
  const auto ports = static_cast<unsigned>(map.subnet[node].ports.size());
  const auto end_at = [&](unsigned number) { return fabric::End{node, PortNumber{number}}; };
  const auto x_at = [](unsigned number) { return (number - 1) / 2 * port_pitch; };
  const auto y_at = [](unsigned number) { return (number - 1) % 2 * port_pitch; };
  std::map<std::string_view, std::string> strokes;
  for (const unsigned row : {1U, 2U}) {
    for (unsigned first = row, next = row; first < ports; first = next) {
      const std::string_view kind = kind_of_port(map.subnet, end_at(first));
      while (next < ports && kind_of_port(map.subnet, end_at(next)) == kind) next += 2;
      if (!kind.empty())
        strokes[kind] += fmt::format("M{} {}H{}", x_at(first) + 1, y_at(first) + port_pitch / 2, x_at(next));
    }
  }
  Html content;
  for (const auto& [kind, path] : strokes) content += element_with("path", {{"class", kind}, {"d", path}});
  for (unsigned number = 1; number < ports; ++number) {
    if (const SubnetMap::Fault* fault = map.fault_at(end_at(number)))
      content += element_with("rect",
                              {{"class", to_string(fault->severity)},
                               {"x", std::to_string(x_at(number))},
                               {"y", std::to_string(y_at(number))},
                               {"width", "10"},
                               {"height", "10"}},
                              element("title", "Port " + std::to_string(number)));
  }
  const unsigned width = ports / 2 * port_pitch;
  return element_with(
      "svg", {{"width", std::to_string(width)}, {"viewBox", fmt::format("0 0 {} {}", width, 2 * port_pitch)}},
      content);
}

Html node_tile(const SubnetMap& map, fabric::NodeIndex node, const std::string& note = "") {
  const auto severity = map.severity_of(node);
  return element("div",
                 element("button", map.label(node)) +
                     (map.subnet[node].is_switch() ? port_grid(map, node) : Html()) +
                     (note.empty() ? Html() : element("small", note)),
                 severity ? fmt::format("tile {}", to_string(*severity)) : "tile");
}

// Whether its other ports are well tells a bad cable from a bad switch.
std::string note_on(const SubnetMap& map, fabric::End end) {
  std::string port = end.port == PortNumber{} ? "" : fmt::format("Port {}. ", to_string(end.port));
  const fabric::SubnetNode& node = map.subnet[end.node];
  if (!node.is_switch()) return port;
  unsigned others = 0;
  for (unsigned number = 1; number < node.ports.size(); ++number)
    others +=
        PortNumber{number} != end.port && map.fault_at({end.node, PortNumber{number}}) != nullptr ? 1 : 0;
  return fmt::format("{}Hosts: {}. Other ports in trouble: {}.", port, map.hosts_on(end.node), others);
}

Html tiles_of(const SubnetMap& map, const std::vector<fabric::NodeIndex>& nodes) {
  Html tiles;
  for (const fabric::NodeIndex node : nodes) tiles += node_tile(map, node);
  return element("div", tiles, "tiles");
}

}  // namespace

Html draw_switches(const SubnetMap& map) {
  constexpr std::size_t most_unfolded = 60;
  if (map.tiers().empty()) return {};
  Html content =
      draw_tiers(map) +
      element("p", element("span", "to a host", "key host") + element("span", "to a switch", "key uplink") +
                       element("span", "no active link", "key empty") +
                       element("span", "warning", "key warning") +
                       element("span", "critical", "key critical") +
                       element("span", "Odd ports are above even ones.", "faint"));
  std::vector<fabric::NodeIndex> troubled;
  std::size_t switches = 0;
  for (const auto& tier : map.tiers()) {
    switches += tier.size();
    std::ranges::copy_if(tier, std::back_inserter(troubled),
                         [&](fabric::NodeIndex node) { return map.severity_of(node).has_value(); });
  }
  std::ranges::stable_sort(troubled, std::greater(),
                           [&](fabric::NodeIndex node) { return map.severity_of(node); });
  if (switches > most_unfolded && !troubled.empty() && 2 * troubled.size() < switches)
    content +=
        disclosure("troubled", fmt::format("In trouble: {}", troubled.size()), tiles_of(map, troubled), true);
  for (std::size_t level = 0; const auto& tier : map.tiers()) {
    const std::string name =
        map.hosts_on(tier.front()) > 0 ? "With hosts" : fmt::format("Tier {}", level + 1);
    content += disclosure(fmt::format("tier{}", ++level), fmt::format("{}: {}", name, tier.size()),
                          tiles_of(map, tier), tier.size() <= most_unfolded);
  }
  return section_element("switches", "Switches", content);
}

Html draw_neighbourhood(const SubnetMap& map, const UnitId& unit) {
  const fabric::Subnet& subnet = map.subnet;
  const fabric::PortId port = fabric::port_of(unit);
  const auto node = subnet.by_guid.find(port.guid);
  if (node == subnet.by_guid.end()) return {};
  fabric::End end = subnet.find(port).value_or(fabric::End{node->second});
  if (const auto linked = std::ranges::lower_bound(subnet.linked_ends, end);
      end.port == PortNumber{} && !subnet[end.node].is_switch() && linked != subnet.linked_ends.end() &&
      linked->node == end.node)
    end = *linked;
  Html picture = node_tile(map, end.node, note_on(map, end));
  if (const auto peer = subnet[end].peer) {
    const std::string serial = map.serial_at(end);
    picture += element("div", map.link_at(end) + (serial.empty() ? "" : ", serial " + serial), "cable") +
               node_tile(map, peer->node, note_on(map, *peer));
  }
  return element("div", picture, "neighbourhood");
}

}  // namespace rdmawatch
