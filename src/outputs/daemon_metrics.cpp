#include "rdmawatch/outputs/daemon_metrics.hpp"

#include "metric_table.hpp"
#include "rdmawatch/base/version.hpp"

namespace rdmawatch {

void add_daemon_metrics(Families& families, const std::optional<DaemonStatus>& status) {
  using metrics::named;
  families.add(named("build_info"), Labels().with("version", version()), 1);
  if (!status) return;
  families.add(named("config_last_reload_successful"), {}, status->reload_succeeded ? 1 : 0);
  families.add(named("config_last_reload_success_timestamp_seconds"), {},
               to_unix_seconds(status->configured));
  families.add(named("log_lines_dropped_total"), {}, static_cast<double>(status->log_lines_dropped));
}

}  // namespace rdmawatch
