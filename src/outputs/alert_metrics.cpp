#include "alert_metrics.hpp"

#include "metric_table.hpp"

namespace rdmawatch {

using metrics::named;

void add_alert_metrics(Families& families, const Alert& alert, const Labels& labels, Duration lag) {
  families.add_once(named("alert"), labels, 1);
  if (const auto number = number_behind(alert)) {
    families.add_once(named("alert_value"), labels, number->value);
    if (number->limit) families.add_once(named("alert_limit"), labels, *number->limit);
  }
  families.add_once(named("alert_last_evidence_timestamp_seconds"), labels,
                    to_unix_seconds(alert.last_seen.value_or(alert.since) - lag));
  const auto& [id, far_end, serial] = alert.cable;
  if (!id.empty() || !far_end.empty() || !serial.empty())
    families.add_once(named("alert_cable_info"),
                      labels.with("cable", id).with("far_end", far_end).with("serial", serial), 1);
}

void add_work_metrics(Families& families, const Work& work, const Labels& labels) {
  families.add_once(named("maintenance"), labels, 1);
  families.add_once(named("maintenance_end_timestamp_seconds"), labels, to_unix_seconds(work.end));
}

}  // namespace rdmawatch
