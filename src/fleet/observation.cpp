#include "rdmawatch/fleet/observation.hpp"

#include <fmt/format.h>

#include <array>

#include "rdmawatch/health/rules.hpp"

namespace rdmawatch::fleet {
namespace {

struct CauseInfo {
  std::string_view name;
  std::optional<RuleId> rule;  // whose next step it shares
  std::string_view next_step{};
};

const CauseInfo& info_of(Cause cause) {
  // clang-format off
  static constexpr auto table = std::to_array<CauseInfo>({
    {"switch_down", RuleId::FabricSwitchDown},
    {"device_missing", RuleId::DeviceMissing},
    {"driver_fault", RuleId::DriverFault},
    {"device_reset", RuleId::DeviceReset},
    {"no_subnet_manager", RuleId::NoSubnetManager},
    {"link_down", RuleId::PortFlapping},
    {"node_silent", std::nullopt, "Check the node's console and kernel log. If it ran on, see why rdmawatch there was not scraped."},
    {"pause_storm", RuleId::PfcStorm},
    {"link_errors", RuleId::SymbolErrors},
    {"link_degraded", RuleId::LinkDegraded},
    {"card_fault", RuleId::PcieErrors},
    {"packet_loss", RuleId::PacketLoss},
    {"probes_fail_at_nic", std::nullopt, "Run 'rdmawatch diagnose' on that node, and look at its switch port."},
    {"probes_fail_at_leaf", std::nullopt, "Read that switch's log, and check the counters of its uplinks."},
    {"probes_fail_above_leaves", std::nullopt, "Check the spines, and the counters of the links between the switches."},
    {"subnet", std::nullopt, "Run 'rdmawatch check' with the fabric daemon's socket."},
    {"odd_one_out", std::nullopt, "Run 'rdmawatch diagnose --since TIME --until TIME' on that node."},
    {"connections_given_up", std::nullopt},
    {"other", std::nullopt},
  });
  // clang-format on
  return table.at(static_cast<std::size_t>(cause));
}

std::string with_port(const std::string& name, const std::string& port) {
  return port.empty() ? name : name + "/" + port;
}

}  // namespace

std::pair<std::string, std::string> Place::ends() const {
  const std::string at_switch = with_port(switch_name, switch_port);
  if (node.empty() && device.empty()) return {at_switch, with_port(far_switch, far_port)};
  return {with_port(node + (node.empty() || device.empty() ? "" : " ") + device, port), at_switch};
}

std::string Place::key() const {
  const auto [near, far] = ends();
  return far_switch.empty() ? near : std::min(near, far);
}

std::string describe(const Place& place) {
  const auto [near, far] = place.ends();
  return near + (far.empty() ? "" : " <-> " + far) +
         (place.serial.empty() ? "" : " (serial " + place.serial + ")");
}

std::string_view to_string(Cause cause) {
  return info_of(cause).name;
}

std::string_view to_string(Weight weight) {
  constexpr auto names =
      std::to_array<std::string_view>({"fault", "fault", "hint", "possible", "symptom", "note"});
  return names.at(static_cast<std::size_t>(weight));
}

std::string describe(const Observation& observation) {
  const std::string place = describe(observation.place);
  return place + (place.empty() ? "" : " ") + observation.what + ".";
}

std::string_view next_step_for(const Observation& observation) {
  if (const Rule* rule = find_builtin_rule(observation.rule)) return rule->next_step;
  const CauseInfo& info = info_of(observation.cause);
  return info.rule ? rule_of(*info.rule).next_step : info.next_step;
}

}  // namespace rdmawatch::fleet
