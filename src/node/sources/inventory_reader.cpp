#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/sources/rdma_netlink.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

LinkLayer read_link_layer(const std::string& port_directory) {
  const std::string text = read_text(port_directory + "/link_layer");
  if (text == "InfiniBand") return LinkLayer::InfiniBand;
  return text == "Ethernet" ? LinkLayer::Ethernet : LinkLayer::Unknown;
}

// Another root may be a copy from another machine, whose mlx5_0 is not ours.
std::optional<KernelIndex> confirmed_index(const SysfsRoot& root, const DeviceEntry& entry) {
  if (!root.is_own() && !entry.guid) return std::nullopt;
  const auto index = nldev::find_device(entry.name);
  if (!index) return std::nullopt;
  if (!root.is_own() && nldev::node_guid(*index).value_or(Guid{}) != entry.guid) return std::nullopt;
  return *index;
}

// What cannot change while the device stays registered.
void read_identity(const std::string& directory, DeviceInfo& info) {
  const std::string node_type = read_text(directory + "/node_type");
  info.node_type = trim(std::string_view(node_type).substr(node_type.find(':') + 1));
  info.system_image_guid = parse_guid(read_text(directory + "/sys_image_guid"));

  info.hca_type = read_text(directory + "/hca_type");
  info.board_id = read_text(directory + "/board_id");
  info.hardware_revision = read_text(directory + "/hw_rev");
  if (const auto numa = read_number(find_pci_function(directory).directory + "/numa_node");
      numa && *numa < INT16_MAX) {
    info.numa_node = static_cast<int>(*numa);
  }
}

Sample read_inventory(const SysfsRoot& root, const ReadRequest& request) {
  const DeviceEntry& entry = request.entry;
  const auto names = list_directory(root.device(entry.name) + "/ports");
  if (!names) return {names.error()};

  DeviceInfo info = request.info;
  info.ports.clear();
  bool any_port = false;
  for (const std::string& name : *names) {
    const auto number = parse_unsigned(name);
    if (!number || *number > UINT32_MAX || name != std::to_string(*number)) continue;
    any_port = true;
    PortInfo port{static_cast<PortNumber>(*number)};
    port.link_layer = read_link_layer(root.port(entry.name, port.number));
    find_netdev(root, entry.name, port);
    auto& list = request.options->filter.admits(entry, port) ? info.ports : info.excluded_ports;
    list.push_back(std::move(port));
  }
  if (!any_port) return {Error{root.device(entry.name) + "/ports: no ports", ENOENT}};
  if (info.ports.empty()) return {DeviceInfo{.excluded_ports = std::move(info.excluded_ports)}};

  const std::string directory = root.device(entry.name);
  // A device that has only just appeared may still lack some of its files.
  if (info.node_type.empty() || info.hca_type.empty() || info.board_id.empty())
    read_identity(directory, info);
  info.firmware = read_text(directory + "/fw_ver");
  info.description = read_text(directory + "/node_desc");
  if (!info.kernel_index) info.kernel_index = confirmed_index(root, entry);
  for (PortInfo& port : info.ports) {
    if (!info.kernel_index || port.link_layer != LinkLayer::Ethernet) continue;
    // Asking netlink costs a port query, so a netdev that it has confirmed once is not asked about again.
    if (!port.netdev.empty() &&
        (!root.is_own() || std::ranges::count(request.info.ports, port.netdev, &PortInfo::netdev) > 0))
      continue;
    const auto answer = nldev::query_port(*info.kernel_index, port.number);
    if (!answer) continue;
    if (port.netdev.empty()) adopt_netdev(root, entry.name, answer->netdev, port);
    // The GID table names netdevs of other namespaces too, and our own eth0 is not theirs.
    if (answer->netdev.empty() && port.members.empty()) port.netdev.clear();
  }
  // In switchdev mode the cable is port 1, and each function has a further port.
  for (PortInfo& port : info.ports) {
    if (port.number <= PortNumber{1} || port.link_layer != LinkLayer::Ethernet || port.netdev.empty())
      continue;
    const auto known = std::ranges::find(request.info.ports, port.netdev, &PortInfo::netdev);
    port.representor =
        known != request.info.ports.end() ? known->representor : is_representor(root, port.netdev);
  }
  return {info};
}

}  // namespace

std::unique_ptr<SourceReader> make_inventory_reader(const SysfsRoot& root) {
  return stateless_reader(root, read_inventory);
}

}  // namespace rdmawatch
