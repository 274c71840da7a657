#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/checks/signal_limits.hpp"
#include "rdmawatch/outputs/csv.hpp"
#include "rdmawatch/outputs/fabric.hpp"
#include "rdmawatch/outputs/fabric_cables.hpp"

namespace rdmawatch {
namespace {

Json module_sensor_json(const ModuleSensor& sensor) {
  if (sensor.values.empty()) return nullptr;
  Json values = Json::array();
  for (const auto& [lane, value] : sensor.values) values.push_back(value);
  return {{"values", values},
          {"low_alarm", or_null(sensor.limits.low_alarm)},
          {"high_alarm", or_null(sensor.limits.high_alarm)}};
}

Json plug_json(const fabric::Plug& plug) {
  const Module& module = plug.module;
  return {{"vendor", or_null(module.vendor)},
          {"part", or_null(module.part)},
          {"serial", or_null(module.serial)},
          {"medium", to_string(plug.medium)},
          {"temperature_celsius", module_sensor_json(module.celsius)},
          {"supply_volts", module_sensor_json(module.supply_volts)},
          {"receive_power_watts", module_sensor_json(module.receive_watts)},
          {"transmit_power_watts", module_sensor_json(module.transmit_watts)},
          {"bias_amperes", module_sensor_json(module.bias_amperes)}};
}

Json bit_errors_json(const fabric::Subnet& subnet, fabric::End end, const fabric::PortPhy& phy) {
  if (!phy.errors) return nullptr;
  Json json{{"seconds", to_seconds(phy.errors->counted_for)}, {"bits", phy.errors->bits}};
  for (const fabric::ErrorStage stage : fabric::all_stages)
    json[std::string(to_string(stage))] = {{"errors", phy.errors->at(stage)},
                                           {"ratio", phy.errors->ratio(stage)},
                                           {"limit", or_null(warning_ratio(subnet, end, phy, stage))}};
  return json;
}

Json last_down_json(const fabric::Subnet& subnet, fabric::End end,
                    const std::optional<fabric::LinkDown>& down) {
  if (!down || !down->happened()) return nullptr;
  using enum fabric::LinkDown::Blame;
  return {{"reason", reason_of(*down)},
          {"blame", down->blame == Unknown
                        ? Json()
                        : Json(subnet.name_of(down->blame == ThisEnd ? end : *subnet[end].peer))},
          {"code", down->reason},
          {"far_code", down->far_reason}};
}

Json end_phy_json(const fabric::Subnet& subnet, const fabric::PhyReadings& readings, fabric::End end) {
  static const fabric::PortPhy unread;
  const fabric::PortPhy* found = readings.find(id_of(subnet, end));
  const fabric::PortPhy& phy = found != nullptr ? *found : unread;
  Json histogram = Json::array();
  for (const fabric::HistogramBin& bin : phy.histogram)
    histogram.push_back({{"errors", bin.label()}, {"codewords", bin.codewords}});
  return {{"fec", phy.fec ? Json(to_string(*phy.fec)) : Json()},
          {"bit_errors", bit_errors_json(subnet, end, phy)},
          {"fec_corrected_blocks", phy.blocks ? or_null(phy.blocks->corrected) : Json()},
          {"fec_uncorrectable_blocks", phy.blocks ? or_null(phy.blocks->uncorrectable) : Json()},
          {"fec_histogram", std::move(histogram)},
          {"retransmitted_codewords", phy.retransmissions ? Json(phy.retransmissions->codewords) : Json()},
          {"retransmission_events", phy.retransmissions ? Json(phy.retransmissions->events) : Json()},
          {"module", phy.plug ? plug_json(*phy.plug) : Json()},
          {"last_down", last_down_json(subnet, end, phy.last_down)}};
}

void add_verdict(Json& json, const Finding* finding, bool was_read) {
  json["status"] = finding != nullptr ? to_string(finding->severity) : was_read ? "ok" : "unknown";
  json["message"] = finding != nullptr ? Json(describe(*finding)) : Json();
  json["next_step"] = finding != nullptr ? Json(finding->next_step) : Json();
}

std::map<fabric::PortId, const Finding*> phy_findings(const std::vector<Finding>& findings) {
  const auto is_of_phy = [](const Finding& finding) {
    const std::string& check = finding.subject.part.check;
    return check == "signal_degraded" || check == "optics" || check == "switch_hardware";
  };
  std::map<fabric::PortId, const Finding*> by_port;
  for (const Finding& finding : findings) {
    if (is_of_phy(finding) || std::ranges::any_of(finding.also, is_of_phy))
      by_port.try_emplace(fabric::port_of(finding.subject.unit), &finding);
  }
  return by_port;
}

// The columns of each end, and where its JSON has them.
// clang-format off
constexpr auto end_columns = std::to_array<std::pair<std::string_view, std::string_view>>({
  {"name", "/name"}, {"guid", "/guid"}, {"port", "/port"}, {"vendor", "/module/vendor"}, {"part", "/module/part"},
  {"serial", "/module/serial"}, {"medium", "/module/medium"}, {"fec", "/fec"},
  {"raw_ratio", "/bit_errors/raw/ratio"}, {"effective_ratio", "/bit_errors/effective/ratio"},
  {"symbol_ratio", "/bit_errors/symbol/ratio"}, {"uncorrectable_blocks", "/fec_uncorrectable_blocks"},
  {"retransmitted_codewords", "/retransmitted_codewords"}, {"celsius", "/module/temperature_celsius/values/0"},
  {"last_down", "/last_down/reason"}, {"last_down_blame", "/last_down/blame"},
});
// clang-format on

std::string csv_value(const Json& value) {
  if (value.is_number_float()) return fmt::format("{:.3g}", value.get<double>());
  return value.is_null() ? "" : csv_field(text_of(value));
}

}  // namespace

std::vector<RankedCable> rank_cables(const fabric::Subnet& subnet, const fabric::PhyReadings& readings,
                                     const std::vector<Finding>& findings,
                                     std::span<const fabric::End> ends) {
  const auto found = phy_findings(findings);
  std::vector<RankedCable> cables;
  for (const fabric::End end : ends) {
    if (!(subnet[end].peer > end) || !has_cable(subnet, end)) continue;
    const auto finding = found.find(id_of(subnet, end));
    RankedCable& cable =
        cables.emplace_back(RankedCable{end, finding == found.end() ? nullptr : finding->second});
    for (const fabric::End side : {end, *subnet[end].peer}) {
      const fabric::PortPhy* phy = readings.find(id_of(subnet, side));
      if (phy == nullptr || !phy->errors) continue;
      cable.raw_ratio = std::max(cable.raw_ratio, phy->errors->ratio(fabric::ErrorStage::Raw));
      for (const fabric::ErrorStage stage : fabric::all_stages) {
        if (const auto limit = warning_ratio(subnet, side, *phy, stage))
          cable.share_of_limit = std::max(cable.share_of_limit, phy->errors->ratio(stage) / *limit);
      }
    }
  }
  std::ranges::stable_sort(cables, std::greater(), [](const RankedCable& cable) {
    return std::tuple(cable.finding != nullptr ? std::optional(cable.finding->severity) : std::nullopt,
                      cable.share_of_limit, cable.raw_ratio);
  });
  return cables;
}

Json ranked_cable_json(const fabric::Subnet& subnet, const fabric::PhyReadings& readings,
                       const RankedCable& cable) {
  Json json = cable_json(cable_at(subnet, cable.a));
  json["status"] = json["message"] = json["next_step"] = nullptr;
  json["a"].update(end_phy_json(subnet, readings, cable.a));
  json["b"].update(end_phy_json(subnet, readings, *subnet[cable.a].peer));
  add_verdict(json, cable.finding, !json["a"]["bit_errors"].is_null() && !json["b"]["bit_errors"].is_null());
  return json;
}

Json switches_json(const fabric::Subnet& subnet, const fabric::PhyReadings& readings,
                   const std::vector<Finding>& findings) {
  const auto found = phy_findings(findings);
  Json list = Json::array();
  for (const fabric::SubnetNode& node : subnet.nodes) {
    const auto read = readings.switches.find(node.guid);
    if (read == readings.switches.end()) continue;
    const fabric::SwitchHardware& hardware = read->second;
    Json json{{"guid", to_string(node.guid)},
              {"name", node.name},
              {"uptime_seconds", hardware.uptime ? Json(to_seconds(*hardware.uptime)) : Json()},
              {"temperatures", Json::array()},
              {"fans", Json::array()}};
    for (const Temperature& reading : hardware.temperatures)
      json["temperatures"].push_back({{"sensor", reading.sensor},
                                      {"celsius", reading.celsius},
                                      {"limit", or_null(reading.limits.high_warning)}});
    for (const fabric::Fan& fan : hardware.fans)
      json["fans"].push_back({{"fan", fan.number},
                              {"rpm", or_null(fan.rpm)},
                              {"too_slow", fan.too_slow},
                              {"too_fast", fan.too_fast}});
    const auto finding = found.find({node.guid});
    add_verdict(json, finding == found.end() ? nullptr : finding->second, !hardware.temperatures.empty());
    list.push_back(std::move(json));
  }
  return list;
}

std::string cables_csv(const fabric::Subnet& subnet, const fabric::PhyReadings& readings,
                       const std::vector<RankedCable>& cables) {
  std::vector<std::string> headings{"status", "width", "speed"};
  std::vector<Json::json_pointer> places{Json::json_pointer("/status"), Json::json_pointer("/width"),
                                         Json::json_pointer("/speed")};
  for (const char side : {'a', 'b'}) {
    for (const auto& [heading, place] : end_columns) {
      headings.push_back(fmt::format("{}_{}", side, heading));
      places.emplace_back(fmt::format("/{}{}", side, place));
    }
  }
  for (const char* key : {"message", "next_step"}) {
    headings.emplace_back(key);
    places.emplace_back(fmt::format("/{}", key));
  }
  std::string text = join(headings, ",") + "\n";
  for (const RankedCable& cable : cables) {
    const Json json = ranked_cable_json(subnet, readings, cable);
    std::vector<std::string> fields;
    fields.reserve(places.size());
    for (const Json::json_pointer& place : places)
      fields.push_back(json.contains(place) ? csv_value(json.at(place)) : "");
    text += join(fields, ",") + "\n";
  }
  return text;
}

}  // namespace rdmawatch
