// Rules on links that are up, but slower or less clean than they should be.
#include <fmt/format.h>

#include "../measures.hpp"
#include "rules.hpp"

namespace rdmawatch {
namespace {

void link_degraded(RuleRun& run) {
  run.each_port([&](const PortView& view, JudgementBuilder& judgement) {
    const bool members_training = run.context.booting() && view.link.bonded;
    if (view.up() != true || members_training) return judgement.unknown();
    const auto shortfall = link_shortfall(run.context, view);
    if (!shortfall && !view.status->rate()) judgement.unknown();
    const auto severity = judgement.settings.grade(1);
    if (!shortfall || !severity) return;
    Finding& finding = judgement.raise(*severity, 1, *shortfall);
    finding.next_step += " " + how_to_accept(run.context, view.device.entry, view.port.info.number);
    finding.may_drain = is_proven(*shortfall);
    if (const auto* slow = std::get_if<details::SlowLink>(&*shortfall);
        slow != nullptr && slow->actual.rate && slow->wanted.rate)
      finding.evidence = {Measure::Value, slow->actual.rate->bits_per_second,
                          slow->wanted.rate->bits_per_second};
  });
}

void link_downed(RuleRun& run) {
  run.each_port([&](const PortView& view, JudgementBuilder& judgement) {
    // The link may still be down, as in a shutdown.
    if (view.port.drop_unconfirmed) return judgement.unknown();
    run.judge_link(judge_drops, view, view.unit(), judgement);
  });
}

void signal_degraded(RuleRun& run) {
  run.each_port([&](const PortView& view, JudgementBuilder& judgement) {
    // Each repaired block had at least one bad bit.
    auto series = view.observe(*counters::fec_corrected_bits);
    if (series.empty()) series = view.observe(*counters::fec_corrected_blocks);
    const auto rate = view.link.cable_rate;
    if (!rate) judgement.unknown();
    judgement.unknown_if_blind(view, {counters::fec_corrected_bits, counters::fec_corrected_blocks});
    for (const Observed& repaired : series) {
      const Growth growth = view.growth(repaired.series, judgement.settings.window);
      if (growth.span == Duration::zero()) judgement.unknown();
      const bool enough = static_cast<double>(growth.count) >= judgement.settings.min_count;
      const double share =
          rate && repaired.usable && enough ? bit_error_ratio(growth.per_second(), rate, 1s) : 0;
      if (const auto severity = judgement.settings.grade(share)) {
        judgement
            .raise(*severity, share,
                   fmt::format("Error correction repairs {:.1e} of the bits. Nothing is lost yet, but the "
                               "margin is thin.",
                               share))
            .on({repaired.key.member}, repaired.series.netdev);
      }
    }
  });
}

void retransmitting(RuleRun& run) {
  run.each_port([](const PortView& view, JudgementBuilder& judgement) {
    const RuleSettings& settings = judgement.settings;
    const auto resent = retransmits_to_living_peers(view, settings.window, settings.min_packet_rate);
    if (!resent || !resent->events.complete) judgement.unknown();
    const auto severity = resent ? resent->grade(settings) : std::nullopt;
    const auto stalls =
        severity > Severity::Info ? std::nullopt : stalls_of(view, settings.window, settings.min_packet_rate);
    if (stalls && settings.reaches_warning_count(stalls->weighed())) {
      const auto count = static_cast<double>(stalls->count);
      judgement
          .raise(
              Severity::Warning, count,
              fmt::format("{} {} in the last {}, while the port went on working. Each holds a connection up.",
                          stalls->count, stalls->what, format_duration(settings.window)))
          .evidence = {Measure::Growth, count, *settings.warning_count / stalls->weight, settings.window};
    } else if (severity) {
      const auto ratio = resent->ratio(settings);
      judgement.raise(*severity, *ratio,
                      fmt::format("Retransmissions in the last {}: {}.", format_age(resent->events.span),
                                  describe(*resent, ratio)));
    }
  });
}

template <LinkRule judge>
void on_each_link(RuleRun& run) {
  run.each_link(judge);
}

}  // namespace

NodeRules link_rules() {
  return {
      {RuleId::LinkDegraded, link_degraded},
      {RuleId::PortFlapping, on_each_link<judge_flapping>},
      {RuleId::LinkDowned, link_downed},
      {RuleId::SymbolErrors, on_each_link<judge_symbol_errors>},
      {RuleId::LinkErrors, on_each_link<judge_link_errors>},
      {RuleId::SignalDegraded, signal_degraded},
      {RuleId::PacketLoss, on_each_link<judge_packet_loss>},
      {RuleId::Retransmits, retransmitting},
  };
}

}  // namespace rdmawatch
