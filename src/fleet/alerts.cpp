#include "alerts.hpp"

#include "rdmawatch/health/rules.hpp"

namespace rdmawatch::fleet {
namespace {

Cause cause_of(RuleId rule) {
  using enum RuleId;
  // clang-format off
  switch (rule) {
    case FabricSwitchDown: return Cause::SwitchDown;
    case DeviceMissing: return Cause::DeviceMissing;
    case DriverFault: return Cause::DriverFault;
    case DeviceReset: return Cause::DeviceReset;
    case NoSubnetManager: return Cause::NoSubnetManager;
    case PortDown: case PortFlapping: case LinkDowned: case FabricLinkLost: return Cause::LinkDown;
    case PfcStorm: return Cause::PauseStorm;
    case SymbolErrors: case LinkErrors: case SignalDegraded: case Optics: return Cause::LinkErrors;
    case LinkDegraded: return Cause::LinkDegraded;
    case PcieDegraded: case PcieErrors: case Overheating: return Cause::CardFault;
    case PacketLoss: return Cause::PacketLoss;
    case FabricSubnetManager: case FabricAddressing: case FabricRouting: case FabricPartitions: return Cause::Subnet;
    default: return Cause::Other;
  }
  // clang-format on
}

}  // namespace

Observation observe_alert(const Series& alert, const Cabling& cabling) {
  const Rule* rule = find_builtin_rule(alert["rule"]);
  return {.cause = rule != nullptr ? cause_of(rule->id) : Cause::Other,
          .place = cabling.place_of(alert),
          .severity = parse_severity(alert["severity"]).value_or(Severity::Warning),
          .rule = alert["rule"]};
}

}  // namespace rdmawatch::fleet
