#include "rdmawatch/model/device.hpp"

#include <fmt/format.h>

#include <array>
#include <span>

namespace rdmawatch {
namespace {

template <typename Enum>
std::string_view name_in(std::span<const std::string_view> names, Enum value) {
  const auto index = static_cast<std::size_t>(value);
  return index < names.size() ? names[index] : "unknown";
}

}  // namespace

std::vector<std::string> PortInfo::physical_netdevs() const {
  if (is_stand_in() || netdev.empty()) return {};
  return members.empty() ? std::vector{netdev} : members;
}

std::optional<bool> PortStatus::up() const {
  if (state && *state != LogicalState::Active) return false;
  if (linked() == false) return false;
  if (!state) return std::nullopt;
  return true;
}

std::optional<bool> PortStatus::linked() const {
  // Some drivers leave the physical state at 0, which says nothing.
  if (physical_state && physical_state != PhysicalState{}) return physical_state == PhysicalState::LinkUp;
  if (state) return *state >= LogicalState::Init;
  return std::nullopt;
}

std::optional<BitRate> PortStatus::rate() const {
  if (linked() == false || awaits_netdev_speed) return std::nullopt;
  if (netdev_speed) return netdev_speed;
  if (link_rate) return link_rate->rate;
  return std::nullopt;
}

std::string to_string(PortNumber port) {
  return std::to_string(static_cast<std::uint32_t>(port));
}

std::string to_string(Guid guid) {
  return fmt::format("{:#018x}", static_cast<std::uint64_t>(guid));
}

std::string to_string(Lid lid) {
  return std::to_string(static_cast<std::uint32_t>(lid));
}

std::string_view to_string(LinkLayer layer) {
  static constexpr auto names = std::to_array<std::string_view>({"Unknown", "InfiniBand", "Ethernet"});
  return name_in(names, layer);
}

std::string_view to_string(FunctionKind kind) {
  static constexpr auto names = std::to_array<std::string_view>({"pf", "vf", "sf", "smi"});
  return name_in(names, kind);
}

std::string_view to_string(Role role) {
  return name_in(role_names, role);
}

std::string_view to_string(LogicalState state) {
  static constexpr auto names =
      std::to_array<std::string_view>({"NOP", "DOWN", "INIT", "ARMED", "ACTIVE", "ACTIVE_DEFER"});
  return name_in(names, state);
}

std::string_view to_string(PhysicalState state) {
  static constexpr auto names =
      std::to_array<std::string_view>({"unknown", "Sleep", "Polling", "Disabled", "PortConfigurationTraining",
                                       "LinkUp", "LinkErrorRecovery", "Phy Test"});
  return name_in(names, state);
}

std::string pci_slot(const std::string& address) {
  return address.substr(0, address.rfind('.'));
}

std::string describe_state(const PortStatus& status) {
  return fmt::format("{}/{}", status.state ? to_string(*status.state) : "unknown",
                     status.physical_state ? to_string(*status.physical_state) : "unknown");
}

std::string unit_name(std::string_view device, std::optional<PortNumber> port) {
  return port ? fmt::format("{}/{}", device, to_string(*port)) : std::string(device);
}

}  // namespace rdmawatch
