// Nodes of one model that run different firmware.
#include <map>

#include "findings.hpp"

namespace rdmawatch::fabric {

void check_firmware(FindingCollector& found) {
  std::map<std::uint16_t, std::map<std::string, std::vector<End>>> by_model;
  for (std::uint32_t index = 0; const SubnetNode& node : found.subnet.nodes) {
    if (!node.firmware.empty()) by_model[node.model][node.firmware].push_back({NodeIndex{index}});
    ++index;
  }
  for (const auto& [model, versions] : by_model) {
    if (versions.size() == 1) continue;
    std::vector<std::string> parts;
    parts.reserve(versions.size());
    for (const auto& [version, nodes] : versions)
      parts.push_back(fmt::format("{} on {}", version, found.names_of(nodes)));
    found.on_port("firmware_drift", versions.begin()->second[0],
                  fmt::format("Nodes of model {:#06x} run {}.", model, join(parts, "; ")));
  }
}

}  // namespace rdmawatch::fabric
