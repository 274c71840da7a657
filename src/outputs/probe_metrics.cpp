#include <fmt/format.h>

#include "metric_table.hpp"
#include "sections.hpp"

namespace rdmawatch {
namespace {

using metrics::named;

void add_round_trips(Families& families, const RoundTripCounts& counts, const Labels& labels) {
  families.add(named("probe_sent_total"), labels, static_cast<double>(counts.sent));
  families.add(named("probe_lost_total"), labels, static_cast<double>(counts.lost));
  const Metric& histogram = named("probe_round_trip_seconds");
  double within = 0;
  for (std::size_t index = 0; index < counts.buckets.size(); ++index) {
    within += static_cast<double>(counts.buckets.at(index));
    const std::string limit = index < round_trip_buckets.size()
                                  ? fmt::format("{:g}", to_seconds(round_trip_buckets.at(index)))
                                  : "+Inf";
    families.add_part(histogram, "_bucket", labels.with("le", limit), within);
  }
  families.add_part(histogram, "_sum", labels, to_seconds(counts.sum));
  families.add_part(histogram, "_count", labels, within);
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
