#include "rdmawatch/outputs/metrics.hpp"

#include <algorithm>
#include "alert_metrics.hpp"
#include "metric_table.hpp"
#include "sections.hpp"

namespace rdmawatch {
namespace {

using metrics::named;

template <typename T>
std::string label_of(const std::optional<T>& value) {
  return value ? to_string(*value) : "";
}

template <typename T>
void add_if_known(Families& families, const Metric& metric, const Labels& labels,
                  const std::optional<T>& value) {
  if (value) families.add(metric, labels, static_cast<double>(static_cast<std::uint64_t>(*value)));
}

void add_identity(Families& families, const Device& device, const Labels& labels) {
  const DeviceEntry& entry = device.entry;
  const DeviceInfo info = device.info.value_or(DeviceInfo{});
  families.add(named("device_info"),
               labels.with("driver", entry.driver)
                   .with("firmware", info.firmware)
                   .with("node_guid", label_of(entry.guid))
                   .with("system_image_guid", label_of(info.system_image_guid))
                   .with("pci_address", entry.pci_address)
                   .with("function", to_string(entry.function))
                   .with("parent_pci_address", entry.parent_pci_address)
                   .with("node_type", info.node_type)
                   .with("hca_type", info.hca_type)
                   .with("board_id", info.board_id)
                   .with("description", info.description),
               1);
}

void add_port(Families& families, const Port& port, const PortStatus* status, const Labels& labels) {
  const bool trained_infiniband =
      port.info.link_layer == LinkLayer::InfiniBand && status != nullptr && status->linked() == true;
  const LinkRate* link = trained_infiniband && status->link_rate ? &*status->link_rate : nullptr;
  families.add(named("port_info"),
               labels.with("link_layer", to_string(port.info.link_layer))
                   .with("netdev", port.info.netdev)
                   .with("generation", link != nullptr ? link->generation : ""),
               1);
  families.add(named("port_role_info"), labels.with("role", to_string(port.info.role)), 1);
  if (port.last_change)
    families.add(named("port_last_change_timestamp_seconds"), labels, to_unix_seconds(*port.last_change));
  if (port.last_down)
    families.add(named("port_last_down_timestamp_seconds"), labels, to_unix_seconds(*port.last_down));
  if (status == nullptr) return;
  add_if_known(families, named("port_up"), labels, status->up());
  add_if_known(families, named("port_state_id"), labels, status->state);
  add_if_known(families, named("port_physical_state_id"), labels, status->physical_state);
  if (const auto rate = status->rate())
    families.add(named("port_rate_bytes_per_second"), labels, rate->bytes_per_second());
  if (link != nullptr) add_if_known(families, named("port_lanes"), labels, link->lanes);
  for (const BondMember& member : status->members) {
    if (member.up)
      families.add_once(named("bond_member_up"), labels.with("netdev", member.netdev), *member.up ? 1 : 0);
  }
  if (trained_infiniband) {
    add_if_known(families, named("port_lid"), labels, status->lid);
    add_if_known(families, named("port_subnet_manager_lid"), labels, status->sm_lid);
  }
}

void add_counter_samples(Families& families, const Device& device, const UnitId& unit,
                         const CounterSet& counters, const Baseline& baseline, const Labels& unit_labels,
                         MonoTime now) {
  Labels labels;  // outside the loop, so that its memory is used again
  for (const auto& [key, series] : counters.series()) {
    if (!device.is_current(series, now)) continue;
    const Counter& counter = *key.counter;
    labels = unit_labels;
    labels.add("netdev", series.netdev).add(counter.detail_label, key.detail);
    families.add(counter, labels, series.value(counter));
    labels.add("counter", counter.name);
    if (series.saturated) families.add(named("saturated"), labels, 1);
    if (counter.has_baseline() && !baseline.name.empty())
      families.add(named("baseline_delta"), labels, counter.in_base_unit(baseline.delta(unit, key, series)));
  }
}

void add_sources(Families& families, const Device& device, MonoTime now) {
  for (const Source source : all_sources) {
    const SourceState& state = device.sources[source];
    if (!state.offered || (!state.answered && !state.overdue(now))) continue;
    const Labels labels = Labels().with("source", to_string(source)).with("device", device.entry.name);
    families.add(named("source_up"), labels, state.fresh(now) ? 1 : 0);
    families.add(named("source_errors_total"), labels, static_cast<double>(state.errors));
    if (state.answered) families.add(named("source_duration_seconds"), labels, to_seconds(state.took));
    if (state.last_success) {
      families.add(named("source_last_success_timestamp_seconds"), labels,
                   to_unix_seconds(state.last_success->wall));
    }
  }
}

void add_alerts(Families& families, const NodeHealth& health, Duration lag) {
  std::set<Labels> told;
  for (const Alert& alert : health.alerts()) {
    const Labels labels = Labels()
                              .with("rule", alert.key.rule)
                              .with("severity", to_string(alert.severity))
                              .with("device", alert.device)
                              .with("port", label_of(alert.key.unit.port))
                              .with("netdev", alert.netdev)
                              .with("priority", alert.key.part.priority)
                              .with("direction", alert.key.part.direction)
                              .with("peer", alert.key.part.peer);
    // Two devices can share a name if one of them is gone.
    if (told.insert(labels).second) add_alert_metrics(families, alert, labels, lag);
  }
}

void add_work(Families& families, const NodeHealth& health, const AcceptedInventory& accepted) {
  std::vector<Work> works = health.work().current();
  std::ranges::sort(works, std::greater(), &Work::end);
  const auto dealt_with = health.work().dealt_with_until();
  for (const Work& work : works) {
    if (work.on.unit.device.text.empty()) add_work_metrics(families, work, {});
  }
  for (const auto& [id, device] : accepted) {
    for (const auto& [number, port] : device.ports) {
      const UnitId unit{id, number};
      const auto work =
          std::ranges::find_if(works, [&](const Work& one) { return one.on.unit.contains(unit); });
      if (work != works.end())
        add_work_metrics(families, *work,
                         Labels().with("device", device.entry.name).with("port", to_string(number)));
      std::optional<WallTime> until;
      for (const auto& [settled, time] : dealt_with) {
        if (settled.contains(unit)) until = std::max(until, std::optional(time));
      }
      if (const std::string cable = until ? health.cable_at(unit).id : ""; !cable.empty())
        families.add_once(named("excused_until_timestamp_seconds"),
                          Labels().with("cable", cable).with("cause", "work"), to_unix_seconds(*until));
    }
  }
}

}  // namespace

std::string render_metrics(const NodeHealth& health, MonoTime now, const MetricOptions& options) {
  Families families;
  const Baseline& baseline = health.baseline();
  add_daemon_metrics(families, options.daemon);
  families.add(named("simulated"), {}, options.simulated ? 1 : 0);
  families.add(named("devices"), {}, static_cast<double>(health.node().devices().size()));
  if (!baseline.name.empty()) {
    families.add(named("baseline_timestamp_seconds"), Labels().with("baseline", baseline.name),
                 to_unix_seconds(baseline.taken));
  }
  const RuleContext context = health.context({.mono = now});
  add_alerts(families, health, options.counter_interval);
  add_work(families, health, context.accepted);
  add_workload_metrics(families, health.node().workloads(), now);
  add_probe_metrics(families, health, now);
  for (const Device* device : health.node().devices()) {
    const Labels device_labels = Labels().with("device", device->entry.name);
    add_identity(families, *device, device_labels);
    add_sources(families, *device, now);
    add_hardware_metrics(families, *device, device_labels, now);
    if (options.node_exporter) add_node_exporter_metrics(families, *device, device_labels, now);
    add_counter_samples(families, *device, {device->id, std::nullopt}, device->counters, baseline,
                        device_labels, now);
    for (const auto& [number, port] : device->ports) {
      const Labels labels = device_labels.with("port", to_string(number));
      add_port(families, port, device->status_of(port, now), labels);
      add_audit_metrics(families, context, {*device, port, now}, labels);
      add_counter_samples(families, *device, {device->id, number}, port.counters, baseline, labels, now);
    }
  }
  std::string text;
  families.flush_to(text);
  return text;
}

}  // namespace rdmawatch
