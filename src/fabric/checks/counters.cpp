// What the counters of each cable's two ends say.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "end_evidence.hpp"
#include "findings.hpp"
#include "rdmawatch/health/judgement_builder.hpp"
#include "rdmawatch/model/known_counters.hpp"

namespace rdmawatch::fabric {
namespace {

void check_congestion(FindingCollector& found, End cable, End end, const PortTrend& trend) {
  if (trend.waited == 0) return;
  const CheckName check = "congestion";
  RuleSettings settings = found.settings(check, cable);
  // The floor keeps an idle port out, and lets in one that is so stalled that it sends nothing.
  const double ticks =
      static_cast<double>(trend.waited) /
      std::max({static_cast<double>(trend.packets), settings.min_packet_rate * to_seconds(trend.span), 1.0});
  if (!settings.enabled || !settings.grade(ticks)) return;
  if (EndEvidence(found.context, end, trend).count({counters::transmit_discards}, settings.window) == 0)
    settings.warning = settings.critical = std::nullopt;
  JudgementBuilder judgement(rule_of(RuleId::FabricCongestion), settings, found.cable_subject(cable));
  judgement.raise_at(ticks, fmt::format("{} waits {} ticks for each packet that it sends.",
                                        found.subnet.name_of(end), format_quantity(ticks)));
  Judgement judged = std::move(judgement).finish();
  for (Finding& finding : judged.findings) {
    found.label(finding, *check, cable);
    found.keep(std::move(finding));
  }
}

// "port_symbol_errors 65535" for each counter that is wanted.
template <typename Wanted>
std::vector<std::string> list_counters(const PortCounters& read, Wanted wanted) {
  std::vector<std::string> parts;
  for (const Pma counter : all_pma) {
    if (wanted(counter))
      parts.push_back(fmt::format("{} {}", catalog_row(counter).counter->name, *read.raw(counter)));
  }
  return parts;
}

void check_saturation(FindingCollector& found, End end, const PortCounters& read) {
  const auto stuck = list_counters(read, [&](Pma counter) { return read.saturated(counter); });
  if (!stuck.empty())
    found.on_cable(
        "saturated_counter", end,
        fmt::format("stuck at the maximum at {}: {}.", found.subnet.name_of(end), join(stuck, ", ")));
}

void check_past_errors(FindingCollector& found, End end, const PortCounters& read) {
  const auto counted = list_counters(read, [&](Pma counter) {
    return counter != Pma::TransmitDiscards && catalog_row(counter).counter->moved_by_link_drop &&
           read.raw(counter) > 0U && !read.saturated(counter);
  });
  if (!counted.empty())
    found.on_cable("past_errors", end,
                   fmt::format("{} has counted {}.", found.subnet.name_of(end), join(counted, ", ")));
}

void check_mute_agents(FindingCollector& found) {
  const SubnetSnapshot& snapshot = found.context.snapshot;
  // A broken route or an unknown LID explains silence; a broken route back to this port explains anyone's.
  std::set<End> told(snapshot.unknown_to_administrator.begin(), snapshot.unknown_to_administrator.end());
  for (const RoutingFault& fault : snapshot.routing.faults) {
    for (const auto& [lid, end] : fault.destinations) told.insert(end);
  }
  if (told.contains(found.subnet.local) || !snapshot.has_master()) return;
  for (std::size_t place = 0; place < found.context.counters.size(); ++place) {
    const End agent = found.subnet.addressed_as(found.subnet.linked_ends[place]);
    const PortCounters& counters = found.context.counters[place];
    if (counters.asked && !counters.read() && !counters.busy && !counters.level_guessed &&
        !found.subnet[agent.node].fell_silent && told.insert(agent).second) {
      found.on_port("silent_node", agent,
                    fmt::format("{} (LID {}) gives no counters.",
                                agent.port == PortNumber{} ? found.subnet.name_of(agent)
                                                           : found.subnet.describe_cable(agent),
                                to_string(found.subnet.address_of(agent).lid)));
    }
  }
}

}  // namespace

CounterChecks check_counters(const CheckContext& context) {
  FindingCollector found(context);
  CounterChecks checks;
  const Subnet& subnet = found.subnet;
  std::set<PortId> alerting;
  for (const UnitId& unit : context.alerts.tracked_units()) alerting.insert(port_of(unit));

  for (const End cable : subnet.linked_ends) {
    if (subnet.first_end(cable) != cable) continue;
    std::vector<std::pair<End, const PortTrend*>> sides;
    for (const auto side : {std::optional(cable), subnet[cable].peer}) {
      if (const PortTrend* trend = side ? context.trends.find(id_of(subnet, *side)) : nullptr)
        sides.emplace_back(*side, trend);
    }
    // Nearly every cable has neither errors nor alerts, and then the link rules have nothing to say.
    const bool suspect =
        alerting.contains(id_of(subnet, cable)) ||
        std::ranges::any_of(sides, [](const auto& side) { return side.second->has_errors(); });
    const bool faulty = suspect && check_link_rules(found, cable, checks.judgements);
    for (const auto& [end, trend] : sides) {
      check_congestion(found, cable, end, *trend);
      check_saturation(found, end, trend->last);
      if (context.from_scan && !faulty) check_past_errors(found, end, trend->last);
    }
  }
  for (const CustomRule& custom : context.health.custom_rules) {
    if (custom.on_fabric) check_custom_rule(found, rule_of(custom), checks.judgements[custom.name]);
  }
  check_mute_agents(found);
  if (context.switches != nullptr) check_bounced_switches(found);
  if (context.phy != nullptr) check_phy(found, checks.judgements);
  if (context.failover)
    found.on_subnet("sm_failover", fmt::format("The master subnet manager moved from {} to {}.",
                                               context.failover->from, context.failover->to));
  checks.findings = found.take();
  return checks;
}

}  // namespace rdmawatch::fabric
