#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "rdmawatch/fabric/topology/cables.hpp"

namespace rdmawatch::fabric {

// The best that each cable has been seen to do. It gets worse only by `ack`.
using AcceptedCables = std::map<std::pair<PortId, PortId>, Cable>;
// Returns whether anything changed. What is tried out at a `frozen` port sets no standard.
bool improve(AcceptedCables& accepted, const Subnet& subnet, const std::function<bool(PortId)>& frozen = {});
struct LearnedSerials {
  bool changed = false;
  std::vector<CableChange> replaced;
};
LearnedSerials learn_serials(AcceptedCables& accepted, const Serials& serials);
// The form in which the store keeps them.
std::string format_accepted(const AcceptedCables& accepted);
Result<AcceptedCables> parse_accepted(std::string_view text);

}  // namespace rdmawatch::fabric
