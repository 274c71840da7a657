#include "sensor_metrics.hpp"

namespace rdmawatch {

void add_limits(Families& families, const Metric& metric, const Labels& labels, const Limits& limits) {
  const auto add = [&](const char* name, const std::optional<double>& limit) {
    if (limit) families.add_once(metric, labels.with("limit", name), *limit);
  };
  add("high_alarm", limits.high_alarm);
  add("high_warning", limits.high_warning);
  add("low_warning", limits.low_warning);
  add("low_alarm", limits.low_alarm);
}

void add_sensor(Families& families, const Metric& value_metric, const Metric& limit_metric,
                const Labels& labels, const ModuleSensor& sensor, bool per_lane) {
  for (const auto& [lane, value] : sensor.values)
    families.add_once(value_metric, labels.with("lane", per_lane ? std::to_string(lane) : ""), value);
  add_limits(families, limit_metric, labels, sensor.limits);
}

}  // namespace rdmawatch
