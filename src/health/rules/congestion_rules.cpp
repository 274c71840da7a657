// Rules on flow control and congestion.
#include <algorithm>

#include "rdmawatch/health/pauses.hpp"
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
                        Case& current) {
  const RuleSettings& settings = current.settings;
  const Growth growth = view.growth(observed.series, settings.window);
  if (!observed.usable || !growth.complete) return current.unknown();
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
  if (const Series* time = view.sibling(*pause.time, observed.key)) {
    const Growth paused = view.growth(*time, settings.window);
    const double share = paused_share(paused.count, paused.span);
    message += fmt::format("; paused {} of the time", format_percent(share));
    severity = settings.grade(share);
  } else if (settings.warning_frame_rate && growth.per_second() >= *settings.warning_frame_rate) {
    severity = Severity::Warning;
  }
  if (!severity && settings.info == 0.0) severity = Severity::Info;
  if (!severity) return;
  current.raise({*severity,
                 message + ".",
                 pause_next_step(pause.direction),
                 {observed.key.member, observed.key.detail, std::string(pause.direction)},
                 observed.series.netdev});
}

void pause_growth(RuleRun& run) {
  run.each_port([](const PortView& view, Case& current) {
    if (view.blind_to({})) current.unknown();
    for (const PauseCounters& pause : pause_counters()) {
      // The most telling counter that this NIC has.
      auto series = view.observe(*pause.frames);
      if (series.empty()) series = view.observe(*pause.time);
      if (series.empty() && pause.merged_frames != nullptr) series = view.observe(*pause.merged_frames);
      for (const Observed& observed : series) judge_pause_growth(view, pause, observed, current);
    }
  });
}

void ecn_marking(RuleRun& run) {
  run.each_port([](const PortView& view, Case& current) {
    const RuleSettings& settings = current.settings;
    const auto marked = view.growth({counters::ecn_marked}, settings.window);
    const auto packets = view.growth({counters::receive_packets}, settings.window);
    if (!marked || !packets || marked->span == Duration::zero()) return current.unknown();
    const auto share = per_packet(*marked, *packets, settings.min_packet_rate);
    if (!share || static_cast<double>(marked->count) < settings.min_count || !settings.grade(*share)) return;
    current.raise_at(
        *share,
        fmt::format("{} of the packets received in the last {} carried an ECN mark.",
                    format_percent(std::min(*share, 1.0)), format_age(marked->span)),
        "A switch queue on the way here stays full: look for incast or uneven hashing across paths.");
  });
}

}  // namespace

std::vector<Rule> congestion_rules() {
  return {
      {"RdmaEcnMarking", {.hold = 5min, .window = 1min, .info = 0.01, .warning = 0.05}, ecn_marking},
      {"RdmaPfcPauseGrowth",
       {.info = 0.0, .warning = 0.05, .min_count = 1, .warning_frame_rate = 1000},
       pause_growth,
       {"warning_frame_rate"}},
  };
}

}  // namespace rdmawatch
