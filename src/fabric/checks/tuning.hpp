#pragma once

#include <string>
#include <string_view>

#include "rdmawatch/fabric/topology/subnet.hpp"
#include "rdmawatch/health/rules.hpp"

namespace rdmawatch::fabric {

// A rule's settings for the node with this name, or for one of its ports; without a name, for the subnet.
RuleSettings node_tuning(const Rule& rule, const HealthSettings& health, const std::string& name = {},
                         PortNumber port = {});
// The same for the cable that `end` stands for. An override may name either of its nodes.
RuleSettings cable_tuning(const Rule& rule, const HealthSettings& health, const Subnet& subnet, End end);

// A selector names nodes of the subnet as it would devices.
bool matches(const Selector& selector, const Subnet& subnet, End end);

}  // namespace rdmawatch::fabric
