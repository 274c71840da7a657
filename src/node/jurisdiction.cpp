#include "jurisdiction.hpp"

#include "carrying.hpp"
#include "rdmawatch/model/known_counters.hpp"

namespace rdmawatch {
namespace {

bool is_among(RuleId rule, std::initializer_list<RuleId> rules) {
  return std::ranges::count(rules, rule) > 0;
}

bool is_about_the_cable(RuleId rule) {
  using enum RuleId;
  return is_among(rule, {LinkDegraded, PortFlapping, LinkDowned, SymbolErrors, LinkErrors, SignalDegraded,
                         PfcStorm, Congestion, PfcPauseGrowth, Optics, CounterSaturated});
}

// Broken hardware is worth a ticket, whatever it carries.
bool is_about_hardware(RuleId rule) {
  using enum RuleId;
  return is_among(rule,
                  {DeviceMissing, NoSubnetManager, PortDown, PortFlapping, SymbolErrors, LinkErrors, Optics,
                   PcieErrors, Overheating, DriverFault, SourceStale, ProbeFailing, LatencyDeviation});
}

// A cloud takes a guest's front-end function away whenever it services the host.
Severity without_rdma(RuleId rule, Role shape) {
  if (rule == RuleId::Custom) return Severity::Critical;
  return is_about_hardware(rule) && shape != Role::VirtualFunction ? Severity::Warning : Severity::Info;
}

// Those are the physical port's, and each of its functions shows them.
bool repeats_discards(const PortView& view) {
  using namespace counters;
  return view.count({transmit_discards, priority_discards, phy_receive_discards}, 15min) > 0;
}

bool is_unused(const Device& device, MonoTime now) {
  const auto* resources = device.latest<ResourceCounts>(Source::Resources, now);
  return resources != nullptr && resources->contains("ctx") && resources->at("ctx") == 0;
}

}  // namespace

std::optional<PortView> cable_owner(const Node& node, const PortView& view) {
  const auto& half = view.port.first_half;
  const Device* owner = half                 ? node.find(half->device)
                        : view.device.parent ? node.find(*view.device.parent)
                                             : nullptr;
  if (owner == nullptr) return std::nullopt;
  const Port* chosen = nullptr;
  for (const auto& [number, port] : owner->ports) {
    if (port.info.is_stand_in()) continue;
    if (number == view.port.info.number) return PortView(*owner, port, view.now);
    // Which of a switchdev's cables a function uses does not show, so one that is down explains its state.
    if (chosen == nullptr || (port.seen_up && port.status.up() == false)) chosen = &port;
  }
  return chosen != nullptr ? std::optional(PortView(*owner, *chosen, view.now)) : std::nullopt;
}

std::optional<Severity> worst_allowed(RuleId rule, const RuleContext& context, const PortView& view) {
  const Port& port = view.port;
  const bool comes_and_goes = !context.settings.is_physical(view.device);
  if (comes_and_goes && (!port.carries_rdma || rule == RuleId::ConfigMismatch)) return std::nullopt;
  const bool about_the_state = rule == RuleId::PortDown || rule == RuleId::NoSubnetManager;
  if (const auto owner = cable_owner(context.node, view); owner && owner->port.carries_rdma) {
    if (is_about_the_cable(rule) || (rule == RuleId::PacketLoss && repeats_discards(view)) ||
        (about_the_state && owner->up() != true))
      return std::nullopt;
  }
  // Between two pods, a function's netdev is down.
  if (comes_and_goes && (about_the_state || is_about_the_cable(rule)) && is_unused(view.device, view.now))
    return Severity::Info;
  return port.carries_rdma ? Severity::Critical : without_rdma(rule, port.shape);
}

std::optional<Severity> worst_allowed(RuleId rule, const RuleContext& context, const Device& device) {
  if (!context.settings.is_physical(device)) return std::nullopt;
  if (!device.info) return Severity::Critical;
  std::optional<Severity> worst;
  for (const auto& [number, port] : device.ports) {
    if (!port.info.is_stand_in())
      worst = std::max(
          worst, std::optional(port.carries_rdma ? Severity::Critical : without_rdma(rule, port.shape)));
  }
  return worst;
}

Severity worst_allowed_when_gone(const RuleContext& context, const AcceptedDevice& device) {
  Severity worst = Severity::Info;
  for (const auto& [number, port] : device.ports)
    worst = std::max(worst, carried_rdma(port, device.entry, context.settings)
                                ? Severity::Critical
                                : without_rdma(RuleId::DeviceMissing, port.info.role));
  return worst;
}

}  // namespace rdmawatch
