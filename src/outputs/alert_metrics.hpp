#pragma once

#include "rdmawatch/health/verdict.hpp"
#include "rdmawatch/outputs/families.hpp"

// What both daemons tell Prometheus of their alerts and of announced work.
namespace rdmawatch {

// `lag` is how long after a fault a reading may show it.
void add_alert_metrics(Families& families, const Alert& alert, const Labels& labels, Duration lag);
void add_work_metrics(Families& families, const Work& work, const Labels& labels);

}  // namespace rdmawatch
