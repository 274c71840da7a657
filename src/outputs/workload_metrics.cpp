#include "metric_table.hpp"
#include "sections.hpp"

namespace rdmawatch {

void add_workload_metrics(Families& families, const WorkloadLog& workloads, MonoTime now) {
  using metrics::named;
  constexpr Duration least_shown = 1min;
  constexpr Duration end_shown = 2min;
  const auto with_names = [](const Labels& labels, const Workload& workload) {
    return labels.with("hpc_job", workload.job)
        .with("namespace", workload.pod_namespace)
        .with("pod", workload.pod);
  };
  std::map<Workload, WallTime> ends;
  for (const auto& [port, workload, began, ended] : workloads.uses()) {
    if (!ended || now - began.mono < least_shown)
      families.add_once(
          named("workload_info"),
          with_names(Labels().with("device", port.device).with("port", to_string(*port.unit.port)), workload),
          1);
    if (!ended || now - ended->mono < end_shown)
      ends[workload] = std::max(ends[workload], ended ? ended->wall : WallTime::max());
  }
  for (const auto& [workload, end] : ends) {
    if (end != WallTime::max())
      families.add_once(named("workload_end_timestamp_seconds"), with_names({}, workload),
                        to_unix_seconds(end));
  }
}

}  // namespace rdmawatch
