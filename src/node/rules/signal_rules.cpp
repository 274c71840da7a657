// Rules on the quality of the signal on a cable.
#include <algorithm>

#include "../measures.hpp"
#include "rules.hpp"

namespace rdmawatch {
namespace {

// Over the whole window even before it is full: the ratio can then only rise.
double error_ratio(const Growth& errors, BitRate rate, Duration window, const RuleSettings& settings) {
  const auto count = static_cast<double>(errors.count);
  return count < settings.min_count ? 0 : count / (rate.bits_per_second * to_seconds(window));
}

// How much longer the errors so far keep the long window over its limit; nothing if it is not over.
std::optional<Duration> long_window_holds(const PortView& view, const Series& errors, BitRate rate,
                                          const RuleSettings& settings) {
  const Duration window = settings.long_window;
  if (window == Duration::zero() || !settings.long_warning) return std::nullopt;
  constexpr int slices = 24;
  std::optional<Duration> left;
  for (int newest = slices; newest > 0; --newest) {
    const Duration stretch = window * newest / slices;
    if (error_ratio(view.growth(errors, stretch), rate, window, settings) <= *settings.long_warning) break;
    left = window - stretch;
  }
  return left;
}

void judge_symbol_errors(const PortView& view, const Observed& errors, WallTime now,
                         JudgementBuilder& current) {
  const RuleSettings& settings = current.settings;
  const BitRate rate = view.cable_rate().value_or(fastest_link);
  Duration window = settings.window;
  Growth growth = view.growth(errors.series, window);
  std::optional<Severity> severity = settings.grade(error_ratio(growth, rate, window, settings));
  const bool recent = severity.has_value();
  if (!recent && !growth.complete) current.unknown();
  std::optional<EvidenceExpiry> expiry;
  if (const auto left = long_window_holds(view, errors.series, rate, settings))
    expiry = EvidenceExpiry{Severity::Warning, now + *left};
  if (!recent && expiry) {
    window = settings.long_window;
    growth = view.growth(errors.series, window);
    severity = Severity::Warning;
  }
  if (!severity) return;

  std::string message = fmt::format("{}{} symbol errors in {}: a bit error ratio of {:.1e} at {}{}.",
                                    errors.series.saturated ? "At least " : "", growth.count,
                                    format_duration(window), error_ratio(growth, rate, window, settings),
                                    view.cable_rate() ? "" : "an assumed ", format_bit_rate(rate));
  const auto damaged =
      view.growth({counters::receive_errors, counters::phy_crc_errors}, settings.window, errors.key.member);
  if (recent && damaged && damaged->count > 0) {
    message += fmt::format(" {} packets arrived damaged.", damaged->count);
    if (settings.critical) severity = Severity::Critical;
  }
  current.raise({*severity, message, fix_cable, {errors.key.member}, errors.series.netdev, expiry});
}

void symbol_errors(RuleRun& run) {
  run.each_link([&](const PortView& view, JudgementBuilder& current) {
    const auto observed = symbol_error_series(view);
    if (view.status == nullptr || view.status->linked() != true || observed.empty()) return current.unknown();
    for (const Observed& errors : observed) {
      if (errors.fresh) judge_symbol_errors(view, errors, run.context.now.wall, current);
      if (!errors.usable) current.unknown();
    }
  });
}

void link_errors(RuleRun& run) {
  run.each_link([&](const PortView& view, JudgementBuilder& current) {
    using namespace counters;
    const RuleSettings& settings = current.settings;
    const auto damaged = damaged_packets(view, settings.window);
    if (!damaged || !damaged->complete) current.unknown();
    current.unknown_if_blind(view, {receive_errors, phy_crc_errors, fec_uncorrectable});
    const std::uint64_t packets = damaged.value_or(Growth{}).count;
    const std::uint64_t grave =
        view.growth({integrity_errors, overrun_errors}, settings.window).value_or(Growth{}).count;
    const auto severity = std::max(settings.grade(static_cast<double>(packets)),
                                   grave > 0 ? settings.mildest_fault() : std::nullopt);
    if (!severity) return;
    // Symbol errors tell the story only if they are as recent and as grave.
    const bool with_symbol_errors =
        view.growth({counters::symbol_errors, phy_symbol_errors}, settings.window).value_or(Growth{}).count >
        0;
    if (with_symbol_errors && run.context.alerts.severity_of("RdmaSymbolErrors", view.unit()) >= severity)
      return current.give_way_to("RdmaSymbolErrors");
    current.raise(
        {*severity,
         fmt::format("In the last {}, damaged packets: {}; link integrity or buffer overrun errors: {}.",
                     format_duration(settings.window), packets, grave),
         fix_cable});
  });
}

void signal_degraded(RuleRun& run) {
  run.each_link([&](const PortView& view, JudgementBuilder& current) {
    if (run.gives_way(view, current, {"RdmaSymbolErrors", "RdmaLinkErrors"})) return;
    // Each repaired block had at least one bad bit.
    auto series = view.observe(*counters::fec_corrected_bits);
    if (series.empty()) series = view.observe(*counters::fec_corrected_blocks);
    const auto rate = view.cable_rate();
    if (!rate) current.unknown();
    current.unknown_if_blind(view, {counters::fec_corrected_bits, counters::fec_corrected_blocks});
    for (const Observed& repaired : series) {
      const Growth growth = view.growth(repaired.series, current.settings.window);
      if (growth.span == Duration::zero()) current.unknown();
      const double share = rate && repaired.usable ? growth.per_second() / rate->bits_per_second : 0;
      if (const auto severity = current.settings.grade(share)) {
        current.raise(
            {*severity,
             fmt::format(
                 "Error correction repairs {:.1e} of the bits. Nothing is lost yet, but the margin is thin.",
                 share),
             "Clean the fibre's ends, and plan to replace the cable.",
             {repaired.key.member},
             repaired.series.netdev});
      }
    }
  });
}

}  // namespace

std::vector<Rule> signal_rules() {
  return {
      {"RdmaSymbolErrors",
       {.window = 12min,
        .warning = 1e-14,
        .critical = 1e-12,
        .min_count = 3,
        .long_window = 24h,
        .long_warning = 1e-15},
       symbol_errors,
       {"long_window", "long_warning"}},
      {"RdmaLinkErrors", {.window = 10min, .warning = 10}, link_errors},
      {"RdmaSignalDegraded", {.hold = 10min, .window = 1min, .warning = 1e-5}, signal_degraded},
  };
}

}  // namespace rdmawatch
