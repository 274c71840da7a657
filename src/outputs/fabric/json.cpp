#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/outputs/fabric.hpp"

namespace rdmawatch {
namespace {

Json cable_end_json(const fabric::CableEnd& end) {
  Json json{{"guid", to_string(end.id.guid)},
            {"port", end.id.port},
            {"name", end.name},
            {"lid", end.lid == Lid{} ? Json() : Json(end.lid)}};
  if (!end.serial.empty()) json["serial"] = end.serial;
  return json;
}

Json finding_json(const Finding& finding) {
  Json also = Json::array();
  for (const Finding& other : finding.also) {
    const std::string& check = other.subject.part.check;
    if (check != finding.subject.part.check && std::ranges::count(also, Json(check)) == 0)
      also.push_back(check);
  }
  const fabric::PortId subject = fabric::port_of(finding.subject.unit);
  return {{"check", finding.subject.part.check},
          {"severity", to_string(finding.severity)},
          {"message", describe(finding)},
          {"next_step", finding.next_step},
          {"guid", subject.guid == Guid{} ? Json() : Json(to_string(subject.guid))},
          {"port", subject.port == PortNumber{} ? Json() : Json(subject.port)},
          {"also", also}};
}

}  // namespace

Json nodes_json(const fabric::Subnet& subnet) {
  Json list = Json::array();
  for (const fabric::SubnetNode& node : subnet.nodes) {
    const auto port = std::ranges::find_if(
        node.ports, [](const fabric::SubnetPort& one) { return one.address && one.address->lid != Lid{}; });
    list.push_back({{"guid", to_string(node.guid)},
                    {"type", to_string(node.kind)},
                    {"description", node.description},
                    {"name", node.name},
                    {"lid", port == node.ports.end() ? Json() : Json(port->address->lid)},
                    {"ports", node.ports.size() - 1},
                    {"firmware", or_null(node.firmware)}});
  }
  return list;
}

Json cable_json(const fabric::Cable& cable) {
  return {{"a", cable_end_json(cable.a)},
          {"b", cable_end_json(cable.b)},
          {"width", to_string(cable.mode.lanes)},
          {"speed", to_string(cable.mode.speed)},
          {"state", to_string(cable.state)}};
}

Json links_json(const fabric::Subnet& subnet) {
  Json list = Json::array();
  for (const fabric::Cable& cable : cables_of(subnet)) list.push_back(cable_json(cable));
  return list;
}

Json port_counters_json(const fabric::Subnet& subnet, fabric::End end, const fabric::PortCounters& counters) {
  Json values = Json::object();
  // An ordered object copies its members whenever it grows.
  values.get_ref<Json::object_t&>().reserve(fabric::pma_count);
  Json saturated = Json::array();
  for (const fabric::Pma counter : fabric::all_pma) {
    const auto raw = counters.raw(counter);
    if (!raw) continue;
    const CatalogMatch& row = catalog_row(counter);
    const std::uint64_t scale = row.spelling->multiplier;
    values[std::string(row.counter->name)] =
        *raw <= UINT64_MAX / scale ? Json(*raw * scale) : Json(*counters.value(counter));
    if (counters.saturated(counter)) saturated.push_back(row.counter->name);
  }
  Json json = cable_end_json(cable_end(subnet, end));
  json["saturated"] = std::move(saturated);
  json["counters"] = counters.read() ? std::move(values) : Json();
  return json;
}

Json vantage_json(const fabric::Vantage& vantage) {
  const auto port_json = [](const fabric::OwnPort& port) {
    return Json{{"port", port.name},
                {"port_guid", to_string(port.guid)},
                {"manager_lid", port.manager == Lid{} ? Json() : Json(port.manager)},
                {"nvswitch_bridge", port.is_nvswitch_bridge}};
  };
  Json others = vantage.elsewhere ? Json::array() : Json();
  if (vantage.elsewhere) std::ranges::transform(*vantage.elsewhere, std::back_inserter(others), port_json);
  Json json = port_json(vantage.port);
  json.update(Json{
      {"manager", or_null(vantage.manager_name)}, {"other_subnets", others}, {"summary", describe(vantage)}});
  return json;
}

Json gaps_json(const std::vector<fabric::Unchecked>& gaps) {
  Json list = Json::array();
  for (const fabric::Unchecked& gap : gaps) list.push_back({{"check", gap.check}, {"reason", gap.reason}});
  return {{"partial", !gaps.empty()}, {"unchecked", list}};
}

std::string summarise(const fabric::Subnet& subnet, const fabric::Assessment& assessment) {
  const auto nodes = [&](fabric::NodeKind kind) {
    return std::ranges::count(subnet.nodes, kind, &fabric::SubnetNode::kind);
  };
  const auto findings = [&](Severity severity) {
    return std::ranges::count(assessment.findings, severity, &Finding::severity);
  };
  const auto links =
      std::ranges::count_if(subnet.linked_ends, [&](fabric::End end) { return subnet[end].peer > end; });
  return fmt::format("{} critical, {} warning, {} info{}; switches: {}, adapters: {}, routers: {}, links: {}",
                     findings(Severity::Critical), findings(Severity::Warning), findings(Severity::Info),
                     assessment.unchecked.empty() ? "" : ", and not all could be checked",
                     nodes(fabric::NodeKind::Switch), nodes(fabric::NodeKind::Adapter),
                     nodes(fabric::NodeKind::Router), links);
}

Json scan_json(const fabric::Subnet& subnet, const fabric::Assessment& assessment) {
  Json json{{"status", to_string(assessment.health())},
            {"summary", summarise(subnet, assessment)},
            {"seen_from", vantage_json(subnet.vantage)},
            {"findings", Json::array()}};
  for (const Finding& finding : assessment.findings) json["findings"].push_back(finding_json(finding));
  json.update(gaps_json(assessment.unchecked));
  // An ordered object copies its values when it grows, so the large ones go in once it has its size.
  json["nodes"] = json["links"] = json["requests"] = nullptr;
  json["nodes"] = nodes_json(subnet);
  json["links"] = links_json(subnet);
  return json;
}

}  // namespace rdmawatch
