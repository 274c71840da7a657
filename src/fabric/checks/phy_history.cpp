#include "rdmawatch/fabric/checks/phy_history.hpp"

#include "rdmawatch/model/growth_window.hpp"

namespace rdmawatch::fabric {

void PhyHistory::mark(PortId port, const BitErrors& errors) {
  std::vector<BitErrors>& marks = marks_[port];
  if (!marks.empty() && !errors.since(marks.back())) marks.clear();
  marks.push_back(errors);
  // The older two marks are, the further apart they may be. So a day takes about a dozen.
  const auto age = [&](std::size_t index) { return errors.counted_for - marks[index].counted_for; };
  for (std::size_t newer = marks.size() - 1; newer >= 2; --newer) {
    if (age(newer - 2) <= 2 * age(newer)) marks.erase(marks.begin() + static_cast<std::ptrdiff_t>(newer) - 1);
  }
  while (marks.size() > 2 && age(1) >= longest_window) marks.erase(marks.begin());
}

void PhyHistory::take(PhyReadings readings) {
  for (auto& [guid, standing] : readings.nodes) {
    if (!standing.readable() && standing.kind != Standing::Kind::NotOffered) {
      latest_.switches.erase(guid);
      latest_.ports.erase(latest_.ports.lower_bound({guid}), latest_.ports.upper_bound({guid, no_route}));
    }
    if (standing.kind == Standing::Kind::Implausible)
      marks_.erase(marks_.lower_bound({guid}), marks_.upper_bound({guid, no_route}));
    latest_.nodes[guid] = std::move(standing);
  }
  for (auto& [guid, hardware] : readings.switches) latest_.switches[guid] = std::move(hardware);
  for (auto& [id, port] : readings.ports) {
    if (port->errors) mark(id, *port->errors);
    latest_.ports[id] = std::move(port);
  }
}

void PhyHistory::forget(PortId port) {
  forget_growth(port);
  latest_.ports.erase(port);
}

void PhyHistory::forget_all_but(const Subnet& subnet) {
  const auto is_gone = [&](const auto& node) { return !subnet.by_guid.contains(node.first); };
  std::erase_if(latest_.nodes, is_gone);
  std::erase_if(latest_.switches, is_gone);
  const auto has_no_link = [&](const auto& port) {
    const auto end = subnet.find(port.first);
    return !end || !subnet[*end].linked();
  };
  std::erase_if(latest_.ports, has_no_link);
  std::erase_if(marks_, has_no_link);
}

std::vector<BitErrors> PhyHistory::growth_of(PortId port) const {
  std::vector<BitErrors> growth;
  const auto marks = marks_.find(port);
  if (marks == marks_.end()) return growth;
  for (auto mark = std::next(marks->second.rbegin()); mark != marks->second.rend(); ++mark)
    growth.push_back(*marks->second.back().since(*mark));
  return growth;
}

}  // namespace rdmawatch::fabric
