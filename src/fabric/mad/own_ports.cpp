#include "own_ports.hpp"

#include <fmt/format.h>
#include <infiniband/umad.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <set>

#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/model/roles.hpp"

namespace rdmawatch::fabric {
namespace {

// As on a virtual function, or on a multi-plane adapter's data port.
constexpr std::uint32_t no_subnet_management = 0x400;

struct LocalPort {
  DevicePort at;
  OwnPort own;
  bool infiniband = false;
  LogicalState state{};
  bool manages = false;
  std::string slot{};  // of a device with one port
  std::optional<DevicePort> management{};

  bool usable() const { return manages || management; }
  bool is_named(const std::string& name) const {
    return name == at.device || name == own.name ||
           (management && name.substr(0, name.find('/')) == management->device);
  }
};

std::string sysfs_text(const std::string& device, const char* file) {
  return read_file(fmt::format("/sys/class/infiniband/{}/{}", device, file), 4096).value_or("");
}

std::string slot_of(const std::string& device) {
  constexpr std::string_view key = "PCI_SLOT_NAME=";
  const std::string uevent = sysfs_text(device, "device/uevent");
  for (const std::string_view line : split(uevent, '\n')) {
    if (line.starts_with(key)) return pci_slot(std::string(line.substr(key.size())));
  }
  return "";
}

std::vector<LocalPort> local_ports() {
  std::vector<LocalPort> ports;
  // Not umad_get_ca_device_list, which needs rdma-core 26. A host can have hundreds of virtual functions.
  constexpr int most_devices = 4096;
  // NOLINTNEXTLINE(*-avoid-c-arrays): the library's own type.
  const auto names = std::make_unique<char[][UMAD_CA_NAME_LEN]>(most_devices);
  const int count = umad_get_cas_names(names.get(), most_devices);
  for (int index = 0; index < count; ++index) {
    const std::string device(names[index], strnlen(names[index], UMAD_CA_NAME_LEN));
    umad_ca_t adapter{};
    if (umad_get_ca(device.c_str(), &adapter) != 0) continue;
    for (const umad_port_t* port : adapter.ports) {
      if (port == nullptr) continue;
      // Without the file that names the link layer, the library says "IB".
      const std::string_view link_layer = port->link_layer;
      ports.push_back({{device, port->portnum},
                       {fmt::format("{}/{}", device, port->portnum), Guid{be64toh(port->port_guid)},
                        Lid{port->sm_lid}, trim(sysfs_text(device, "board_id")) == nvswitch_bridge_board},
                       link_layer == "InfiniBand" || link_layer == "IB",
                       static_cast<LogicalState>(port->state),
                       (be32toh(port->capmask) & no_subnet_management) == 0,
                       adapter.numports == 1 ? slot_of(device) : ""});
    }
    umad_release_ca(&adapter);
  }
  std::ranges::stable_sort(ports, natural_less, [](const LocalPort& port) { return port.at.device; });
  return ports;
}

// The planes of a management device have the GUID of the data port that they belong to.
void fold_planes(std::vector<LocalPort>& ports) {
  std::set<Guid> folded;
  for (LocalPort& port : ports) {
    if (port.manages || !port.infiniband || port.own.guid == Guid{}) continue;
    const LocalPort* best = nullptr;
    for (const LocalPort& plane : ports) {
      if (plane.manages && plane.own.guid == port.own.guid && (best == nullptr || plane.state > best->state))
        best = &plane;
    }
    if (best == nullptr) continue;
    port.management = best->at;
    folded.insert(port.own.guid);
  }
  std::erase_if(ports, [&](const LocalPort& port) { return port.manages && folded.contains(port.own.guid); });
}

void mark_bridges(std::vector<LocalPort>& ports) {
  std::map<std::string, std::size_t> in_slot;
  for (const LocalPort& port : ports) in_slot[port.slot] += port.infiniband && port.manages ? 1 : 0;
  for (LocalPort& port : ports)
    port.own.is_nvswitch_bridge |= !port.slot.empty() && in_slot[port.slot] > most_cables_of_a_card;
}

Error no_port_to_ask(const std::vector<LocalPort>& ports, const std::optional<std::string>& wanted) {
  std::vector<std::string> others;
  bool met_ethernet = false;
  for (const LocalPort& port : ports) {
    if (port.infiniband) others.push_back(port.own.name);
    met_ethernet |= !port.infiniband && (!wanted || port.is_named(*wanted));
  }
  if (!wanted && !others.empty())
    return {
        fmt::format("this machine's only InfiniBand ports are NVSwitch bridges ({}), which lead to its own "
                    "GPUs; to look there all the same, name one with --port",
                    join_some(others)),
        ENODEV};
  std::string message = "this machine has no InfiniBand port" + (wanted ? " " + *wanted : "");
  if (!others.empty()) message += ", only " + join_some(others);
  if (met_ethernet) message += "; an Ethernet (RoCE) port has no subnet to ask";
  return {message, ENODEV};
}

}  // namespace

Result<PortChoice> choose_port(const std::optional<std::string>& wanted) {
  std::vector<LocalPort> ports = local_ports();
  fold_planes(ports);
  mark_bridges(ports);
  const LocalPort* chosen = nullptr;
  for (const LocalPort& port : ports) {
    if (!port.infiniband || (wanted ? !port.is_named(*wanted) : port.own.is_nvswitch_bridge)) continue;
    if (chosen == nullptr ||
        std::pair(port.usable(), port.state) > std::pair(chosen->usable(), chosen->state))
      chosen = &port;
  }
  if (chosen == nullptr) return no_port_to_ask(ports, wanted);
  PortChoice choice{{chosen->own}, chosen->at, chosen->management, !chosen->usable()};
  for (const LocalPort& port : ports) {
    if (&port != chosen && port.infiniband && port.usable() && port.state > LogicalState::Down)
      choice.ports.others.push_back(port.own);
  }
  return choice;
}

}  // namespace rdmawatch::fabric
