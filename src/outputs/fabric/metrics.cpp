#include <algorithm>

#include "../alert_metrics.hpp"
#include "../metric_table.hpp"
#include "phy_metrics.hpp"
#include "rdmawatch/outputs/fabric.hpp"

namespace rdmawatch {
namespace {

using metrics::named;

Labels with_unit(const Labels& labels, const NamedUnit& of) {
  const Guid guid = fabric::port_of(of.unit).guid;
  return labels.with("device", of.device)
      .with("guid", guid != Guid{} ? to_string(guid) : "")
      .with("port", of.unit.port ? to_string(*of.unit.port) : "");
}

// What lets Prometheus tie the hosts' own alerts to this daemon's.
void add_cable_ties(Families& families, const fabric::FabricHealth& health, Instant now) {
  for (const Work& work : health.work().current()) add_work_metrics(families, work, with_unit({}, work.on));
  for (const fabric::Excuse& excuse : health.excuses(now)) {
    families.add_once(named("excused_until_timestamp_seconds"),
                      Labels()
                          .with("cable", excuse.cable)
                          .with("cause", excuse.switch_at_fault ? "switch" : "work")
                          .with("guid", excuse.switch_at_fault ? to_string(*excuse.switch_at_fault) : "")
                          .with("host", excuse.host),
                      to_unix_seconds(excuse.until));
  }
  for (const auto& [key, cable] : health.accepted()) {
    if (cable.b.on_switch || fabric::is_aggregation_node(cable.b.name)) continue;
    const CableFacts facts = facts_of(cable);
    families.add_once(
        named("fabric_host_cable_info"),
        Labels().with("cable", facts.id).with("far_end", facts.far_end).with("serial", facts.serial), 1);
  }
}

void add_subnet_health(Families& families, const fabric::FabricHealth& health) {
  std::map<Labels, unsigned> findings;
  for (const Finding& finding : health.findings())
    ++findings
        [Labels().with("check", finding.subject.part.check).with("severity", to_string(finding.severity))];
  for (const auto& [labels, count] : findings) families.add(named("fabric_finding"), labels, count);
  for (const Alert& alert : health.alerts()) {
    const Labels labels = Labels()
                              .with("rule", alert.key.rule)
                              .with("severity", to_string(alert.severity))
                              .with("check", alert.key.part.check);
    add_alert_metrics(families, alert, with_unit(labels, {alert.key.unit, alert.device}),
                      health.settings().sweep_interval + health.statistics().sweep_took);
  }
  const auto& statistics = health.statistics();
  families.add(named("fabric_sweeps_total"), {}, static_cast<double>(statistics.sweeps));
  families.add(named("fabric_discoveries_total"), {}, static_cast<double>(statistics.discoveries));
  families.add(named("fabric_partial_discoveries_total"), {},
               static_cast<double>(statistics.partial_discoveries));
  families.add(named("fabric_requests_total"), {}, static_cast<double>(statistics.requests));
  families.add(named("fabric_timeouts_total"), {}, static_cast<double>(statistics.timeouts));
  if (statistics.sweeps == 0) return;
  families.add(named("fabric_sweep_duration_seconds"), {}, to_seconds(statistics.sweep_took));
  families.add(named("fabric_discovery_duration_seconds"), {}, to_seconds(statistics.discovery_took));
}

void append_nodes(std::string& text, const fabric::Subnet& subnet) {
  Families families;
  for (const fabric::SubnetNode& node : subnet.nodes) {
    families.add(named("fabric_node_info"),
                 Labels()
                     .with("guid", to_string(node.guid))
                     .with("type", to_string(node.kind))
                     .with("name", node.name)
                     .with("firmware", node.firmware),
                 1);
  }
  families.flush_to(text);
}

// A large subnet has half a million series, so only one family is held as samples at a time.
void append_ports(std::string& text, const fabric::Subnet& subnet,
                  const std::vector<fabric::PortCounters>& counters) {
  std::vector<Labels> labels;
  labels.reserve(counters.size());
  for (const fabric::End end : subnet.linked_ends)
    labels.push_back(
        Labels().with("guid", to_string(subnet[end.node].guid)).with("port", to_string(end.port)));

  Families families;
  const auto append_family = [&](const auto& add_port) {
    for (std::size_t place = 0; place < labels.size(); ++place)
      add_port(subnet.linked_ends[place], counters[place], labels[place]);
    families.flush_to(text);
  };
  using fabric::End, fabric::PortCounters;
  append_family([&](End end, const PortCounters& /*read*/, const Labels& port) {
    if (!subnet[end].peer) return;
    const fabric::Cable cable = cable_at(subnet, end);
    families.add(named("fabric_link_info"),
                 port.with("name", cable.a.name)
                     .with("peer_guid", to_string(cable.b.id.guid))
                     .with("peer_port", to_string(cable.b.id.port))
                     .with("peer_name", cable.b.name)
                     .with("width", to_string(cable.mode.lanes))
                     .with("speed", to_string(cable.mode.speed)),
                 1);
  });
  append_family([&](End end, const PortCounters& /*read*/, const Labels& port) {
    if (subnet[end].known) families.add(named("fabric_port_up"), port, subnet[end].active() ? 1 : 0);
  });
  append_family([&](End end, const PortCounters& /*read*/, const Labels& port) {
    if (subnet[end].mode.known())
      families.add(named("fabric_port_rate_bytes_per_second"), port,
                   subnet[end].mode.rate().bytes_per_second());
  });
  append_family([&](End /*end*/, const PortCounters& read, const Labels& port) {
    for (const fabric::Pma counter : fabric::all_pma) {
      if (read.saturated(counter))
        families.add(named("fabric_saturated"), port.with("counter", catalog_row(counter).counter->name), 1);
    }
  });
  for (const fabric::Pma counter : fabric::all_pma) {
    const Counter& meaning = *catalog_row(counter).counter;
    const std::string name = "rdmawatch_fabric_" + std::string(meaning.name) + "_total";
    const Metric metric{name, MetricType::Counter, "", meaning.help};
    append_family([&](End /*end*/, const PortCounters& read, const Labels& port) {
      if (const auto value = read.value(counter)) families.add(metric, port, *value);
    });
  }
}

}  // namespace

FabricMetrics::FabricMetrics(const fabric::FabricHealth& health, Instant now,
                             const std::optional<DaemonStatus>& daemon)
    : snapshot_(health.snapshot(now.mono)),
      counters_(health.counters()),
      phy_(health.phy()),
      detailed_(health.settings().phy_detail) {
  add_daemon_metrics(summary_, daemon);
  summary_.add(named("fabric_up"), {}, snapshot_ ? 1 : 0);
  add_subnet_health(summary_, health);
  add_cable_ties(summary_, health, now);
  if (!snapshot_) return;
  const fabric::Vantage& vantage = snapshot_->subnet.vantage;
  summary_.add(named("fabric_seen_from_info"),
               Labels().with("own_port", vantage.port.name).with("manager", vantage.manager_name), 1);
  summary_.add(named("fabric_unread_ports"), {},
               static_cast<double>(std::ranges::count(*counters_, false, &fabric::PortCounters::read)));
}

std::string FabricMetrics::render() && {
  std::string text;
  summary_.flush_to(text);
  if (!snapshot_) return text;
  append_nodes(text, snapshot_->subnet);
  // Capacity that is never written costs no memory, and growing would hold the text twice.
  constexpr std::size_t most_bytes_per_port = 4096;
  text.reserve(text.size() + counters_->size() * most_bytes_per_port);
  append_ports(text, snapshot_->subnet, *counters_);
  append_phy_metrics(text, snapshot_->subnet, phy_, detailed_);
  return text;
}

}  // namespace rdmawatch
