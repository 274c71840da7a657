#include <algorithm>

#include <ranges>
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/model/catalog.hpp"
#include "rdmawatch/model/roles.hpp"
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
  const std::string function = find_pci_function(directory).directory;
  info.pci_model = read_pci_model(function);
  if (const auto numa = read_number(function + "/numa_node"); numa && *numa < INT16_MAX) {
    info.numa_node = static_cast<int>(*numa);
  }
}

std::vector<PortInfo> read_ports(const SysfsRoot& root, const std::string& device,
                                 const std::vector<std::string>& names) {
  std::vector<PortInfo> ports;
  for (const std::string& name : names) {
    const auto number = parse_unsigned(name);
    if (!number || *number > UINT32_MAX || name != std::to_string(*number)) continue;
    PortInfo& port = ports.emplace_back(PortInfo{static_cast<PortNumber>(*number)});
    port.link_layer = read_link_layer(root.port(device, port.number));
    find_netdev(root, device, port);
  }
  return ports;
}

const PortInfo* as_last_read(const ReadRequest& request, PortNumber number) {
  for (const auto* ports : {&request.info.ports, &request.info.excluded_ports}) {
    if (const auto found = std::ranges::find(*ports, number, &PortInfo::number); found != ports->end())
      return &*found;
  }
  return nullptr;
}

// Asking netlink costs a port query, so a netdev that it has named once is not asked about again. `overrule`
// is for switchdev, where every netdev calls itself the first port's.
void confirm_netdev(const SysfsRoot& root, const ReadRequest& request, KernelIndex index, bool overrule,
                    PortInfo& port) {
  const PortInfo* before = as_last_read(request, port.number);
  const std::string known = before != nullptr && request.info.kernel_index ? before->netdev : "";
  if (!port.netdev.empty() && (!root.is_own() || known == port.netdev)) return;
  std::string netdev = known;
  if (!overrule || known.empty() || !before->members.empty() || !path_exists(root.netdev(known))) {
    const auto answer = nldev::query_port(index, port.number);
    if (!answer) return;
    netdev = answer->netdev;
  }
  // The GID table names netdevs of other namespaces too, and our own eth0 is not theirs.
  if (overrule || (netdev.empty() && port.members.empty())) port = {port.number, port.link_layer};
  if (port.netdev.empty()) adopt_netdev(root, request.entry.name, netdev, port);
}

// Where netlink cannot be asked: an uplink that no GID ties to the first port is the last port's, unless a
// GID ties it to another.
void guess_uplink(const SysfsRoot& root, const std::string& device, std::vector<PortInfo>& ports) {
  PortInfo& first = ports.front();
  PortInfo& last = ports.back();
  if (first.netdev.empty() || !read_text(root.port(device, first.number) + "/gid_attrs/ndevs/0").empty() ||
      !glob_matches("p[0-9]", read_text(root.netdev(first.netdev) + "/phys_port_name")))
    return;
  if (std::ranges::count(ports, first.netdev, &PortInfo::netdev) > 1) {
    first = {first.number, first.link_layer};
  } else if (last.netdev.empty()) {
    std::swap(first.netdev, last.netdev);
    std::swap(first.members, last.members);
  }
}

// In switchdev mode each cable comes after a port for each of its functions, of which not all have a netdev.
void mark_representors(const SysfsRoot& root, const ReadRequest& request, bool mlx5,
                       std::vector<PortInfo>& ports) {
  for (PortInfo& port : ports) {
    if (port.link_layer != LinkLayer::Ethernet || port.netdev.empty()) continue;
    const PortInfo* before = as_last_read(request, port.number);
    port.representor = before != nullptr && before->netdev == port.netdev ? before->representor
                                                                          : is_representor(root, port.netdev);
  }
  bool cable_follows = false;
  for (PortInfo& port : std::views::reverse(ports)) {
    if (port.link_layer != LinkLayer::Ethernet) continue;
    port.representor |= mlx5 && cable_follows && port.netdev.empty();
    cable_follows |= !port.netdev.empty();
  }
}

void apply_filter(const ReadRequest& request, DeviceInfo& info) {
  const auto excluded = std::ranges::stable_partition(
      info.ports, [&](const PortInfo& port) { return request.options->filter.admits(request.entry, port); });
  std::ranges::move(excluded, std::back_inserter(info.excluded_ports));
  info.ports.erase(excluded.begin(), excluded.end());
}

unsigned count_virtual_functions(const std::string& directory) {
  // The file sriov_numvfs would wait for the device's lock.
  return static_cast<unsigned>(
      std::ranges::count_if(list_directory(directory + "/device").value_or({}),
                            [](const std::string& name) { return name.starts_with("virtfn"); }));
}

Sample read_inventory(const SysfsRoot& root, const ReadRequest& request) {
  const DeviceEntry& entry = request.entry;
  const std::string directory = root.device(entry.name);
  const auto names = list_directory(directory + "/ports");
  if (!names) return {names.error()};
  DeviceInfo info = request.info;
  info.ports = read_ports(root, entry.name, *names);
  info.excluded_ports.clear();
  if (info.ports.empty()) return {Error{directory + "/ports: no ports", ENOENT}};
  const bool several = info.ports.size() > 1;
  const bool mlx5 = family_of_driver(entry.driver) == "mlx5";
  const bool may_be_switchdev = several && mlx5 && info.ports.front().link_layer == LinkLayer::Ethernet;

  // What is excluded gets no further question, unless the answers decide that.
  if (!request.options->filter.any_selector([&](const Selector& selector) {
        return selector.board_id || selector.hca_type || selector.role ||
               (may_be_switchdev && selector.netdev);
      }))
    apply_filter(request, info);
  if (info.ports.empty()) return {DeviceInfo{.excluded_ports = std::move(info.excluded_ports)}};

  // A device that has only just appeared may still lack some of its files.
  if (info.node_type.empty() || info.hca_type.empty() || info.board_id.empty())
    read_identity(directory, info);
  if (!info.kernel_index) {
    info.kernel_index = confirmed_index(root, entry);
    if (info.kernel_index && several && info.ports.front().link_layer == LinkLayer::InfiniBand)
      info.sub_device = nldev::is_sub_device(*info.kernel_index).value_or(false);
  }
  const bool netlink_knows = info.kernel_index && root.is_own();
  for (PortInfo& port : info.ports) {
    if (info.kernel_index && port.link_layer == LinkLayer::Ethernet)
      confirm_netdev(root, request, *info.kernel_index, may_be_switchdev && netlink_knows, port);
  }
  if (may_be_switchdev && !netlink_knows) guess_uplink(root, entry.name, info.ports);
  if (several) mark_representors(root, request, mlx5, info.ports);
  assign_roles(entry, info);
  apply_filter(request, info);
  if (info.ports.empty()) return {info};

  info.firmware = read_text(directory + "/fw_ver");
  info.description = read_text(directory + "/node_desc");
  if (entry.function == FunctionKind::Physical) info.virtual_functions = count_virtual_functions(directory);
  return {info};
}

}  // namespace

std::unique_ptr<SourceReader> make_inventory_reader(const SysfsRoot& root) {
  return stateless_reader(root, read_inventory);
}

}  // namespace rdmawatch
