// A large subnet has half a million series, so they are written family by family into one string.
#include <algorithm>

#include "../metric_table.hpp"
#include "rdmawatch/base/version.hpp"
#include "rdmawatch/outputs/fabric.hpp"

namespace rdmawatch {
namespace {

using metrics::named;

void add_subnet_health(Families& families, const fabric::FabricHealth& health) {
  std::map<Labels, unsigned> findings;
  for (const fabric::Fault& fault : health.faults())
    ++findings[Labels().with("check", fault.check->name).with("severity", to_string(fault.severity))];
  for (const auto& [labels, count] : findings) families.add(named("fabric_finding"), labels, count);
  for (const Alert& alert : health.alerts()) {
    const auto guid = fabric::guid_of(alert.key.unit);
    families.add_once(named("alert"),
                      Labels()
                          .with("rule", alert.key.rule)
                          .with("severity", to_string(alert.severity))
                          .with("check", alert.key.part.check)
                          .with("device", alert.device)
                          .with("guid", guid ? to_string(*guid) : "")
                          .with("port", alert.key.unit.port ? to_string(*alert.key.unit.port) : ""),
                      1);
  }
  const auto& statistics = health.statistics();
  families.add(named("fabric_sweeps_total"), {}, static_cast<double>(statistics.sweeps));
  families.add(named("fabric_discoveries_total"), {}, static_cast<double>(statistics.discoveries));
  families.add(named("fabric_requests_total"), {}, static_cast<double>(statistics.requests));
  families.add(named("fabric_timeouts_total"), {}, static_cast<double>(statistics.timeouts));
  if (statistics.sweeps == 0) return;
  families.add(named("fabric_sweep_duration_seconds"), {}, to_seconds(statistics.sweep_took));
  families.add(named("fabric_discovery_duration_seconds"), {}, to_seconds(statistics.discovery_took));
}

void append_ports(std::string& text, const fabric::Subnet& subnet,
                  const std::vector<fabric::PortCounters>& counters) {
  std::vector<Labels> labels;
  labels.reserve(counters.size());
  for (const fabric::End end : subnet.linked_ends)
    labels.push_back(
        Labels().with("guid", to_string(subnet[end.node].guid)).with("port", to_string(end.port)));
  const auto family = [&](const Metric& metric, const auto& write_port) {
    const std::size_t before = text.size();
    append_family(text, metric);
    const std::size_t bare = text.size();
    for (std::size_t place = 0; place < labels.size(); ++place)
      write_port(place, subnet.linked_ends[place],
                 [&](const Labels& own, double value) { append_sample(text, metric.name, own, value); });
    if (text.size() == bare) text.resize(before);
  };

  family(named("fabric_link_info"), [&](std::size_t place, fabric::End end, const auto& write) {
    if (!subnet[end].peer) return;
    const fabric::Cable cable = cable_at(subnet, end);
    write(labels[place]
              .with("name", cable.a.name)
              .with("peer_guid", to_string(cable.b.id.guid))
              .with("peer_port", to_string(cable.b.id.port))
              .with("peer_name", cable.b.name)
              .with("width", to_string(cable.mode.lanes))
              .with("speed", to_string(cable.mode.speed)),
          1);
  });
  family(named("fabric_port_up"), [&](std::size_t place, fabric::End end, const auto& write) {
    if (subnet[end].known) write(labels[place], subnet[end].active() ? 1 : 0);
  });
  family(named("fabric_port_rate_bytes_per_second"),
         [&](std::size_t place, fabric::End end, const auto& write) {
           if (subnet[end].mode.known()) write(labels[place], subnet[end].mode.rate().bytes_per_second());
         });
  family(named("fabric_saturated"), [&](std::size_t place, fabric::End /*end*/, const auto& write) {
    for (const fabric::Pma counter : fabric::all_pma) {
      if (counters[place].saturated(counter))
        write(labels[place].with("counter", catalog_row(counter).counter->name), 1);
    }
  });
  for (const fabric::Pma counter : fabric::all_pma) {
    const Counter& meaning = *catalog_row(counter).counter;
    const std::string name = "rdmawatch_fabric_" + std::string(meaning.name) + "_total";
    family({name, MetricType::Counter, "", meaning.help},
           [&](std::size_t place, fabric::End /*end*/, const auto& write) {
             if (const auto value = counters[place].value(counter)) write(labels[place], *value);
           });
  }
}

}  // namespace

std::string render_fabric_metrics(const fabric::FabricHealth& health, MonoTime now) {
  const fabric::SubnetSnapshot* snapshot = health.snapshot(now);
  Families families;
  families.add(named("build_info"), Labels().with("version", version()), 1);
  families.add(named("fabric_up"), {}, snapshot != nullptr ? 1 : 0);
  add_subnet_health(families, health);
  if (snapshot == nullptr) return families.text();

  families.add(
      named("fabric_unread_ports"), {},
      static_cast<double>(std::ranges::count(health.counters(), false, &fabric::PortCounters::read)));
  for (const fabric::SubnetNode& node : snapshot->subnet.nodes) {
    families.add(named("fabric_node_info"),
                 Labels()
                     .with("guid", to_string(node.guid))
                     .with("type", to_string(node.kind))
                     .with("name", node.name)
                     .with("firmware", node.firmware),
                 1);
  }
  // Room that is never written costs no memory, and growing would copy all of it.
  constexpr std::size_t most_bytes_per_port = 4096;
  std::string text = families.text();
  text.reserve(text.size() + health.counters().size() * most_bytes_per_port);
  append_ports(text, snapshot->subnet, health.counters());
  return text;
}

}  // namespace rdmawatch
