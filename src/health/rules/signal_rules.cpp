// Rules on the quality of the signal on a cable.
#include <algorithm>

#include "rules.hpp"

namespace rdmawatch {
namespace {

constexpr const char* fix_cable =
    "Clean and reseat both ends of the cable; if errors go on, replace it, then try another switch port.";

void judge_symbol_errors(const PortView& view, const Observed& errors, BitRate rate, Case& current) {
  const RuleSettings& settings = current.settings;
  // Over the whole window even before it is full: the ratio can then only rise.
  const auto error_ratio = [&](const Growth& growth, Duration window) {
    const auto count = static_cast<double>(growth.count);
    return count < settings.min_count ? 0 : count / (rate.bits_per_second * to_seconds(window));
  };
  Duration window = settings.window;
  Growth growth = view.growth(errors.series, window);
  std::optional<Severity> severity = settings.grade(error_ratio(growth, window));
  const bool recent = severity.has_value();
  if (!recent && !growth.complete) current.unknown();
  if (!recent && settings.long_window > Duration::zero() && settings.long_warning) {
    window = settings.long_window;
    growth = view.growth(errors.series, window);
    if (error_ratio(growth, window) > *settings.long_warning) severity = Severity::Warning;
  }
  if (!severity) return;

  std::string message =
      fmt::format("{} symbol errors in {}: a bit error ratio of {:.1e} at {}.", growth.count,
                  format_duration(window), error_ratio(growth, window), format_bit_rate(rate));
  const auto damaged =
      view.growth({counters::receive_errors, counters::phy_crc_errors}, settings.window, errors.key.member);
  if (recent && damaged && damaged->count > 0) {
    message += fmt::format(" {} packets arrived damaged.", damaged->count);
    if (settings.critical) severity = Severity::Critical;
  }
  current.raise({*severity, message, fix_cable, {errors.key.member}, errors.series.netdev});
}

void symbol_errors(RuleRun& run) {
  run.each_port([](const PortView& view, Case& current) {
    // Each link layer has its own counter; the other serves where that is absent or stuck.
    auto observed =
        view.observe(view.is_ethernet() ? *counters::phy_symbol_errors : *counters::symbol_errors);
    const bool own_counter_failed = !std::ranges::all_of(observed, &Observed::usable);
    if (std::ranges::none_of(observed, &Observed::usable)) {
      observed = view.observe(view.is_ethernet() ? *counters::symbol_errors : *counters::phy_symbol_errors);
      // An Ethernet port's PMA counter is mostly a constant 0, which is no proof of health.
      if (own_counter_failed && view.is_ethernet()) current.unknown();
    }
    const auto rate = view.cable_rate();
    if (!rate || observed.empty()) return current.unknown();
    for (const Observed& errors : observed) {
      if (errors.usable) {
        judge_symbol_errors(view, errors, *rate, current);
      } else {
        current.unknown();
      }
    }
  });
}

}  // namespace

std::vector<Rule> signal_rules() {
  return {{"RdmaSymbolErrors",
           {.window = 12min,
            .warning = 1e-14,
            .critical = 1e-12,
            .min_count = 3,
            .long_window = 24h,
            .long_warning = 1e-15},
           symbol_errors,
           {"long_window", "long_warning"}}};
}

}  // namespace rdmawatch
