#include <fmt/format.h>
#include <algorithm>

#include "examination.hpp"
#include "rdmawatch/health/next_step.hpp"
#include "rdmawatch/model/known_counters.hpp"

namespace rdmawatch {

namespace {

// The longest that any counter was watched in the window.
Growth coverage(const PortView& view, Duration window) {
  Growth best;
  for (const auto& [key, series] : view.port.counters.series()) {
    if (const Growth growth = view.growth(series, window); growth.span > best.span) best = growth;
  }
  return best;
}

Diagnosis diagnose_view(const RuleContext& context, const PortView& view, Duration window,
                        const std::vector<Alert>& alerts) {
  const Duration seen = std::min(coverage(view, window).span, window);
  Examination examination = examine(context, view, window);
  Conclusion conclusion = conclude(context, view, examination, alerts);
  conclusion.next_step =
      with_port_named(conclusion.next_step, unit_name(view.device.entry.name, view.port.info.number));
  add_support(examination.steps, conclusion, view);
  return {view.device.entry.name,
          view.port.info.number,
          window,
          std::move(conclusion),
          std::move(examination.steps),
          alerts,
          seen};
}

// A bad quarter of an hour is lost in the mean of a night, so the time spent alerting is examined by itself.
void look_back(const RuleContext& context, const PastView& view, std::pair<WallTime, WallTime> alerted,
               Diagnosis& diagnosis) {
  const Duration span = coverage(view, history_step).span;
  Diagnosis then = diagnose_view(context, view, std::max(span, history_step), {});
  const std::string when = fmt::format("Between {} and {}", format_dated(alerted.first),
                                       format_dated(std::min(alerted.second, context.now.wall)));
  if (then.conclusion.is_trouble()) {
    diagnosis.conclusion = std::move(then.conclusion);
    diagnosis.conclusion.summary = when + ": " + diagnosis.conclusion.summary;
    diagnosis.steps = std::move(then.steps);
  } else if (const std::uint64_t drops = link_drops(view, history_step)) {
    diagnosis.conclusion = {"link_dropped", "link", true,
                            fmt::format("{} the link dropped {}.{}", when, format_times(drops),
                                        view.knows_state ? " It is up again." : ""),
                            rule_of(RuleId::LinkDowned).next_step};
    mark_drops(diagnosis.steps, drops);
  } else if (!view.knows_state) {
    diagnosis.conclusion = {"unknown", "unknown", false,
                            when + " a rule found trouble, but the counters do not show its cause.",
                            "See 'rdmawatch events' for the alert and the port's state at that time."};
  } else {
    diagnosis.conclusion.summary +=
        fmt::format(" {} a rule found trouble that has ended; 'rdmawatch events' has any alert.", when);
  }
}

// History keeps no states, but an alert that still fires tells of the time since it began.
void take_outage_from(const std::vector<Alert>& alerts, const UnitId& port,
                      std::pair<WallTime, WallTime> period, Diagnosis& diagnosis) {
  for (const Alert& alert : alerts) {
    const bool down = alert.key.is_of(RuleId::PortDown);
    if (alert.key.unit != port || (!down && !alert.key.is_of(RuleId::NoSubnetManager)) ||
        alert.since > period.second || (alert.clearing && alert.clearing->since < period.first))
      continue;
    const std::string state = down ? "down" : "without a subnet manager";
    diagnosis.conclusion = {down ? "link_down" : "no_subnet_manager", "link", down,
                            fmt::format("The port was {} from {} on.", state, format_dated(alert.since)),
                            alert.next_step};
    diagnosis.steps.push_back({"state", {{"port state", Outcome::Trouble, state, std::nullopt, "ACTIVE"}}});
  }
}

Diagnosis diagnose_port(const RuleContext& context, const PortView& view, Duration window,
                        const std::vector<Alert>& alerts, const PastWindows& past) {
  const auto own = past.find(view.unit());
  if (own == past.end()) return diagnose_view(context, view, window, alerts);
  const PastWindow of_device = past.contains({view.device.id}) ? past.at({view.device.id}) : PastWindow{};
  const PastView stored(view, own->second.whole, of_device.whole);
  const Growth in_memory = coverage(view, window);
  const bool history_knows_more = !in_memory.complete && coverage(stored, window).span > in_memory.span;
  Diagnosis diagnosis = diagnose_view(context, history_knows_more ? stored : view, window, alerts);
  const std::string_view cause = diagnosis.conclusion.cause;
  if (own->second.alerted && (cause == "healthy" || cause == "idle"))
    look_back(context, {view, own->second.alerting, of_device.alerting}, *own->second.alerted, diagnosis);
  diagnosis.conclusion.next_step =
      with_port_named(diagnosis.conclusion.next_step, unit_name(diagnosis.device, diagnosis.port));
  if (const auto replaced = context.node.last_replaced(view.device.id); replaced > context.now.wall - window)
    diagnosis.conclusion.summary += fmt::format(
        " The card was replaced at {}, so what came before was the old one's.", format_dated(*replaced));
  return diagnosis;
}

}  // namespace

std::string_view to_string(Outcome outcome) {
  constexpr auto names = std::to_array<std::string_view>({"fine", "trouble", "unmeasured"});
  return names.at(static_cast<std::size_t>(outcome));
}

std::string Conclusion::title() const {
  if (cause == "other_alert" && basis) return basis->key.rule;
  if (cause == "ecn_not_working") return "ECN not working";
  if (cause == "degraded_pcie") return "degraded PCIe link";
  std::string words(cause);
  std::ranges::replace(words, '_', ' ');
  return words;
}

Outcome Step::outcome() const {
  for (const Outcome wanted : {Outcome::Trouble, Outcome::Fine}) {
    if (std::ranges::count(measurements, wanted, &Measurement::outcome) > 0) return wanted;
  }
  return Outcome::Unmeasured;
}

std::vector<Diagnosis> diagnose(const NodeHealth& health, const Selector& which, Duration window, Instant now,
                                const PastWindows& past) {
  const RuleContext context = health.context(now);
  const std::vector<Alert> all_alerts = health.alerts();
  const auto alerts_of = [&](const UnitId& unit) {
    std::vector<Alert> alerts;
    std::ranges::copy_if(all_alerts, std::back_inserter(alerts), [&](const Alert& alert) {
      return alert.key.unit == unit || alert.key.unit == UnitId{unit.device};
    });
    return alerts;
  };
  std::vector<Diagnosis> diagnoses;
  for (const Device* device : context.node.devices()) {
    if (!device->info && which.matches_device(device->entry)) {
      diagnoses.push_back({device->entry.name,
                           std::nullopt,
                           window,
                           {"unknown", "unknown", false, "The device cannot be read.",
                            "Look in the kernel log, and at 'rdmawatch status'."}});
    }
    for (const auto& [number, port] : device->ports) {
      const bool asked_for =
          which.names_ports() || (port.info.role == Role::Plane && which.name == device->entry.name);
      if (!which.matches(device->entry, port.info) || (port.info.is_stand_in() && !asked_for)) continue;
      const PortView view(*device, port, now.mono);
      diagnoses.push_back(diagnose_port(context, view, window, alerts_of(view.unit()), past));
      diagnoses.back().workloads = context.node.workloads().on(view.unit(), now.wall - window, now.wall);
    }
  }
  for (const Alert& alert : all_alerts) {
    // What is missing, and ports that are owed but cannot be told from unused ones.
    const bool missing = alert.key.is_of(RuleId::DeviceMissing);
    if ((!missing && !alert.key.is_of(RuleId::PortDown)) ||
        context.node.find(alert.key.unit.device) != nullptr || !which.matches_device({.name = alert.device}))
      continue;
    diagnoses.push_back({alert.device,
                         alert.key.unit.port,
                         window,
                         {missing ? "device_missing" : "link_down", missing ? "hardware" : "link", true,
                          describe(alert), alert.next_step},
                         {},
                         {alert}});
  }
  for (Diagnosis& diagnosis : diagnoses) diagnosis.until = now.wall;
  return diagnoses;
}

std::vector<Diagnosis> diagnose_past(const NodeHealth& health, const Selector& which,
                                     std::pair<WallTime, WallTime> period, Instant now,
                                     const PastWindows& past) {
  const RuleContext context = health.context(now);
  const auto [since, until] = period;
  const std::vector<Alert> alerts = health.alerts();
  const auto history_of = [&](const UnitId& unit) {
    return past.contains(unit) ? past.at(unit) : PastWindow{};
  };
  std::vector<Diagnosis> diagnoses;
  for (const Device* device : context.node.devices()) {
    for (const auto& [number, port] : device->ports) {
      if (!which.matches(device->entry, port.info) || port.info.is_stand_in()) continue;
      PortView present(*device, port, now.mono);
      present.link.up = present.link.linked = true;
      present.knows_state = false;
      const PastWindow own = history_of(present.unit());
      const PastWindow of_device = history_of({device->id});
      Diagnosis& diagnosis = diagnoses.emplace_back(
          diagnose_view(context, PastView(present, own.whole, of_device.whole), until - since, {}));
      Conclusion& conclusion = diagnosis.conclusion;
      if (diagnosis.seen == Duration::zero())
        conclusion = {"unknown", "unknown", false, "There is no history of that time.",
                      "See 'rdmawatch events' for when the daemon ran."};
      if (conclusion.cause == "idle")
        conclusion = {"idle", "none", false, "The port carried no traffic.",
                      "'rdmawatch events' shows whether it was up."};
      if (own.alerted && conclusion.trouble_class == "none")
        look_back(context, {present, own.alerting, of_device.alerting}, *own.alerted, diagnosis);
      take_outage_from(alerts, present.unit(), period, diagnosis);
      conclusion.next_step = with_port_named(conclusion.next_step, unit_name(device->entry.name, number));
      diagnosis.until = until;
      diagnosis.workloads = context.node.workloads().on(present.unit(), since, until);
    }
  }
  return diagnoses;
}

}  // namespace rdmawatch
