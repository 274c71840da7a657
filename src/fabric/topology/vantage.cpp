#include "rdmawatch/fabric/topology/vantage.hpp"

#include <fmt/format.h>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch::fabric {

std::string describe(const Vantage& vantage) {
  const std::string lid = "LID " + to_string(vantage.port.manager);
  std::string text = "Seen from " + vantage.port.name;
  if (vantage.port.manager == Lid{}) {
    text += ", which knows no subnet manager.";
  } else if (vantage.manager_name.empty()) {
    text += fmt::format(", whose subnet manager has {}.", lid);
  } else {
    text += fmt::format(", whose subnet manager is {} ({}).", vantage.manager_name, lid);
  }
  std::vector<std::string> others;
  for (const OwnPort& port : vantage.elsewhere.value_or(std::vector<OwnPort>()))
    others.push_back(port.name + (port.is_nvswitch_bridge ? " (an NVSwitch bridge)" : ""));
  if (!others.empty())
    text += fmt::format(" This machine is also on other subnets, through {}; choose one with --port.",
                        join_some(others, 8));
  return text;
}

}  // namespace rdmawatch::fabric
