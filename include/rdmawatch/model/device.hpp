#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <array>
#include "rdmawatch/base/units.hpp"

namespace rdmawatch {

enum class PortNumber : std::uint32_t {};
enum class Guid : std::uint64_t {};
enum class Lid : std::uint32_t {};
// Changes when the kernel registers a device anew, but not when it is renamed.
enum class Registration : std::uint64_t {};

// The number that RDMA netlink knows a device by.
enum class KernelIndex : std::uint32_t {};

enum class LinkLayer { Unknown, InfiniBand, Ethernet };
// `Management` is a sub-device that the kernel makes for sending management datagrams to a card's planes.
enum class FunctionKind { Physical, Virtual, Sub, Management };

// What a port is. docs/hardware.md says how each is recognised.
enum class Role {
  Rail,    // it has a cable of its own
  Shared,  // one of two PCI functions on one cable
  Plane,
  Representor,
  NvswitchBridge,
  VirtualFunction,
  NoRdma,  // it has a cable, but only ever carried other traffic
};
inline constexpr auto role_names = std::to_array<std::string_view>(
    {"rail", "shared", "plane", "representor", "nvswitch_bridge", "virtual_function", "no_rdma"});
enum class LogicalState : std::uint8_t { Nop, Down, Init, Armed, Active, ActiveDefer };
enum class PhysicalState : std::uint8_t {
  Sleep = 1,
  Polling,
  Disabled,
  Training,
  LinkUp,
  ErrorRecovery,
  PhyTest
};

// What a device is remembered by: "pci:0000:3b:00.0", "guid:0x..." or "name:rxe0".
struct DeviceId {
  std::string text;
  auto operator<=>(const DeviceId&) const = default;
};

// A port, or with no number the device as a whole.
struct UnitId {
  DeviceId device;
  std::optional<PortNumber> port;
  auto operator<=>(const UnitId&) const = default;

  // Without a device, it stands for everything.
  bool contains(const UnitId& other) const {
    return device.text.empty() || (device == other.device && (!port || port == other.port));
  }
};

struct NamedUnit {
  UnitId unit;
  std::string device;  // its name
  auto operator<=>(const NamedUnit&) const = default;
};

// What can be learned of a device without calling its driver.
struct DeviceEntry {
  std::string name;
  Registration registration{};
  std::string driver;
  std::string pci_address;
  std::optional<Guid> guid;
  FunctionKind function = FunctionKind::Physical;
  std::string parent_pci_address;  // of a virtual function or sub-function
  bool operator==(const DeviceEntry&) const = default;
};

struct PortInfo {
  PortNumber number{};
  LinkLayer link_layer = LinkLayer::Unknown;
  std::string netdev;                // the bond, where there is one
  std::vector<std::string> members;  // the netdevs under a bond
  bool representor = false;          // switchdev: stands for a virtual function, not for a cable
  // These three are filled in by assign_roles. The card's are here for the sake of selectors.
  Role role = Role::Rail;
  std::string board_id{};
  std::string hca_type{};

  // Its state and counters only repeat another port's, so it is neither judged nor asked for counters.
  bool is_stand_in() const { return representor || role == Role::Plane; }
  // The netdevs that have a cable of their own.
  std::vector<std::string> physical_netdevs() const;
  bool operator==(const PortInfo&) const = default;
};

struct DeviceInfo {
  std::string node_type;
  std::optional<Guid> system_image_guid;
  std::string firmware;
  std::string description;
  std::string hca_type;
  std::string board_id;
  std::string hardware_revision;
  std::optional<int> numa_node;
  std::optional<KernelIndex> kernel_index;  // set only if the running kernel confirms the device
  std::vector<PortInfo> ports;
  std::vector<PortInfo> excluded_ports;
  std::string pci_model{};  // vendor, device and subsystem
  unsigned virtual_functions = 0;
  bool sub_device = false;  // the kernel says so, whatever the listing took it for
  bool operator==(const DeviceInfo&) const = default;
};

// The `rate` file: "400 Gb/sec (4X NDR)".
struct LinkRate {
  BitRate rate;
  std::optional<unsigned> lanes;
  std::string generation;
  bool operator==(const LinkRate&) const = default;
};

struct BondMember {
  std::string netdev;
  std::optional<bool> up;
  bool operator==(const BondMember&) const = default;
};

struct PortStatus {
  PortNumber number{};
  std::optional<LogicalState> state;
  std::optional<PhysicalState> physical_state;
  std::optional<LinkRate> link_rate;
  // These two are the model's to fill in, from the speed source.
  std::optional<BitRate> netdev_speed;
  bool awaits_netdev_speed = false;
  std::optional<Lid> lid;
  std::optional<Lid> sm_lid;
  std::optional<unsigned> lmc;
  std::optional<unsigned> sm_service_level;
  std::optional<std::uint32_t> capability_mask;
  std::string default_gid;
  std::vector<BondMember> members;

  // ACTIVE and LinkUp.
  std::optional<bool> up() const;
  // Whether the cable carries a trained link, whatever the subnet manager has done with it.
  std::optional<bool> linked() const;
  // Nothing without a link, when drivers report made-up rates.
  std::optional<BitRate> rate() const;
  // A port keeps its LID while it is down, until the card is reset.
  bool has_lid() const { return lid > Lid{0} && lid < Lid{0xc000}; }
  bool operator==(const PortStatus&) const = default;
};

std::string to_string(PortNumber port);
std::string to_string(Guid guid);
std::string to_string(Lid lid);
std::string_view to_string(LinkLayer layer);
std::string_view to_string(FunctionKind kind);
std::string_view to_string(Role role);
std::string_view to_string(LogicalState state);
std::string_view to_string(PhysicalState state);
// "0000:18:00", of the function "0000:18:00.1".
std::string pci_slot(const std::string& address);
// "ACTIVE/LinkUp"
std::string describe_state(const PortStatus& status);
// "mlx5_0/1", or "mlx5_0" without a port.
std::string unit_name(std::string_view device, std::optional<PortNumber> port);

}  // namespace rdmawatch
