#include <fmt/format.h>

#include "rdmawatch/outputs/fabric.hpp"

namespace rdmawatch {
namespace {

// A spreadsheet would run a cell that starts like a formula.
std::string csv_text(std::string_view text) {
  std::string cell = text.find_first_of("=+-@") == 0 ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

}  // namespace

std::string nodes_csv(const fabric::Subnet& subnet) {
  std::string text = "guid,type,description,name,lid,ports,firmware\n";
  for (const Json& node : nodes_json(subnet)) {
    const auto field = [&](const char* key) {
      return node[key].is_string() ? node[key].get<std::string>()
             : node[key].is_null() ? ""
                                   : node[key].dump();
    };
    text +=
        fmt::format("{},{},{},{},{},{},{}\n", field("guid"), field("type"), csv_text(field("description")),
                    csv_text(field("name")), field("lid"), field("ports"), field("firmware"));
  }
  return text;
}

std::string links_csv(const fabric::Subnet& subnet) {
  std::string text = "a_guid,a_port,a_name,b_guid,b_port,b_name,width,speed,state\n";
  for (const fabric::Cable& cable : cables_of(subnet)) {
    for (const fabric::CableEnd* end : {&cable.a, &cable.b})
      text += fmt::format("{},{},{},", to_string(end->id.guid), to_string(end->id.port), csv_text(end->name));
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
