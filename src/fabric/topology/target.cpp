#include "rdmawatch/fabric/topology/target.hpp"

#include <fmt/format.h>

#include <algorithm>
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
    return is_of_host(node.name, text) || is_of_host(node.description, text);
  });
  return found;
}

Error several(const Subnet& subnet, const std::string& text, const std::vector<Target>& found) {
  std::vector<std::string> candidates;
  candidates.reserve(found.size());
  for (const Target& target : found)
    candidates.push_back(
        fmt::format("{} ({})", subnet[target.node].name, to_string(subnet[target.node].guid)));
  return {fmt::format("'{}' fits several nodes: {}", text, join_some(candidates)), EINVAL};
}

}  // namespace

bool is_of_host(const std::string& name, const std::string& host) {
  return name.starts_with(host + " ");
}

Result<std::vector<Target>> find_targets(const Subnet& subnet, const std::string& text) {
  std::vector<Target> found = targets_named(subnet, text);
  const auto slash = text.rfind('/');
  const auto port =
      found.empty() && slash != std::string::npos ? parse_unsigned(text.substr(slash + 1)) : std::nullopt;
  const std::string name = port ? text.substr(0, slash) : text;
  if (port) found = targets_named(subnet, name);
  if (found.empty()) return Error{fmt::format("no node has the LID, GUID or name '{}'", text), ENOENT};
  // Two hosts of one name would have adapters of one name, too.
  std::set<std::string> adapters;
  const bool one_host = std::ranges::all_of(found, [&](const Target& target) {
    const SubnetNode& node = subnet[target.node];
    return node.is_host() && (is_of_host(node.name, name) || is_of_host(node.description, name)) &&
           adapters.insert(node.name).second;
  });
  if (found.size() > 1 && !one_host) return several(subnet, text, found);
  if (!port) return found;
  for (Target& target : found) {
    const SubnetNode& node = subnet[target.node];
    if (*port == 0 || *port >= node.ports.size())
      return Error{fmt::format("{} has no port {}", node.name, *port), ENOENT};
    target = {target.node, static_cast<PortNumber>(*port)};
  }
  return found;
}

Result<Target> find_target(const Subnet& subnet, const std::string& text) {
  const auto found = find_targets(subnet, text);
  if (!found) return found.error();
  if (found->size() > 1) return several(subnet, text, *found);
  return found->front();
}

}  // namespace rdmawatch::fabric
