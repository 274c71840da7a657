// Whether exactly one subnet manager is the master.
#include <algorithm>

#include "findings.hpp"

namespace rdmawatch::fabric {

void check_managers(FindingCollector& found) {
  const Subnet& subnet = found.subnet;
  std::vector<End> masters;
  std::vector<End> others;
  for (const Manager& manager : found.context.snapshot.managers)
    (manager.state == ManagerState::Master ? masters : others).push_back(manager.at);
  if (masters.size() > 1)
    found.on_subnet("several_masters",
                    fmt::format("{} each run a master subnet manager.", found.names_of(masters)));
  // A port without a link can say nothing of the subnet.
  if (!masters.empty() || subnet.linked_ends.empty()) return;
  const auto waiting =
      std::ranges::count_if(subnet.linked_ends, [&](End end) { return !subnet[end].active(); });
  found.on_subnet("no_master_sm",
                  fmt::format("No master subnet manager answers{}{}.",
                              others.empty() ? "" : ", only others on " + found.names_of(others),
                              waiting == 0 ? "" : fmt::format("; {} linked ports wait for one", waiting)));
}

}  // namespace rdmawatch::fabric
