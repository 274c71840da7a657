#include <fmt/format.h>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/node_health.hpp"

namespace rdmawatch {

Verdict judge_node(const NodeHealth& health, Instant now) {
  Verdict verdict = verdict_on(health.alerts());
  std::vector<std::string> unread;
  for (const Device* device : health.node().devices()) {
    if (!device->info) unread.push_back(device->entry.name);
    for (const auto& [number, port] : device->ports) {
      if (port.info.representor) continue;
      const auto up = PortView(*device, port, now.mono).up();
      ++verdict.ports;
      if (up == true) ++verdict.ports_up;
      if (!up.has_value()) unread.push_back(unit_name(device->entry.name, number));
    }
  }
  if (verdict.health != Health::Unknown) return verdict;
  if (health.node().devices().empty()) {
    verdict.summary = "no RDMA devices";
  } else if (!unread.empty()) {
    verdict.summary = "cannot read the state of " + join(unread, ", ");
  } else {
    verdict.summary = fmt::format("{} of {} ports up", verdict.ports_up, verdict.ports);
    if (verdict.ports_up > 0) verdict.health = Health::Ok;
  }
  return verdict;
}

}  // namespace rdmawatch
