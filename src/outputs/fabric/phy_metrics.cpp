#include "phy_metrics.hpp"

#include <algorithm>

#include "../metric_table.hpp"
#include "../sensor_metrics.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/checks/signal_limits.hpp"

namespace rdmawatch {
namespace {

using metrics::named;

void add_count(Families& families, const Metric& metric, const Labels& port,
               std::optional<std::uint64_t> count) {
  if (count) families.add(metric, port, static_cast<double>(*count));
}

void add_port_signal(Families& families, const Labels& port, const fabric::PortPhy& phy) {
  using enum fabric::ErrorStage;
  if (phy.errors) {
    families.add(named("fabric_port_phy_line_bytes_total"), port, static_cast<double>(phy.errors->bits) / 8);
    add_count(families, named("fabric_port_fec_corrected_errors_total"), port, phy.errors->at(Raw));
    add_count(families, named("fabric_port_phy_effective_errors_total"), port, phy.errors->at(Effective));
    add_count(families, named("fabric_port_phy_symbol_errors_total"), port, phy.errors->at(Symbol));
  }
  if (phy.blocks)
    add_count(families, named("fabric_port_fec_uncorrectable_blocks_total"), port, phy.blocks->uncorrectable);
  if (phy.retransmissions)
    add_count(families, named("fabric_port_phy_retransmitted_codewords_total"), port,
              phy.retransmissions->codewords);
}

void add_port_plug(Families& families, const Labels& port, const fabric::Plug& plug) {
  const Module& module = plug.module;
  families.add(named("fabric_cable_info"),
               port.with("vendor", module.vendor)
                   .with("part", module.part)
                   .with("serial", module.serial)
                   .with("medium", to_string(plug.medium)),
               1);
  for (const auto& [lane, celsius] : module.celsius.values)
    families.add(named("fabric_module_temperature_celsius"), port, celsius);
  if (const auto watts = fabric::weakest_lane(module.receive_watts))
    families.add(named("fabric_module_lowest_receive_power_watts"), port, *watts);
}

void add_port_detail(Families& families, const Labels& port, const fabric::Subnet& subnet, fabric::End end,
                     const fabric::PortPhy& phy) {
  if (phy.fec) families.add(named("fabric_port_fec_info"), port.with("mode", to_string(*phy.fec)), 1);
  for (const fabric::ErrorStage stage : fabric::all_stages) {
    if (const auto limit = warning_ratio(subnet, end, phy, stage))
      families.add(named("fabric_port_phy_error_limit_ratio"), port.with("stage", to_string(stage)), *limit);
  }
  if (phy.blocks)
    add_count(families, named("fabric_port_fec_corrected_blocks_total"), port, phy.blocks->corrected);
  for (const fabric::HistogramBin& bin : phy.histogram)
    add_count(families, named("fabric_port_fec_codewords_total"), port.with("errors", bin.label()),
              bin.codewords);
  if (!phy.plug) return;
  const Module& module = phy.plug->module;
  add_limits(families, named("fabric_module_temperature_limit_celsius"), port, module.celsius.limits);
  add_sensor(families, named("fabric_module_supply_volts"), named("fabric_module_supply_limit_volts"), port,
             module.supply_volts, false);
  add_sensor(families, named("fabric_module_receive_power_watts"),
             named("fabric_module_receive_power_limit_watts"), port, module.receive_watts, true);
  add_sensor(families, named("fabric_module_transmit_power_watts"),
             named("fabric_module_transmit_power_limit_watts"), port, module.transmit_watts, true);
  add_sensor(families, named("fabric_module_bias_amperes"), named("fabric_module_bias_limit_amperes"), port,
             module.bias_amperes, true);
}

void add_switch(Families& families, const Labels& node, const fabric::SwitchHardware& hardware) {
  if (hardware.uptime)
    families.add(named("fabric_switch_uptime_seconds"), node, to_seconds(*hardware.uptime));
  for (const Temperature& reading : hardware.temperatures)
    families.add(named("fabric_switch_temperature_celsius"), node.with("sensor", reading.sensor),
                 reading.celsius);
  for (const fabric::Fan& fan : hardware.fans) {
    if (fan.rpm)
      families.add(named("fabric_switch_fan_rpm"), node.with("fan", std::to_string(fan.number)), *fan.rpm);
  }
}

}  // namespace

void append_phy_metrics(std::string& text, const fabric::Subnet& subnet, const fabric::PhyReadings& readings,
                        const std::vector<std::string>& detailed) {
  if (readings.nodes.empty()) return;
  Families families;
  families.add(named("fabric_phy_unread_nodes"), {},
               static_cast<double>(std::ranges::count_if(
                   readings.nodes, [](const auto& node) { return !node.second.readable(); })));
  for (const auto& [guid, hardware] : readings.switches)
    add_switch(families, Labels().with("guid", to_string(guid)), hardware);
  for (const auto& [id, phy] : readings.ports) {
    const auto end = subnet.find(id);
    if (!end) continue;
    const Labels port = Labels().with("guid", to_string(id.guid)).with("port", to_string(id.port));
    add_port_signal(families, port, *phy);
    if (phy->plug) add_port_plug(families, port, *phy->plug);
    if (std::ranges::any_of(
            detailed, [&](const std::string& glob) { return glob_matches(glob, subnet[end->node].name); }))
      add_port_detail(families, port, subnet, *end, *phy);
  }
  families.flush_to(text);
}

}  // namespace rdmawatch
