#include "rdmawatch/fabric/topology/target.hpp"

#include <fmt/format.h>

#include <cerrno>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/topology/names.hpp"

namespace rdmawatch::fabric {
namespace {

std::optional<Lid> parse_written_lid(std::string_view text) {
  constexpr std::size_t longest = std::string_view("0xffff").size();
  const auto number = parse_written_number(text);
  return number && text.size() <= longest ? std::optional(static_cast<Lid>(*number)) : std::nullopt;
}

std::vector<Target> targets_named(const Subnet& subnet, const std::string& text) {
  std::vector<Target> found;
  const auto nodes_where = [&](const auto& matches) {
    for (std::uint32_t index = 0; index < subnet.nodes.size(); ++index) {
      if (matches(subnet.nodes[index])) found.push_back({NodeIndex{index}});
    }
    return !found.empty();
  };
  const auto ports_where = [&](const auto& matches) {
    for (const End end : subnet.addressed) {
      if (matches(subnet.address_of(end))) found.push_back({end.node, unless_whole_node(end.port)});
    }
    return !found.empty();
  };

  const auto lid = parse_written_lid(text);
  if (lid && ports_where([&](const Address& address) {
        return address.has_lid() &&
               static_cast<std::uint32_t>(*lid) - static_cast<std::uint32_t>(address.lid) <
                   address.lid_count();
      })) {
    found[0].lid = lid;
    return found;
  }
  if (nodes_where([&](const SubnetNode& node) { return node.name == text || node.description == text; }))
    return found;
  const auto gid = parse_gid(text);
  const auto guid = gid ? gid->guid : parse_written_guid(text);
  if (guid && (nodes_where([&](const SubnetNode& node) { return node.guid == guid && !gid; }) ||
               ports_where([&](const Address& address) { return address.guid == guid; })))
    return found;
  nodes_where([&](const SubnetNode& node) {
    return node.name.starts_with(text + " ") || node.description.starts_with(text + " ");
  });
  return found;
}

}  // namespace

Result<Target> find_target(const Subnet& subnet, const std::string& text) {
  std::vector<Target> found = targets_named(subnet, text);
  const auto slash = text.rfind('/');
  const auto port =
      found.empty() && slash != std::string::npos ? parse_unsigned(text.substr(slash + 1)) : std::nullopt;
  if (port) found = targets_named(subnet, text.substr(0, slash));
  if (found.empty()) return Error{fmt::format("no node has the LID, GUID or name '{}'", text), ENOENT};
  if (found.size() > 1) {
    std::vector<std::string> candidates;
    candidates.reserve(found.size());
    for (const Target& target : found)
      candidates.push_back(
          fmt::format("{} ({})", subnet[target.node].name, to_string(subnet[target.node].guid)));
    return Error{fmt::format("'{}' fits several nodes: {}", text, join_some(candidates)), EINVAL};
  }
  if (!port) return found[0];
  const SubnetNode& node = subnet[found[0].node];
  if (*port == 0 || *port >= node.ports.size())
    return Error{fmt::format("{} has no port {}", node.name, *port), ENOENT};
  return Target{found[0].node, static_cast<PortNumber>(*port)};
}

}  // namespace rdmawatch::fabric
