#include "rdmawatch/health/own_limits.hpp"

#include <fmt/format.h>

namespace rdmawatch {

Breach breach_of(double value, const Limits& limits) {
  if (limits.high_alarm && value > *limits.high_alarm) return {2, *limits.high_alarm, true};
  if (limits.low_alarm && value < *limits.low_alarm) return {2, *limits.low_alarm};
  if (limits.high_warning && value > *limits.high_warning) return {1, *limits.high_warning, true};
  if (limits.low_warning && value < *limits.low_warning) return {1, *limits.low_warning};
  return {};
}

std::string describe(const std::string& what, double value, const Breach& breach, double scale,
                     const char* unit) {
  return fmt::format("{} is {:.4g} {}, {} its {} limit of {:.4g} {}.", what, value * scale, unit,
                     breach.high ? "above" : "below", breach.level == 2 ? "alarm" : "warning",
                     breach.limit * scale, unit);
}

ModuleBreach worst_breach(const Module& module, bool linked) {
  double worst = 0;
  std::string message;
  const auto look = [&](const ModuleSensor& monitored, const char* what, double scale, const char* unit,
                        bool per_lane) {
    for (const auto& [lane, value] : monitored.values) {
      const Breach breach = breach_of(value, monitored.limits);
      // A lane without light is unplugged, or not in use if the link is up all the same.
      constexpr double dark_watts = 1e-6;
      const auto light = module.receive_watts.values.find(lane);
      const bool in_use =
          linked && (light == module.receive_watts.values.end() || light->second > dark_watts);
      if (breach.level <= worst || (per_lane && !breach.high && !in_use)) continue;
      worst = breach.level;
      message =
          describe(per_lane ? fmt::format("{} on lane {}", what, lane) : what, value, breach, scale, unit);
    }
  };
  look(module.receive_watts, "The light received", 1e3, "mW", true);
  look(module.transmit_watts, "The light sent", 1e3, "mW", true);
  look(module.bias_amperes, "The laser's bias", 1e3, "mA", true);
  look(module.celsius, "The module's temperature", 1, "°C", false);
  look(module.supply_volts, "The module's supply", 1, "V", false);
  return {worst, message};
}

std::string identify(const Module& module) {
  return fmt::format("Module: {} {}, serial {}.", module.vendor, module.part, module.serial);
}

}  // namespace rdmawatch
