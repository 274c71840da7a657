// The audit's findings, and what the probes show.
#include <algorithm>
#include <set>

#include "../measures.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/audit.hpp"
#include "rules.hpp"

namespace rdmawatch {
namespace {

void config_mismatch(RuleRun& run) {
  run.each_port([&](const PortView& view, JudgementBuilder& judgement) {
    const PortAudit audit = audit_port(run.context, view);
    const SourceState& source = view.device.sources[Source::Dcb];
    if (view.up() != true || (source.offered && (audit.settings == nullptr || !source.problems.empty())))
      judgement.unknown();
    // After a restart, the switch has to be heard again before its side is known.
    const bool awaits_switch = audit.settings != nullptr &&
                               std::ranges::any_of(audit.settings->netdevs, [](const NetdevSettings& netdev) {
                                 return netdev.lldp && netdev.lldp->frames == 0;
                               });
    if (awaits_switch && view.now - run.context.started < 3min) judgement.unknown();

    std::vector<std::string> messages;
    const Finding* worst = nullptr;
    for (const Finding& finding : audit.findings) {
      const Subject& subject = finding.subject;
      // RdmaPacketLoss tells of discards, once they are enough to matter, and RdmaNoSubnetManager of a zero
      // GUID.
      if (finding.severity == Severity::Info || subject.part.check == "lossless_discards" ||
          subject.part.check == "zero_guid")
        continue;
      if ((subject.part.check == "roce_without_pfc" || subject.part.check == "no_roce_v2_gid") &&
          !view.port.carries_rdma)
        continue;
      messages.push_back((view.link.bonded && !subject.netdev.empty() ? subject.netdev + ": " : "") +
                         describe(finding));
      if (worst == nullptr) worst = &finding;
    }
    if (worst != nullptr)
      judgement.raise_at(1, join(messages, " "), worst->next_step + " " + run.rule.next_step);
  });
}

void judge_partial_loss(const RuleContext& context, const ProbedPath& path, JudgementBuilder& judgement) {
  // A peer that restarts costs a few.
  constexpr std::uint64_t least_lost = 5;
  constexpr Duration window = 5min;
  judgement.measured({.peer = path.last.peer});
  const MonoTime start = window_start(context.now.mono, window);
  for (const Service service : all_services) {
    const std::uint64_t lost = path.lost_while_answering[service].since(start);
    const double share = static_cast<double>(lost) /
                         static_cast<double>(std::max(lost, path.sent_while_answering[service].since(start)));
    const auto severity = judgement.settings.mildest_fault();
    if (lost < least_lost || share < context.settings.probe_loss_limit || !severity) continue;
    judgement
        .raise(
            *severity, share,
            fmt::format("{} of the {} probes to {} were lost in the last {}, while the others were answered.",
                        format_percent(share), service == Service::Reliable ? "RC" : "UD", path.last.peer,
                        format_duration(window)))
        .on({.peer = path.last.peer});
    return;
  }
}

void judge_answers(const RuleContext& context, const ProbedPath& path, JudgementBuilder& judgement) {
  if (!context.probes.fresh(context.now.mono) || context.booting()) return judgement.unknown();
  if (path.answers()) return judge_partial_loss(context, path, judgement);
  if (path.last.failure.empty()) return judgement.unknown();
  if (const auto severity = judgement.settings.grade(1)) {
    judgement
        .raise(*severity, 1,
               fmt::format("Probes to {} get no answer: {}.", path.last.peer, path.last.failure))
        .on({.peer = path.last.peer});
  }
}

// An alert from before a restart waits for it.
bool awaits_first_report(const RuleContext& context) {
  return context.probes.paths().empty() && context.now.mono - context.started < 10s;
}

void probe_failing(RuleRun& run) {
  const RuleContext& context = run.context;
  const bool awaits_report = awaits_first_report(context);
  run.each_port([&](const PortView& view, JudgementBuilder& judgement) {
    if (awaits_report) judgement.unknown();
    for (const auto& [name, path] : context.probes.paths()) {
      if (path.leaves_by(view.device.entry.name, view.port.info.number))
        judge_answers(context, path, judgement);
    }
  });
  run.judge({}, {}, {}, [&](JudgementBuilder& judgement) {
    if (awaits_report) judgement.unknown();
    for (const auto& [name, path] : context.probes.paths()) {
      // No port's alert covers a path without a device, or one by a virtual function.
      const bool has_port = std::ranges::any_of(context.accepted, [&, &last = path.last](const auto& known) {
        return known.second.entry.name == last.device && (is_watched(known.second, context.settings) ||
                                                          run.judgements.contains({known.first, last.port}));
      });
      if (!has_port) judge_answers(context, path, judgement);
    }
  });
}

// Returns whether it deviates.
bool judge_latency(const Latency& latency, JudgementBuilder& judgement) {
  if (!latency.median || !latency.usual) {
    judgement.unknown();
    return false;
  }
  judgement.measured({.peer = latency.peer});
  const auto severity = judgement.settings.grade(latency.rise());
  if (!severity) return false;
  judgement
      .raise(*severity, latency.rise(),
             fmt::format("The median round trip to {} is {}, {} over the usual {}.", latency.peer,
                         format_latency(*latency.median), format_percent(latency.rise()),
                         format_latency(*latency.usual)))
      .on({.peer = latency.peer});
  return true;
}

void latency_deviation(RuleRun& run) {
  const RuleContext& context = run.context;
  std::set<std::string> judged;
  run.each_port([&](const PortView& view, JudgementBuilder& judgement) {
    if (awaits_first_report(run.context)) judgement.unknown();
    for (const Latency& latency : latencies(run.context, view, judgement.settings.window)) {
      judged.insert(latency.path);
      if (!judge_latency(latency, judgement) && latency.median)
        run.sound_round_trips[latency.path] = *latency.median;
    }
  });
  // `diagnose` needs the usual even where this rule is off.
  for (const auto& [name, path] : context.probes.paths()) {
    if (judged.contains(name)) continue;
    if (const auto median = path.median(context.now.mono, settings_for(run.rule, context.settings).window))
      run.sound_round_trips[name] = *median;
  }
}

}  // namespace

NodeRules network_rules() {
  return {
      {RuleId::ConfigMismatch, config_mismatch},
      {RuleId::ProbeFailing, probe_failing},
      {RuleId::LatencyDeviation, latency_deviation},
  };
}

}  // namespace rdmawatch
