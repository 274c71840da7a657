#include "long_run.hpp"

namespace rdmawatch::test {
namespace {

using namespace script;
using Name = const std::string&;

std::function<void(Episode&, Name)> at_once(Change (*fault)(Name)) {
  return [=](Episode& episode, Name port) { episode.then(0s, fault(port)); };
}

std::function<void(Episode&, Name)> drops_times(int times) {
  return [=](Episode& episode, Name port) {
    for (int drop = 0; drop < times; ++drop) {
      episode.then(episode.between(20s, 3min), drops(port));
      episode.then(episode.between(500ms, 20s), returns(port));
    }
  };
}

bool any(SimulatedNode& /*node*/, Name /*port*/) {
  return true;
}
bool on_cable(SimulatedNode& node, Name port) {
  return node.port(port).info.link_layer != LinkLayer::Unknown;
}
bool on_infiniband(SimulatedNode& node, Name port) {
  return node.port(port).info.link_layer == LinkLayer::InfiniBand;
}
bool on_ethernet(SimulatedNode& node, Name port) {
  return node.port(port).info.link_layer == LinkLayer::Ethernet;
}
bool counts_own_rdma(SimulatedNode& node, Name port) {
  return !node.port(port).wire_only;
}
bool on_bare_metal(SimulatedNode& node, Name port) {
  return node.device(port).pcie.current.has_value();
}
bool behind_switch(SimulatedNode& node, Name port) {
  return !node.device(port).pcie_above.empty();
}

}  // namespace

// clang-format off
const std::vector<PlantedFault>& planted_faults() {
  static const std::vector<PlantedFault> all{
    {"cable pulled", on_cable, at_once(cable_pulled), "RdmaPortDown", "critical", "link_down", 1min, true},
    {"cable dying", on_cable, at_once(cable_dying), "RdmaSymbolErrors", "critical", "bad_cable", 2min, true},
    {"one drop", on_cable, drops_times(1), "RdmaLinkDowned", "warning", "link_dropped", 1min},
    {"flapping", on_cable, drops_times(3), "RdmaPortFlapping", "critical", "bad_cable", 1min},
    {"lanes lost", on_cable, at_once(lanes_lost), "RdmaLinkDegraded", "warning", "degraded_link", 1min, true},
    {"left in INIT", on_infiniband, at_once(left_in_init), "RdmaNoSubnetManager", "critical", "no_subnet_manager", 2min, true},
    {"timeouts amid traffic", counts_own_rdma, at_once(timeouts_amid_traffic), "RdmaRetransmits", "warning", "path_loss", 4min, true},
    {"lossless discards", on_cable, at_once(lossless_discards), "RdmaPacketLoss", "warning", "local_discards", 3min, true},
    {"MTU lowered", on_ethernet, at_once(mtu_lowered), "RdmaConfigMismatch", "warning", "misconfiguration", 7min, true},
    {"GID moved", on_ethernet, at_once(gid_moved), "RdmaConfigMismatch", "warning", "misconfiguration", 7min, true},
    {"PCIe link narrowed", on_bare_metal, at_once(pcie_narrowed), "RdmaPcieDegraded", "warning", "degraded_pcie", 1min, true},
    {"PCIe switch narrowed", behind_switch, at_once(pcie_switch_narrowed), "RdmaPcieDegraded", "warning", "degraded_pcie", 1min, true},
    {"PCIe switch errors", behind_switch, at_once(pcie_switch_errors), "RdmaPcieErrors", "warning", "card_fault", 2min, true},
    {"ACS switched on", behind_switch, at_once(acs_switched_on), "RdmaConfigMismatch", "warning", "misconfiguration", 7min, true},
    {"overheated", on_bare_metal, at_once(overheated), "RdmaOverheating", "critical", "card_fault", 2min, true},
    {"card lost", any, at_once(card_lost), "RdmaDeviceMissing", "critical", "device_missing", 2min},
    {"probe failed", any, at_once(probe_failed), "RdmaDeviceMissing", "critical", "device_missing", 2min, true},
    {"firmware crashed", any, at_once(firmware_crashed), "RdmaDeviceReset", "warning", "card_fault", 1min},
  };
  return all;
}
// clang-format on

}  // namespace rdmawatch::test
