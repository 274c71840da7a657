#include "metric_table.hpp"
#include "sections.hpp"
#include "sensor_metrics.hpp"

namespace rdmawatch {
namespace {

using metrics::named;

void add_pcie_link(Families& families, const Metric& speed, const Metric& lanes, const Labels& labels,
                   const std::optional<PcieLink>& link) {
  if (!link) return;
  families.add(speed, labels, link->gigatransfers * 1e9);
  families.add(lanes, labels, link->lanes);
}

void add_module(Families& families, const Module& module, const Labels& labels) {
  families.add_once(named("module_info"),
                    labels.with("standard", module.standard)
                        .with("vendor", module.vendor)
                        .with("part", module.part)
                        .with("serial", module.serial),
                    1);
  const auto add = [&](const Metric& value_metric, const Metric& limit_metric, const ModuleSensor& monitored,
                       bool per_lane) {
    add_sensor(families, value_metric, limit_metric, labels, monitored, per_lane);
  };
  add(named("module_temperature_celsius"), named("module_temperature_limit_celsius"), module.celsius, false);
  add(named("module_supply_volts"), named("module_supply_limit_volts"), module.supply_volts, false);
  add(named("module_receive_power_watts"), named("module_receive_power_limit_watts"), module.receive_watts,
      true);
  add(named("module_transmit_power_watts"), named("module_transmit_power_limit_watts"), module.transmit_watts,
      true);
  add(named("module_bias_amperes"), named("module_bias_limit_amperes"), module.bias_amperes, true);
}

}  // namespace

void add_hardware_metrics(Families& families, const Device& device, const Labels& labels, MonoTime now) {
  const auto cable = [&](PortNumber port, const std::string& netdev) {
    return labels.with("port", to_string(port)).with("netdev", netdev);
  };
  if (device.info && device.info->numa_node)
    families.add(named("device_numa_node"), labels, *device.info->numa_node);
  if (const auto* pcie = device.latest<PcieReading>(Source::Pcie, now)) {
    add_pcie_link(families, named("pcie_link_transfers_per_second"), named("pcie_link_lanes"), labels,
                  pcie->links.current);
    add_pcie_link(families, named("pcie_card_transfers_per_second"), named("pcie_card_lanes"), labels,
                  pcie->links.card);
    add_pcie_link(families, named("pcie_slot_transfers_per_second"), named("pcie_slot_lanes"), labels,
                  pcie->links.slot);
  }
  if (const auto* temperatures = device.latest<Temperatures>(Source::Temperature, now)) {
    for (const Temperature& temperature : *temperatures) {
      families.add_once(named("temperature_celsius"), labels.with("sensor", temperature.sensor),
                        temperature.celsius);
      add_limits(families, named("temperature_limit_celsius"), labels.with("sensor", temperature.sensor),
                 temperature.limits);
    }
  }
  if (const auto* reading = device.latest<LinkReading>(Source::Link, now)) {
    for (const NetdevLink& link : reading->links) {
      if (!link.fec.empty())
        families.add_once(named("fec_info"), cable(link.port, link.netdev).with("mode", link.fec), 1);
      if (!link.down_reason.empty())
        families.add_once(named("link_down_reason_info"),
                          cable(link.port, link.netdev).with("reason", link.down_reason), 1);
    }
  }
  if (const auto* modules = device.latest<Modules>(Source::Optics, now)) {
    for (const Module& module : *modules) add_module(families, module, cable(module.port, module.netdev));
  }
  if (const auto* resources = device.latest<ResourceCounts>(Source::Resources, now)) {
    for (const auto& [resource, count] : *resources)
      families.add_once(named("resources"), labels.with("resource", resource), static_cast<double>(count));
  }
  if (const auto* reporters = device.latest<HealthReporters>(Source::Devlink, now)) {
    for (const HealthReporter& reporter : *reporters) {
      const Labels own = labels.with("reporter", reporter.name);
      families.add_once(named("health_reporter_failed"), own, reporter.in_error ? 1 : 0);
      families.add_once(named("health_reporter_errors_total"), own, static_cast<double>(reporter.errors));
      families.add_once(named("health_reporter_recoveries_total"), own,
                        static_cast<double>(reporter.recoveries));
    }
  }
  for (const auto& [kind, count] : device.notices)
    families.add(named("driver_notices_total"), labels.with("notice", kind), static_cast<double>(count));
}

}  // namespace rdmawatch
