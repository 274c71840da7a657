// Which netdev belongs to an RDMA port, and which cables are behind it.
#include <net/if.h>

#include <algorithm>
#include <functional>

#include "rdmawatch/base/text.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

bool is_netdev_name(const std::string& name) {
  return !name.empty() && name.size() < IFNAMSIZ && name.find('/') == std::string::npos;
}

std::vector<std::string> bond_members(const SysfsRoot& root, const std::string& bond) {
  std::vector<std::string> members;
  if (!path_exists(root.netdev(bond) + "/bonding")) return members;
  // The links say the same as bonding/slaves, without waiting for the kernel's network lock.
  constexpr std::string_view lower = "lower_";
  for (const std::string& name : list_directory(root.netdev(bond)).value_or({})) {
    if (name.starts_with(lower)) members.push_back(name.substr(lower.size()));
  }
  const std::string listed =
      members.empty() ? read_attribute(root.netdev(bond) + "/bonding/slaves").value_or("") : "";
  for (const std::string_view name : split(listed, ' ')) members.emplace_back(name);
  std::erase_if(members, std::not_fn(is_netdev_name));
  std::ranges::sort(members, natural_less);
  return members;
}

// dev_port tells a multi-port card's netdevs apart; a P_Key child shares it, but names its parent.
std::string netdev_on_same_function(const SysfsRoot& root, const std::string& device, PortNumber port) {
  const std::string directory = root.device(device) + "/device/net/";
  std::vector<std::string> candidates = list_directory(directory).value_or({});
  std::erase_if(candidates, [&](const std::string& name) {
    return read_number(directory + name + "/dev_port").value_or(0) + 1 != static_cast<std::uint32_t>(port) ||
           path_exists(directory + name + "/parent");
  });
  if (candidates.size() == 1) return candidates.front();
  const auto uplink =
      std::ranges::find_if(candidates, [&](const std::string& name) { return !is_representor(root, name); });
  return uplink == candidates.end() ? "" : *uplink;
}

}  // namespace

// "p0" is a cable; "pf0vf3", "pf0sf1" and "c1pf0" stand for functions.
bool is_representor(const SysfsRoot& root, const std::string& netdev) {
  return read_text(root.netdev(netdev) + "/phys_port_name").find("pf") != std::string::npos;
}

void adopt_netdev(const SysfsRoot& root, const std::string& device, const std::string& netdev,
                  PortInfo& port) {
  if (!is_netdev_name(netdev)) return;
  port.netdev = netdev;
  // IPoIB bonds, and soft-RoCE on one member of a bond, never move RDMA traffic between cables.
  const bool follows_master =
      port.link_layer == LinkLayer::Ethernet && !path_exists(root.device(device) + "/parent");
  const std::string master = follows_master ? link_name(root.netdev(netdev) + "/master") : "";
  const std::string bond = !master.empty() && path_exists(root.netdev(master) + "/bonding") ? master : netdev;
  auto members = bond_members(root, bond);
  // Where members have RDMA devices of their own, the bond joins only the netdevs, and each port keeps its
  // cable.
  const auto others = std::erase_if(members, [&](const std::string& member) {
    const auto owners = list_directory(root.netdev(member) + "/device/infiniband").value_or({});
    return !owners.empty() && std::ranges::count(owners, device) == 0;
  });
  if (others > 0 && members.size() == 1) port.netdev = members.front();
  if (members.empty() || (others > 0 && members.size() == 1)) return;
  port.netdev = bond;
  port.members = std::move(members);
}

void find_netdev(const SysfsRoot& root, const std::string& device, PortInfo& port) {
  const auto named_in = [](const std::string& path) { return read_attribute(path).value_or(""); };
  std::string netdev;
  if (port.link_layer != LinkLayer::InfiniBand)
    netdev = named_in(root.port(device, port.number) + "/gid_attrs/ndevs/0");
  if (netdev.empty()) netdev = named_in(root.device(device) + "/parent");
  if (netdev.empty()) netdev = netdev_on_same_function(root, device, port.number);
  adopt_netdev(root, device, netdev, port);
}

std::vector<Cable> cables_of(const SysfsRoot& root, const ReadRequest& request,
                             std::optional<LinkLayer> layer) {
  std::vector<Cable> cables;
  std::set<std::string> left = request.netdevs;
  for (const PortInfo& port : request.info.ports) {
    if (!request.info.kernel_index || (layer && port.link_layer != layer)) continue;
    for (const std::string& netdev : port.physical_netdevs()) {
      if (left.erase(netdev) > 0 && root.reaches_netdev(netdev)) cables.push_back({port.number, netdev});
    }
  }
  return cables;
}

}  // namespace rdmawatch
