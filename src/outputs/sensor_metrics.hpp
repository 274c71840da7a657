#pragma once

#include "rdmawatch/model/hardware_health.hpp"
#include "rdmawatch/outputs/families.hpp"

namespace rdmawatch {

void add_limits(Families& families, const Metric& metric, const Labels& labels, const Limits& limits);
void add_sensor(Families& families, const Metric& value_metric, const Metric& limit_metric,
                const Labels& labels, const ModuleSensor& sensor, bool per_lane);

}  // namespace rdmawatch
