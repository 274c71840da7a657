#include "rules.hpp"

namespace rdmawatch {

// The fabric daemon's checks raise these, so on a node they have nothing to evaluate.
std::vector<Rule> fabric_rules() {
  constexpr RuleSettings any_severity{.hold = 1min, .info = 1, .warning = 1, .critical = 1};
  // A host's link is up long before its driver is.
  constexpr RuleSettings outlasts_a_boot{.hold = 5min, .warning = 1, .critical = 1};
  return {
      {"RdmaFabricSubnetManager", {.hold = 1min, .window = 1h, .warning = 1, .critical = 1}},
      {"RdmaFabricAddressing", any_severity},
      {"RdmaFabricRouting", any_severity},
      {"RdmaFabricNodeSilent", outlasts_a_boot},
      {"RdmaFabricLinkInit", outlasts_a_boot},
      {"RdmaFabricLinkLost", {.hold = 1min, .warning = 1}},
      {"RdmaFabricPartitions", {.hold = 1min, .warning = 1}},
      {"RdmaFabricRouter", {.hold = 1min, .warning = 1}},
      {"RdmaFabricCongestion", {.hold = 15min, .info = 100, .warning = 100}},
      {"RdmaFabricFirmware", {.hold = 1min, .info = 1}},
  };
}

}  // namespace rdmawatch
