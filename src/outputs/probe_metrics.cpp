#include <fmt/format.h>

#include "metric_table.hpp"
#include "sections.hpp"

namespace rdmawatch {
namespace {

using metrics::named;

void add_round_trips(Families& families, const RoundTripCounts& counts, const Labels& labels) {
  families.add(named("probe_sent_total"), labels, static_cast<double>(counts.sent));
  families.add(named("probe_lost_total"), labels, static_cast<double>(counts.lost));
  prometheus::ClientMetric::Histogram histogram{.sample_sum = to_seconds(counts.sum)};
  for (std::size_t index = 0; index < counts.buckets.size(); ++index) {
    histogram.sample_count += counts.buckets.at(index);
    if (index < round_trip_buckets.size())
      histogram.bucket.push_back({histogram.sample_count, to_seconds(round_trip_buckets.at(index))});
  }
  families.add(named("probe_round_trip_seconds"), labels, std::move(histogram));
}

}  // namespace

void add_probe_metrics(Families& families, const NodeHealth& health, MonoTime now) {
  const Probes& probes = health.probes();
  if (!probes.fresh(now)) return;
  if (const auto connections = probes.responder().connections) {
    families.add(named("probe_connections"), {}, *connections);
    families.add(named("probe_refused_total"), {}, static_cast<double>(probes.responder().refused));
  }
  std::set<Labels> seen;
  for (const auto& [name, path] : probes.paths()) {
    const Labels labels = Labels()
                              .with("device", path.last.device)
                              .with("port", path.last.port ? to_string(*path.last.port) : "")
                              .with("peer", path.last.peer);
    if (!seen.insert(labels).second) continue;
    if (path.last_answer || !path.last.failure.empty())
      families.add(named("probe_up"), labels, path.answers() ? 1 : 0);
    if (const auto usual = probes.usual(name, health.settings().probe_learning))
      families.add(named("probe_usual_round_trip_seconds"), labels, to_seconds(*usual));
    for (const Service service : all_services) {
      if (path.counts[service].sent > 0)
        add_round_trips(families, path.counts[service], labels.with("transport", to_string(service)));
    }
  }
}

}  // namespace rdmawatch
