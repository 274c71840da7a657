// The audit's findings, and what the probes show.
#include <algorithm>
#include <set>

#include "../measures.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/audit.hpp"
#include "rules.hpp"

namespace rdmawatch {
namespace {

// As a management port, or a bond's standby, on a card that could do RoCE.
bool carries_no_rdma(const RuleContext& context, const PortView& view) {
  auto sent = view.observe(*counters::transmit_packets);
  for (const Observed& bytes : view.observe(*counters::transmit_bytes)) sent.push_back(bytes);
  return !sent.empty() && std::ranges::all_of(sent, [](const Observed& seen) {
    return seen.series.raw == 0 && seen.series.total == 0;
  }) && std::ranges::none_of(context.settings.expectations, [&](const Expectation& entry) {
    return entry.match.matches(view.device.entry, view.port.info);
  });
}

void config_mismatch(RuleRun& run) {
  run.each_link([&](const PortView& view, JudgementBuilder& current) {
    const PortAudit audit = audit_port(view, run.context.settings);
    const SourceState& source = view.device.sources[Source::Dcb];
    if (view.up() != true || (source.offered && (audit.settings == nullptr || !source.problems.empty())))
      current.unknown();
    // After a restart, the switch has to be heard again before its side is known.
    const bool awaits_switch = audit.settings != nullptr &&
                               std::ranges::any_of(audit.settings->netdevs, [](const NetdevSettings& netdev) {
                                 return netdev.lldp && netdev.lldp->frames == 0;
                               });
    if (awaits_switch && view.now - run.context.started < 3min) current.unknown();

    std::vector<std::string> messages;
    std::string_view next_step;
    for (const AuditFinding& finding : audit.findings) {
      // RdmaPacketLoss tells of discards, once they are enough to matter.
      if (finding.severity == Severity::Info || finding.check == "lossless_discards") continue;
      if ((finding.check == "roce_without_pfc" || finding.check == "no_roce_v2_gid") &&
          carries_no_rdma(run.context, view))
        continue;
      messages.push_back(view.port.info.members.empty() || finding.netdev.empty()
                             ? finding.message
                             : finding.netdev + ": " + finding.message);
      if (next_step.empty()) next_step = finding.next_step;
    }
    if (!messages.empty())
      current.raise_at(1, join(messages, " "),
                       fmt::format("{} 'rdmawatch audit' shows both sides.", next_step));
  });
}

void judge_answers(const RuleContext& context, const ProbedPath& path, JudgementBuilder& current) {
  if (!context.probes.fresh(context.now.mono) || context.booting()) return current.unknown();
  if (path.answers()) return current.measured({.peer = path.last.peer});
  if (path.last.failure.empty()) return current.unknown();
  if (const auto severity = current.settings.grade(1)) {
    current.raise({*severity,
                   fmt::format("Probes to {} get no answer: {}.", path.last.peer, path.last.failure),
                   "Check that the peer is up, responds and allows this host; if it does, RDMA traffic is "
                   "being lost on the way.",
                   {.peer = path.last.peer}});
  }
}

// An alert from before a restart waits for it.
bool awaits_first_report(const RuleContext& context) {
  return context.probes.paths().empty() && context.now.mono - context.started < 10s;
}

void probe_failing(RuleRun& run) {
  const RuleContext& context = run.context;
  const bool awaits_report = awaits_first_report(context);
  run.each_port([&](const PortView& view, JudgementBuilder& current) {
    const bool port_down =
        view.up() == false && run.gives_way(view, current, {"RdmaPortDown", "RdmaNoSubnetManager"});
    if (awaits_report) current.unknown();
    for (const auto& [name, path] : context.probes.paths()) {
      if (path.leaves_by(view.device.entry.name, view.port.info.number) && !port_down)
        judge_answers(context, path, current);
    }
  });
  run.judge({}, {}, {}, [&](JudgementBuilder& current) {
    if (awaits_report) current.unknown();
    for (const auto& [name, path] : context.probes.paths()) {
      // No port's alert covers a path without a device, or one by a virtual function.
      const bool has_port = std::ranges::any_of(
          context.accepted,
          [&device = path.last.device](const auto& known) { return known.second.entry.name == device; });
      if (!has_port) judge_answers(context, path, current);
    }
  });
}

// Returns whether it deviates.
bool judge_latency(const Latency& latency, JudgementBuilder& current) {
  if (!latency.median || !latency.usual) {
    current.unknown();
    return false;
  }
  current.measured({.peer = latency.peer});
  const auto severity = current.settings.grade(latency.rise());
  if (!severity) return false;
  current.raise({*severity,
                 fmt::format("The median round trip to {} is {}, {} over the usual {}.", latency.peer,
                             format_latency(*latency.median), format_percent(latency.rise()),
                             format_latency(*latency.usual)),
                 "A queue on the way is filling, or a host is slow to wake: compare other peers, and "
                 "run 'rdmawatch diagnose' at both ends.",
                 {.peer = latency.peer}});
  return true;
}

void latency_deviation(RuleRun& run) {
  const RuleContext& context = run.context;
  std::set<std::string> judged;
  run.each_link([&](const PortView& view, JudgementBuilder& current) {
    if (awaits_first_report(run.context)) current.unknown();
    for (const Latency& latency : latencies(run.context, view, current.settings.window)) {
      judged.insert(latency.path);
      if (!judge_latency(latency, current) && latency.median)
        run.sound_round_trips[latency.path] = *latency.median;
    }
  });
  // `diagnose` needs the usual even where this rule is off.
  for (const auto& [name, path] : context.probes.paths()) {
    if (judged.contains(name)) continue;
    if (const auto median = path.median(context.now.mono, run.general_settings.window))
      run.sound_round_trips[name] = *median;
  }
}

}  // namespace

std::vector<Rule> network_rules() {
  return {
      {"RdmaConfigMismatch", {.hold = 5min, .warning = 1}, config_mismatch},
      {"RdmaProbeFailing", {.hold = 1min, .warning = 1}, probe_failing},
      {"RdmaLatencyDeviation", {.hold = 5min, .window = 1min, .warning = 0.5}, latency_deviation, {}, true},
  };
}

}  // namespace rdmawatch
