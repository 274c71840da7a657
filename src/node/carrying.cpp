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

bool leaves_rdma_to_functions(const PortView& view) {
  return is_switchdev(*view.device.info) || view.device.info->virtual_functions > 0;
}

auto model_of(const PortView& view) {
  return std::tuple(view.port.info.link_layer, view.port.info.board_id, view.port.info.hca_type,
                    view.device.info->pci_model);
}

// After a boot, RoCE rails have carried nothing yet. So where too few ports are rails, those of the same
// model are taken for rails too; and where none is, those of the commonest model.
void add_expected_rails(const RuleContext& context, const Expectation& expected, std::set<UnitId>& carriers) {
  struct Ports {
    std::size_t rails = 0;
    std::vector<UnitId> others;
  };
  std::map<decltype(model_of(std::declval<PortView>())), Ports> by_model;
  std::size_t rails = 0;
  for (const Device* device : context.node.devices()) {
    for (const auto& [number, port] : device->ports) {
      PortInfo by_shape = port.info;
      by_shape.role = port.shape;
      if (!expected.match.matches(device->entry, by_shape)) continue;
      const PortView view(*device, port, context.now.mono);
      Ports& ports = by_model[model_of(view)];
      if (carriers.contains(view.unit())) {
        ++ports.rails;
        ++rails;
      } else {
        ports.others.push_back(view.unit());
      }
    }
  }
  if (by_model.empty() || rails >= expected.active_ports.value_or(1)) return;
  const Ports& likeliest = std::ranges::max_element(by_model, {}, [](const auto& model) {
                             return std::pair(model.second.rails, model.second.others.size());
                           })->second;
  carriers.insert(likeliest.others.begin(), likeliest.others.end());
}

}  // namespace

bool shows_past_use(const PortView& view) {
  if (view.link.layer == LinkLayer::InfiniBand && view.status != nullptr) {
    const bool has_own_cable = !is_hosts_function(view) && view.port.shape != Role::NvswitchBridge;
    if (view.status->has_lid() || (has_own_cable && view.link.linked == true)) return true;
  }
  const auto has_counted = [](const std::vector<Observed>& series) {
    return std::ranges::any_of(series, [](const Observed& seen) { return seen.series.raw > 0; });
  };
  return has_counted(rdma_traffic(view)) ||
         (leaves_rdma_to_functions(view) && (has_counted(view.observe(*counters::phy_transmit_bytes)) ||
                                             has_counted(view.observe(*counters::phy_link_downs))));
}

bool must_be_taken_to_carry(const PortView& view) {
  if (view.up() != true || is_hosts_function(view)) return false;
  return leaves_rdma_to_functions(view) ||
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
            return expected.match.role != Role::NoRdma && expected.match.role != Role::Rail &&
                   applies_to(context.node, expected, view);
          });
      // A bridge has a LID, but only for managing the NVSwitches.
      if (!named && (port.shape == Role::NvswitchBridge || (!known->carries_rdma && !unread))) continue;
      units.insert(view.unit());
      if (port.first_half) units.insert(*port.first_half);
    }
  }
  for (const Expectation& expected : context.settings.expectations) {
    if (expected.match.role == Role::Rail) add_expected_rails(context, expected, units);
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
