#include "rdmawatch/health/settings.hpp"

#include <algorithm>

#include "rdmawatch/model/node.hpp"

namespace rdmawatch {
std::string_view to_string(Severity severity) {
  constexpr auto names = std::to_array<std::string_view>({"info", "warning", "critical"});
  return names.at(static_cast<std::size_t>(severity));
}

std::optional<Severity> parse_severity(std::string_view name) {
  for (const Severity severity : all_severities) {
    if (to_string(severity) == name) return severity;
  }
  return std::nullopt;
}

Threshold RuleSettings::threshold(Severity severity) const {
  if (severity == Severity::Info) return info;
  return severity == Severity::Warning ? warning : critical;
}

std::optional<Severity> RuleSettings::grade(double value) const {
  std::optional<Severity> worst;
  for (const Severity severity : all_severities) {
    // A threshold of zero means "any at all", never "always".
    if (const Threshold limit = threshold(severity); limit && value >= *limit && value > 0) worst = severity;
  }
  return worst;
}

bool RuleSettings::reaches_warning_count(double events) const {
  return warning && warning_count && events > 0 && events >= std::max(*warning_count, min_count);
}

std::optional<Severity> RuleSettings::mildest_fault() const {
  for (const Severity severity : {Severity::Warning, Severity::Critical, Severity::Info}) {
    if (threshold(severity)) return severity;
  }
  return std::nullopt;
}

bool matches_any_port(const Selector& selector, const Device& device) {
  return std::ranges::any_of(
      device.ports, [&](const auto& port) { return selector.matches(device.entry, port.second.info); });
}

bool HealthSettings::names(const DeviceEntry& entry, const PortInfo& port) const {
  const auto matches = [&](const Selector& selector) { return selector.matches(entry, port); };
  return std::ranges::any_of(virtual_functions, matches) ||
         std::ranges::any_of(expectations, matches, &Expectation::match);
}

bool HealthSettings::is_physical(const Device& device) const {
  return device.entry.function == FunctionKind::Physical ||
         std::ranges::any_of(device.ports,
                             [&](const auto& port) { return names(device.entry, port.second.info); });
}

void RuleTuning::apply_to(RuleSettings& settings) const {
  const auto take = [](const auto& tuned, auto& setting) {
    if (tuned) setting = *tuned;
  };
  // Whoever sets the window means that window, not that and a hidden day as well.
  if (window && *window != settings.window) settings.long_window = {};
  // Likewise, whoever raises the limit of a share wants to hear nothing below it.
  if (warning && settings.warning && *warning > settings.warning) settings.warning_count.reset();
  take(enabled, settings.enabled);
  take(hold, settings.hold);
  take(clear_after, settings.clear_after);
  take(window, settings.window);
  take(info, settings.info);
  take(warning, settings.warning);
  take(critical, settings.critical);
  take(min_count, settings.min_count);
  take(min_packet_rate, settings.min_packet_rate);
  take(long_window, settings.long_window);
  take(long_warning, settings.long_warning);
  take(warning_frame_rate, settings.warning_frame_rate);
  take(warning_count, settings.warning_count);
}

}  // namespace rdmawatch
