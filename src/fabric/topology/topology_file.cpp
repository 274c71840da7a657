#include "rdmawatch/fabric/topology/topology_file.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rdmawatch::fabric {
namespace {

struct KindWords {
  char letter;
  std::string_view heading;
  std::string_view guid_key;
};

// By NodeKind, from 1.
constexpr std::array<KindWords, 3> kind_words{
    {{'H', "Ca", "caguid"}, {'S', "Switch", "switchguid"}, {'R', "Rt", "rtguid"}}};

const KindWords& words_for(const SubnetNode& node) {
  return kind_words.at(static_cast<std::size_t>(node.kind) - 1);
}

std::string file_id(const SubnetNode& node) {
  return fmt::format("\"{}-{:016x}\"", words_for(node).letter, static_cast<std::uint64_t>(node.guid));
}

// The format has no way to escape a quote.
std::string file_description(const SubnetNode& node) {
  std::string text = node.description;
  std::ranges::replace(text, '"', '\'');
  return '"' + text + '"';
}

std::string port_line(const Subnet& subnet, End end) {
  const auto numbered = [&](End at) {
    const std::string number = fmt::format("[{}]", to_string(at.port));
    return subnet[at.node].is_switch()
               ? number
               : fmt::format("{}({:x}) ", number, static_cast<std::uint64_t>(subnet.address_of(at).guid));
  };
  const End peer = *subnet[end].peer;
  const Address& own = subnet.address_of(end);
  const LinkMode mode = cable_at(subnet, end).mode;
  return fmt::format(
      "{}\t{}{}\t\t# {}{} lid {} {}x{}\n", numbered(end), file_id(subnet[peer.node]), numbered(peer),
      subnet[end.node].is_switch() ? "" : fmt::format("lid {} lmc {} ", to_string(own.lid), own.lmc),
      file_description(subnet[peer.node]), to_string(subnet.address_of(peer).lid),
      static_cast<int>(mode.lanes), mode.speed == Speed::Unknown ? "???" : to_string(mode.speed));
}

}  // namespace

std::string format_topology(const Subnet& subnet, const Serials& serials) {
  std::string text = "#\n# Topology file, written by rdmawatch\n#\n";
  for (std::uint32_t index = 0; index < subnet.nodes.size(); ++index) {
    const SubnetNode& node = subnet.nodes[index];
    const auto guid = static_cast<std::uint64_t>(node.guid);
    text +=
        fmt::format("\nvendid={:#x}\ndevid={:#x}\nsysimgguid={:#x}\n{}={:#x}{}\n{}\t{} {}\t\t# {}",
                    node.vendor, node.model, static_cast<std::uint64_t>(node.system_guid),
                    words_for(node).guid_key, guid, node.is_switch() ? fmt::format("({:x})", guid) : "",
                    words_for(node).heading, node.ports.size() - 1, file_id(node), file_description(node));
    if (const auto& address = node.ports[0].address)
      text += fmt::format(" enhanced port 0 lid {} lmc {}", to_string(address->lid), address->lmc);
    text += '\n';
    for (std::uint32_t port = 1; port < node.ports.size(); ++port) {
      if (node.ports[port].peer) text += port_line(subnet, {NodeIndex{index}, PortNumber{port}});
    }
  }
  // As comments, which other readers of the format pass over.
  if (!serials.empty()) text += '\n';
  for (const auto& [port, serial] : serials)
    text += fmt::format("# serial {}/{} {}\n", to_string(port.guid), to_string(port.port), serial);
  return text;
}

}  // namespace rdmawatch::fabric
