// Which netdev belongs to an RDMA port, and which cables are behind it.
#include <net/if.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

bool is_netdev_name(const std::string& name) {
  return !name.empty() && name.size() < IFNAMSIZ && name.find('/') == std::string::npos;
}

std::vector<std::string> bond_members(const SysfsRoot& root, const std::string& netdev) {
  std::vector<std::string> members;
  const std::string listed = read_attribute(root.netdev(netdev) + "/bonding/slaves").value_or("");
  for (const std::string_view member : split(listed, ' ')) {
    if (is_netdev_name(std::string(member))) members.emplace_back(member);
  }
  std::ranges::sort(members, natural_less);
  return members;
}

// dev_port tells a multi-port card's netdevs apart; a P_Key child shares it, but links to its parent.
std::string netdev_on_same_function(const SysfsRoot& root, const std::string& device, PortNumber port) {
  const std::string directory = root.device(device) + "/device/net/";
  for (const std::string& name : list_directory(directory).value_or({})) {
    const std::string netdev = directory + name;
    if (read_number(netdev + "/dev_port").value_or(0) + 1 != static_cast<std::uint32_t>(port)) continue;
    if (!path_exists(netdev + "/parent")) return name;
  }
  return {};
}

}  // namespace

void adopt_netdev(const SysfsRoot& root, const std::string& netdev, PortInfo& port) {
  if (!is_netdev_name(netdev)) return;
  port.netdev = netdev;
  port.members = bond_members(root, netdev);
}

void find_netdev(const SysfsRoot& root, const std::string& device, PortInfo& port) {
  const auto named_in = [](const std::string& path) { return read_attribute(path).value_or(""); };
  std::string netdev;
  if (port.link_layer != LinkLayer::InfiniBand)
    netdev = named_in(root.port(device, port.number) + "/gid_attrs/ndevs/0");
  if (netdev.empty()) netdev = named_in(root.device(device) + "/parent");
  if (netdev.empty()) netdev = netdev_on_same_function(root, device, port.number);
  adopt_netdev(root, netdev, port);
}

}  // namespace rdmawatch
