#include "rdmawatch/node/port_meaning.hpp"

namespace rdmawatch {

std::string_view explain_port(const PortInfo& info, const PortStatus& status) {
  const bool ethernet = info.link_layer == LinkLayer::Ethernet;
  if (!status.up().has_value()) return "The state could not be read.";
  if (info.role == Role::Plane) return "One plane of another device's port, which is judged in its place.";
  if (info.representor) return "A representor, which stands for a virtual function and has no cable.";
  if (*status.up()) return "The link is up and can carry traffic.";
  if (status.linked() == true) {
    if (ethernet) return "The link is up, but the netdev is down or has no IP address.";
    if (status.state == LogicalState::Init || status.state == LogicalState::Armed) {
      return "The link is up, but no subnet manager has activated the port.";
    }
    return "The link is up, but the port is not active.";
  }
  // RoCE drivers say Disabled for any lack of carrier.
  if (ethernet) return "No carrier: the cable is out, the netdev is down or the switch port is off.";
  switch (status.physical_state.value_or(PhysicalState::Polling)) {
    case PhysicalState::Disabled:
      return "The port is disabled, by an administrator or for lack of a usable module.";
    case PhysicalState::Training:
    case PhysicalState::ErrorRecovery:
      return "The link is training; if that lasts, the cable is bad or the two ends disagree.";
    case PhysicalState::PhyTest:
      return "The port is in a test mode.";
    default:
      return "No signal from the other end: the cable is out or broken, or the peer is off.";
  }
}

}  // namespace rdmawatch
