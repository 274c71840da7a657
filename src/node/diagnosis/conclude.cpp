// From symptoms to the likely cause. The first cause that fits wins, so each stands before those that it can
// bring about.
#include <fmt/format.h>

#include <algorithm>

#include "../expected_ports.hpp"
#include "../jurisdiction.hpp"
#include "../measures.hpp"
#include "examination.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/port_meaning.hpp"

namespace rdmawatch {
namespace {

const Alert* first_of(const std::vector<Alert>& alerts, std::initializer_list<RuleId> rules) {
  const auto found = std::ranges::find_if(alerts, [&](const Alert& alert) {
    return std::ranges::any_of(rules, [&](RuleId rule) { return alert.key.is_of(rule); });
  });
  return found == alerts.end() ? nullptr : &*found;
}

Conclusion by_alert(std::string_view cause, std::string_view trouble_class, bool physical, const Alert& alert,
                    const std::string& opening = "") {
  return {cause, trouble_class, physical, opening + describe(alert), alert.next_step, alert};
}

// Its cause lies before the window, or in a counter that only a custom rule reads.
Conclusion by_other_alert(const Alert& alert) {
  const Rule* rule = find_builtin_rule(alert.key.rule);
  Conclusion conclusion = by_alert("other_alert", "unknown", false, alert,
                                   rule != nullptr ? std::string(rule->summary) + " " : "");
  if (conclusion.next_step.empty() || alert.key.is_of(RuleId::PacketLoss))
    conclusion.next_step = "Look at the time when it began, with 'rdmawatch diagnose PORT --since 1h'.";
  return conclusion;
}

const char* switch_counters(const PortView& view) {
  if (view.is_ethernet()) {
    return "on the switch port that faces this host and on the uplinks, check the egress queue drops of the "
           "RoCE class, the ingress "
           "(headroom) drops of its priority, ECN marks, and PFC pauses sent and received";
  }
  if (view.link.layer != LinkLayer::InfiniBand)
    return "ask the network's operator for the drops along the path";
  return "on the switch ports along the path, check PortXmitDiscards and PortXmitWait";
}

Conclusion without_link(const RuleContext& context, const PortView& view, const std::vector<Alert>& alerts) {
  if (!view.up().has_value()) {
    return {"unknown", "unknown", false, "The port's state cannot be read.",
            "Look in the kernel log for firmware timeouts, and at 'rdmawatch status'."};
  }
  const std::string meaning(explain_port(view.port.info, *view.status));
  if (has_zero_guid(view) && view.link.linked == true)
    return {"zero_guid", "link", false, std::string(zero_guid_meaning), std::string(zero_guid_remedy)};
  if (view.link.awaits_subnet_manager)
    return {"no_subnet_manager", "link", false, meaning,
            "Check that a subnet manager runs and can reach this switch (sminfo)."};
  if (const Alert* down = first_of(alerts, {RuleId::PortDown}); down != nullptr && !down->clearing)
    return {"link_down", "link", view.status->linked() == false, down->message, down->next_step};
  const AcceptedPort* accepted = find_accepted(context.accepted, view.unit());
  if (const auto owner = cable_owner(context.node, view);
      owner && owner->up() == false && view.port.carries_rdma) {
    const std::string name = unit_name(owner->device.entry.name, owner->port.info.number);
    return {"link_down", "link", owner->status->linked() == false,
            fmt::format("It uses the cable of {}, which is down.", name),
            fmt::format("See 'rdmawatch diagnose {}'.", name)};
  }
  const bool was_up = accepted != nullptr && accepted->up;
  if (was_up || ports_expected_up(context).contains(view.unit())) {
    const bool training = context.booting() && !view.port.seen_up;
    return {"link_down", "link", view.status->linked() == false,
            fmt::format("The port {}. {}{}", was_up ? "is down" : "should be up, but has never been", meaning,
                        training ? " The node has just booted, so the link may yet come up." : ""),
            rule_of(RuleId::PortDown).next_step};
  }
  return {"unused_port", "none", false, "The port has not been seen up. " + meaning,
          "Nothing, unless it should be cabled; then list it under 'expect:'."};
}

std::optional<Conclusion> physical_cause(const Symptoms& found, const std::vector<Alert>& alerts,
                                         std::string_view trouble_class) {
  const Alert* alert = first_of(alerts, {RuleId::PortFlapping, RuleId::SymbolErrors, RuleId::LinkErrors,
                                         RuleId::SignalDegraded, RuleId::Optics});
  if (!found.cable.empty()) {
    return Conclusion{
        "bad_cable", trouble_class, true,
        fmt::format("This port's own cable or module is bad: {}.", clauses(found.cable, found.loss)),
        rule_of(RuleId::SymbolErrors).next_step};
  }
  if (found.upstream_corruption && alert == nullptr) {
    return Conclusion{"upstream_corruption", "loss", true,
                      fmt::format("This cable {}, but another is bad: {}.",
                                  found.has_traces("physical") ? "has errors below the limit" : "is clean",
                                  clauses(found.upstream_corruption, found.loss)),
                      "Leave this cable alone. Find the switch port on the path whose receive or CRC errors "
                      "grow, and replace its cable."};
  }
  // An older alert on the cable does not explain loss that comes with congestion.
  const bool congested = found.congested() || found.slow_receiver();
  if (alert != nullptr && (!found.loss || !congested))
    return by_alert("bad_cable", trouble_class, true, *alert, "This port's own cable or module is bad. ");
  return std::nullopt;
}

bool discards_some(const Symptoms& found) {
  return found.has_traces("loss") &&
         std::ranges::count(found.below_limit.at("loss"), "discards by this port", &ErrorCount::what) > 0;
}

std::string congestion_seen(const Symptoms& found) {
  return found.has_traces("congestion") ? "congestion only below the limit" : "no congestion";
}

// What was counted, but is no trouble.
std::string traces(const Symptoms& found) {
  std::vector<ErrorCount> lesser;
  for (const char* step : {"physical", "loss"}) {
    if (found.has_traces(step)) std::ranges::copy(found.below_limit.at(step), std::back_inserter(lesser));
  }
  return (lesser.empty() ? "" : " Below the limit: " + clauses(lesser) + ".") +
         (found.old_errors.empty()
              ? ""
              : (found.has_gaps ? " From a time that was not watched: " : " From before this window: ") +
                    clauses(found.old_errors) + ".");
}

std::optional<Conclusion> traffic_cause(const PortView& view, const Symptoms& found) {
  const bool lossy = found.loss.has_value();
  const std::string_view trouble_class = lossy ? "loss" : "congestion";
  const std::string effect =
      found.throughput_fell() ? " Throughput is " + clauses(found.throughput) + "." : "";
  if (found.slow_receiver()) {
    const std::string evidence = clauses(found.pausing_network, found.receiver_stalls, found.loss);
    if (found.pcie_shortfall) {
      return Conclusion{"degraded_pcie", trouble_class, true,
                        fmt::format("{} So the host cannot keep up: {}.{}",
                                    describe({.details = *found.pcie_shortfall}), evidence, effect),
                        std::string(pcie_remedy(*found.pcie_shortfall))};
    }
    return Conclusion{
        "slow_receiver", trouble_class, false,
        fmt::format("This host takes data more slowly than it arrives: {}.{}", evidence, effect),
        "For pauses and PCIe stalls, check NUMA placement, the IOMMU, ACS and memory bandwidth. For missing "
        "buffers, the application must post receives sooner."};
  }
  const auto with_congestion = [&](const auto& before, const auto&... after) {
    return clauses(before, found.marked, found.paused_by_network, found.waiting_to_send, after...);
  };
  if (found.ignored_notifications) {
    return Conclusion{"ecn_not_working", trouble_class, false,
                      fmt::format("Congestion control is off on this NIC: {}.{}",
                                  with_congestion(found.ignored_notifications, found.loss), effect),
                      "Enable ECN's reaction point for the RoCE priority on this NIC."};
  }
  if (found.paused_by_network && found.ecn_silent) {
    return Conclusion{
        "ecn_not_working", trouble_class, false,
        fmt::format(
            "PFC does the work that ECN should: {}, yet no packet was marked and no notification came.{}",
            clauses(found.paused_by_network, found.loss), effect),
        "Enable ECN for the RoCE class on the switches, with a marking threshold below the PFC threshold, "
        "and check that the traffic's DSCP reaches that class."};
  }
  if (lossy && found.congested()) {
    return Conclusion{
        "congestion_loss", "loss", false,
        fmt::format("Congestion-induced loss, most likely from incast or uneven hashing: {}.{}{}",
                    with_congestion(found.loss), effect,
                    found.discards_here()
                        ? ""
                        : fmt::format(" This host {}, so the packets are dropped on a switch.",
                                      discards_some(found) ? "discards too few to explain it"
                                                           : "discards nothing itself")),
        fmt::format("A faster link would not help. First, {}. Then spread the flows (more queue pairs, "
                    "adaptive routing) or mark earlier.",
                    switch_counters(view))};
  }
  if (found.discards_here()) {
    return Conclusion{
        "local_discards", "loss", false,
        fmt::format("Packets are lost here, while the port sees {}: {}.{}", congestion_seen(found),
                    clauses(found.loss), effect),
        view.is_ethernet()
            ? "Check that RoCE uses a priority with PFC on both ends, that its buffer suits the cable's "
              "length, and the MTU."
            : "Check that the MTU suits the path, and look for a stalled port at the far end."};
  }
  if (lossy) {
    return Conclusion{
        "path_loss", "loss", false,
        fmt::format("Packets are lost or reordered on the path, while this port {} and sees {}: {}.{}",
                    found.has_traces("physical") ? "has errors only below the limit" : "is clean",
                    congestion_seen(found), clauses(found.loss), effect),
        fmt::format("Look for a bad link or a lossy class elsewhere: {}, and CRC errors.",
                    switch_counters(view))};
  }
  if (found.congested() && !found.full) {
    return Conclusion{
        "network_congestion", "congestion", false,
        fmt::format("The network is congested: {}.{}",
                    clauses(found.marked, found.paused_by_network, found.waiting_to_send), effect),
        fmt::format("Find the full queue or the slow receiver behind it: {}.", switch_counters(view))};
  }
  if (found.peer_without_buffers) {
    return Conclusion{
        "slow_peer", "congestion", false,
        fmt::format("Another host is the slow receiver: {}.{}", clauses(found.peer_without_buffers), effect),
        "Run 'rdmawatch diagnose' on the peers; the application there must post receives sooner."};
  }
  return std::nullopt;
}

std::optional<Conclusion> bandwidth_cause(const Symptoms& found) {
  if (found.link_shortfall)
    return Conclusion{"degraded_link", "bandwidth", true, describe({.details = *found.link_shortfall}),
                      rule_of(RuleId::LinkDegraded).next_step};
  if (found.pcie_shortfall) {
    return Conclusion{"degraded_pcie", "bandwidth", true, describe({.details = *found.pcie_shortfall}),
                      std::string(pcie_remedy(*found.pcie_shortfall))};
  }
  if (found.uneven_bond) {
    return Conclusion{"uneven_bond", "bandwidth", false,
                      fmt::format("The load is uneven: {}.", clauses(found.uneven_bond)),
                      "Use more queue pairs for each peer, and a hash on the UDP ports (layer3+4) on both "
                      "the host and the switch."};
  }
  if (found.full) {
    return Conclusion{
        "link_full", "bandwidth", false,
        fmt::format("The link is simply full: {}, {}.", clauses(found.throughput),
                    found.has_traces("loss") ? "with loss below the limit" : "without loss"),
        "Nothing is broken. To go faster, spread the traffic over more ports or use a faster link."};
  }
  return std::nullopt;
}

Conclusion with_link(const PortView& view, const Symptoms& found, const std::vector<Alert>& alerts) {
  if (const Alert* fault = first_of(alerts, {RuleId::DriverFault, RuleId::DeviceReset});
      fault != nullptr && fault->severity > Severity::Info)
    return by_alert("card_fault", "hardware", true, *fault);
  if (auto cause = physical_cause(found, alerts, found.loss ? "loss" : "link")) return *cause;
  const Alert* mismatch = first_of(alerts, {RuleId::ConfigMismatch});
  if (mismatch != nullptr && found.loss)
    return {"misconfiguration",
            "loss",
            false,
            fmt::format("{} And packets are lost: {}.", describe(*mismatch), clauses(found.loss)),
            mismatch->next_step,
            *mismatch};
  const Alert* storm = first_of(alerts, {RuleId::PfcStorm});
  if (auto cause = traffic_cause(view, found)) {
    if (storm != nullptr && !storm->clearing) cause->summary.insert(0, "There is a pause storm. ");
    return *cause;
  }
  if (storm != nullptr) {
    return by_alert(storm->key.part.direction == "received" ? "network_congestion" : "slow_receiver",
                    "congestion", false, *storm);
  }
  if (const Alert* fault = first_of(alerts, {RuleId::Overheating, RuleId::PcieErrors}))
    return by_alert("card_fault", "hardware", true, *fault);
  // A link that drops takes its connections with it.
  const Alert* drop = first_of(alerts, {RuleId::LinkDowned});
  if (auto cause = drop == nullptr && !found.link_shortfall && !found.pcie_shortfall
                       ? failure_cause(view, found)
                       : std::nullopt)
    return *cause;
  if (auto cause = bandwidth_cause(found)) return *cause;
  if (const Alert* failing = first_of(alerts, {RuleId::ProbeFailing}))
    return by_alert("peer_unreachable", "loss", false, *failing);
  if (!found.slow_paths.empty()) {
    return {"slow_path", "latency", false, "This port shows no fault, but " + clauses(found.slow_paths) + ".",
            fmt::format("Compare other peers to find the hop that they share; {}.", switch_counters(view))};
  }
  if (mismatch != nullptr) return by_alert("misconfiguration", "none", false, *mismatch);
  if (drop != nullptr) return by_alert("link_dropped", "link", true, *drop);
  if (const Alert* was_down = first_of(alerts, {RuleId::PortDown}))
    return by_alert("link_dropped", "link", true, *was_down, "The port was down. ");
  if (found.blind || first_of(alerts, {RuleId::SourceStale}) != nullptr) {
    return {"unknown", "unknown", false, "The link is up, but too little could be measured to say more.",
            "'rdmawatch diagnose --all' shows what is unmeasured, and 'rdmawatch status' says why."};
  }
  if (!alerts.empty() && alerts.front().severity > Severity::Info) return by_other_alert(alerts.front());
  if (found.stuck) {
    return {"unknown", "unknown", false,
            "An error counter is stuck at its maximum, so a bad cable would not show." + traces(found),
            rule_of(RuleId::CounterSaturated).next_step};
  }
  if (found.idle)
    return {"idle", "none", false, "The port is up and idle, which is no fault." + traces(found),
            "If a job should be using it, check which device the job selects."};
  const std::string carrying = found.throughput ? " It averaged " + clauses(found.throughput) + "." : "";
  return {"healthy", "none", false, "No trouble was measured on this port." + carrying + traces(found),
          found.throughput_fell() ? "If the job is slow, look at its other nodes, and at the job itself."
                                  : "Nothing."};
}

}  // namespace

Conclusion conclude(const RuleContext& context, const PortView& view, const Examination& examination,
                    const std::vector<Alert>& alerts) {
  if (view.port.info.is_stand_in() && view.status != nullptr)
    return {"stand_in", "none", false, std::string(explain_port(view.port.info, *view.status)),
            "Diagnose the port that has the cable."};
  if (view.up() != true) return without_link(context, view, alerts);
  const Symptoms& found = examination.symptoms;
  Conclusion conclusion = with_link(view, found, alerts);
  if (found.given_up && conclusion.cause != "connections_given_up")
    conclusion.summary += " " + given_up_sentence(found);
  return conclusion;
}

}  // namespace rdmawatch
