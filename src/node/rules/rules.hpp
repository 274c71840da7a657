#pragma once

#include <fmt/format.h>

#include "rdmawatch/model/known_counters.hpp"
#include "rdmawatch/node/rule_run.hpp"

namespace rdmawatch {

using NodeRules = std::map<RuleId, void (*)(RuleRun&)>;

NodeRules presence_rules();
NodeRules link_rules();
NodeRules congestion_rules();
NodeRules pcie_rules();
NodeRules card_rules();
NodeRules network_rules();
NodeRules daemon_rules();

}  // namespace rdmawatch
