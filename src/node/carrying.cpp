#include "carrying.hpp"

#include <deque>

#include "expected_ports.hpp"
#include "rdmawatch/model/known_counters.hpp"
#include "rdmawatch/model/roles.hpp"

namespace rdmawatch {
namespace {

std::vector<Observed> rdma_traffic(const PortView& view) {
  using namespace counters;
  std::vector<Observed> all;
  for (const Counter* counter : {transmit_packets, transmit_bytes, receive_packets, receive_bytes}) {
    for (const Observed& observed : view.observe(*counter)) all.push_back(observed);
  }
  return all;
}

// Which virtual function's ports are in use is not known beforehand.
bool is_hosts_function(const PortView& view) {
  return view.device.entry.function != FunctionKind::Physical;
}

}  // namespace

bool shows_past_use(const PortView& view) {
  if (view.link.layer == LinkLayer::InfiniBand && view.status != nullptr) {
    const bool has_own_cable = !is_hosts_function(view) && view.port.shape != Role::NvswitchBridge;
    if (view.status->has_lid() || (has_own_cable && view.link.linked == true)) return true;
  }
  return std::ranges::any_of(rdma_traffic(view), [](const Observed& seen) { return seen.series.raw > 0; });
}

bool must_be_taken_to_carry(const PortView& view) {
  if (view.up() != true || is_hosts_function(view)) return false;
  return is_switchdev(*view.device.info) || view.device.info->virtual_functions > 0 ||
         (!view.awaits_first_reading() && !view.device.sources[Source::Counters].failure &&
          !view.device.sources[Source::DriverCounters].failure && rdma_traffic(view).empty());
}

bool add_ports_like_carriers(AcceptedInventory& accepted, const Node& node, MonoTime now) {
  std::deque<PortView> carriers;
  std::deque<PortView> others;
  for (const Device* device : node.devices()) {
    for (const auto& [number, port] : device->ports) {
      const PortView view(*device, port, now);
      const AcceptedPort* known = find_accepted(accepted, view.unit());
      // Until its settings are read, a management port looks like any other.
      if (known == nullptr || view.up() != true || is_hosts_function(view) ||
          !device->sources[Source::Dcb].answered || !view.status->rate())
        continue;
      (known->carries_rdma ? carriers : others).push_back(view);
    }
  }
  bool any = false;
  for (const PortView& view : others) {
    if (std::ranges::any_of(carriers, [&](const PortView& carrier) { return are_alike(view, carrier); }))
      accepted.at(view.device.id).ports.at(view.port.info.number).carries_rdma = any = true;
  }
  return any;
}

std::set<UnitId> ports_that_carry_rdma(const RuleContext& context) {
  std::set<UnitId> units;
  for (const Device* device : context.node.devices()) {
    for (const auto& [number, port] : device->ports) {
      const PortView view(*device, port, context.now.mono);
      const AcceptedPort* known = find_accepted(context.accepted, view.unit());
      if (known == nullptr) continue;
      const bool unread = !is_hosts_function(view) && rdma_traffic(view).empty() &&
                          (view.awaits_first_reading() || device->sources[Source::Counters].failure ||
                           device->sources[Source::DriverCounters].failure);
      const bool named =
          std::ranges::any_of(context.settings.virtual_functions,
                              [&](const Selector& selector) {
                                return is_hosts_function(view) && selector.matches(device->entry, port.info);
                              }) ||
          std::ranges::any_of(context.settings.expectations, [&](const Expectation& expected) {
            return expected.match.role != Role::NoRdma && applies_to(context.node, expected, view);
          });
      // A bridge has a LID, but only for managing the NVSwitches.
      if (!named && (port.shape == Role::NvswitchBridge || (!known->carries_rdma && !unread))) continue;
      units.insert(view.unit());
      if (port.first_half) units.insert(*port.first_half);
    }
  }
  return units;
}

bool carried_rdma(const AcceptedPort& port, const DeviceEntry& entry, const HealthSettings& settings) {
  if (port.info.role == Role::NvswitchBridge) return false;
  PortInfo as_shown = port.info;
  if (as_shown.role == Role::Rail && !port.carries_rdma) as_shown.role = Role::NoRdma;
  return port.carries_rdma || settings.names(entry, as_shown);
}

}  // namespace rdmawatch
