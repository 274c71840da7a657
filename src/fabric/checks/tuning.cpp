#include "tuning.hpp"

#include <array>

#include "rdmawatch/node/rule_run.hpp"

namespace rdmawatch::fabric {

RuleSettings node_tuning(std::string_view rule, const HealthSettings& health, const std::string& name,
                         PortNumber port) {
  const std::array ports{PortInfo{port, LinkLayer::InfiniBand}};
  return settings_for(builtin_rule(rule), health, {.name = name}, ports);
}

RuleSettings cable_tuning(std::string_view rule, const HealthSettings& health, const Subnet& subnet,
                          End end) {
  const Rule& builtin = builtin_rule(rule);
  const auto peer = subnet[end].peer;
  RuleSettings tuned = settings_for(builtin, health, {}, {});
  for (const Override& entry : health.overrides) {
    const auto tuning = entry.rules.find(builtin.name);
    const auto matches = [&](End side) {
      return entry.match.matches({.name = subnet[side.node].name}, {side.port, LinkLayer::InfiniBand});
    };
    // A bare port number is not tried on the far end, where 1 would mean every host.
    if (tuning != entry.rules.end() && (matches(end) || (peer && entry.match.name && matches(*peer))))
      tuning->second.apply_to(tuned);
  }
  return tuned;
}

}  // namespace rdmawatch::fabric
