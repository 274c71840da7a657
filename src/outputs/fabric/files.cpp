#include <fmt/format.h>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/outputs/csv.hpp"
#include "rdmawatch/outputs/fabric.hpp"

namespace rdmawatch {

std::string nodes_csv(const fabric::Subnet& subnet) {
  std::string text = "guid,type,description,name,lid,ports,firmware\n";
  for (const Json& node : nodes_json(subnet)) {
    std::vector<std::string> fields;
    for (const char* key : {"guid", "type", "description", "name", "lid", "ports", "firmware"})
      fields.push_back(csv_field(text_of(node[key])));
    text += join(fields, ",") + "\n";
  }
  return text;
}

std::string links_csv(const fabric::Subnet& subnet) {
  std::string text = "a_guid,a_port,a_name,b_guid,b_port,b_name,width,speed,state\n";
  for (const fabric::Cable& cable : cables_of(subnet)) {
    for (const fabric::CableEnd* end : {&cable.a, &cable.b})
      text +=
          fmt::format("{},{},{},", to_string(end->id.guid), to_string(end->id.port), csv_field(end->name));
    text += fmt::format("{},{},{}\n", to_string(cable.mode.lanes), to_string(cable.mode.speed),
                        to_string(cable.state));
  }
  return text;
}

std::string format_routes(const fabric::Subnet& subnet) {
  std::string text;
  for (const fabric::SubnetNode& node : subnet.nodes) {
    if (!node.forwarding) continue;
    text += fmt::format("# {} ({}): LID, egress port\n", node.name, to_string(node.guid));
    for (const auto& [lid, port] : node.routes())
      fmt::format_to(std::back_inserter(text), "{} {}\n", static_cast<unsigned>(lid),
                     static_cast<unsigned>(port));
  }
  return text;
}

}  // namespace rdmawatch
