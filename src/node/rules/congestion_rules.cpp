// Rules on flow control and congestion.
#include <algorithm>

#include "../measures.hpp"
#include "rdmawatch/node/pauses.hpp"
#include "rules.hpp"

namespace rdmawatch {
namespace {

std::string pause_next_step(std::string_view direction) {
  return direction == "sent" ? "This host cannot take data as fast as it arrives: check its PCIe link, "
                               "memory bandwidth and NUMA placement."
                             : "The switch is holding this host back: look for incast or a slow receiver "
                               "behind it, and check that ECN marks before PFC pauses.";
}

// The fewest frames in any fifth of the window. A fifth without a reading is joined to the next.
std::uint64_t steady_frames(const PortView& view, const Series& frames, Duration window) {
  constexpr int slices = 5;
  std::uint64_t fewest = UINT64_MAX;
  Growth newer;
  for (int slice = 1; slice <= slices; ++slice) {
    const Growth reach = view.growth(frames, window * slice / slices);
    if (reach.span > newer.span) fewest = std::min(fewest, reach.count - newer.count);
    newer = reach;
  }
  return fewest == UINT64_MAX ? 0 : fewest;
}

void judge_pause_growth(const PortView& view, const PauseCounters& pause, const Observed& observed,
                        JudgementBuilder& judgement) {
  const RuleSettings& settings = judgement.settings;
  const Growth growth = view.growth(observed.series, settings.window);
  if (!observed.usable || !growth.complete) return judgement.unknown();

  const Part part{observed.key.member, observed.key.detail, std::string(pause.direction)};
  judgement.measured(part);
  if (growth.count == 0) return;
  const auto steady = static_cast<double>(steady_frames(view, observed.series, settings.window));
  if (steady == 0 || steady < settings.min_count) return;

  const bool has_frames = observed.key.counter != pause.time;
  std::string message = has_frames ? fmt::format("{} pause frames a second {} throughout the last {}",
                                                 format_quantity(growth.per_second()), pause.direction,
                                                 format_duration(settings.window))
                                   : fmt::format("Pauses {} throughout the last {}", pause.direction,
                                                 format_duration(settings.window));
  std::optional<Severity> severity;
  std::optional<double> share;
  if (const Series* time = view.sibling(*pause.time, observed.key)) {
    const Growth paused = view.growth(*time, settings.window);
    share = paused_share(paused.count, paused.span);
    message += fmt::format("; paused {} of the time", format_percent(*share));
    severity = settings.grade(*share);
  } else if (settings.warning_frame_rate && growth.per_second() >= *settings.warning_frame_rate) {
    severity = Severity::Warning;
  }
  if (!severity && settings.info == 0.0) severity = Severity::Info;
  if (!severity) return;
  Finding& finding = judgement.raise(*severity, share.value_or(growth.per_second()), message + ".")
                         .on(part, observed.series.netdev);
  finding.next_step = pause_next_step(pause.direction);
  if (share) return;
  finding.evidence.measure = Measure::Rate;
  if (severity == Severity::Warning) finding.evidence.limit = settings.warning_frame_rate;
}

// Returns whether it is a storm.
bool judge_pause_time(const PortView& view, const PauseCounters& pause, const Observed& time,
                      JudgementBuilder& judgement) {
  const RuleSettings& settings = judgement.settings;
  // One reading can be a driver catching up on counters that it had cached.
  const Growth paused = view.growth_of_two_readings(time.series, settings.window);
  if (!time.usable || paused.span < settings.window || paused.span <= time.series.last_span) {
    judgement.unknown();
    return false;
  }
  const double share =
      std::min(paused_share(paused.count, paused.span),
               paused_share(paused.count - time.series.last_growth, paused.span - time.series.last_span));
  const auto severity = settings.grade(share);
  if (!severity) return false;
  Finding& finding =
      judgement
          .raise(*severity, share,
                 fmt::format("Pauses {} stopped traffic for {} of the last {}.", pause.direction,
                             format_percent(share), format_age(paused.span)))
          .on({time.key.member, time.key.detail, std::string(pause.direction)}, time.series.netdev);
  finding.next_step = pause_next_step(pause.direction);
  finding.may_drain = pause.direction == "sent";
  return true;
}

void pfc_storm(RuleRun& run) {
  run.each_port([](const PortView& view, JudgementBuilder& judgement) {
    bool sending_storm = false;
    judgement.unknown_if_blind(view, {counters::storm_errors});
    for (const PauseCounters& pause : pause_counters()) {
      for (const Observed& time : view.observe(*pause.time))
        sending_storm |= judge_pause_time(view, pause, time, judgement) && pause.direction == "sent";
    }

    const std::uint64_t cut_off =
        view.count({counters::storm_errors}, std::max<Duration>(judgement.settings.window, 1min));
    const auto severity = judgement.settings.grade(1);
    if (cut_off == 0 || sending_storm || !severity) return;
    judgement
        .raise(*severity, 1,
               fmt::format("The NIC paused the network for so long that it cut pausing off; its storm "
                           "counter grew by {}.",
                           cut_off))
        .on({.direction = "sent"})
        .next_step = pause_next_step("sent");
  });
}

void infiniband_congestion(RuleRun& run) {
  run.each_port([&](const PortView& view, JudgementBuilder& judgement) {
    if (view.port.info.link_layer != LinkLayer::InfiniBand) return;
    RuleSettings settings = judgement.settings;
    const auto waited =
        share_of(view, {counters::transmit_wait}, counters::transmit_packets, settings.window);
    if (waited && waited->events.count == 0) return;
    const auto usual = usual_wait(run.context.usual, view.unit());
    if (!usual || !waited) return judgement.unknown();
    const double ticks = waited->ratio(settings).value_or(0);
    const std::uint64_t dropped = view.count({counters::transmit_discards}, settings.window + settings.hold);
    if (dropped == 0) settings.warning = settings.critical = std::nullopt;
    if (const auto severity = settings.grade(ticks / *usual)) {
      judgement.raise(
          *severity, ticks / *usual,
          fmt::format("Packets wait {:.3g} ticks each to be sent, {:.0f} times the usual; discards: {}.",
                      ticks, ticks / *usual, dropped));
    }
  });
}

void pause_growth(RuleRun& run) {
  run.each_port([&](const PortView& view, JudgementBuilder& judgement) {
    judgement.unknown_if_blind(view, {});
    for (const PauseCounters& pause : pause_counters()) {
      for (const Observed& observed : observe_pauses(view, pause, pause.frames))
        judge_pause_growth(view, pause, observed, judgement);
    }
  });
}

void ecn_marking(RuleRun& run) {
  run.each_port([](const PortView& view, JudgementBuilder& judgement) {
    const RuleSettings& settings = judgement.settings;
    const auto marked = share_of(view, {counters::ecn_marked}, counters::receive_packets, settings.window);
    if (!marked) return judgement.unknown();
    if (const auto severity = marked->grade(settings)) {
      const double share = std::min(*marked->ratio(settings), 1.0);
      judgement.raise(*severity, share,
                      fmt::format("{} of the packets received in the last {} carried an ECN mark.",
                                  format_percent(share), format_age(marked->events.span)));
    }
  });
}

}  // namespace

NodeRules congestion_rules() {
  return {
      {RuleId::PfcStorm, pfc_storm},
      {RuleId::Congestion, infiniband_congestion},
      {RuleId::EcnMarking, ecn_marking},
      {RuleId::PfcPauseGrowth, pause_growth},
  };
}

}  // namespace rdmawatch
