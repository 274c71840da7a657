#include "tuning.hpp"

#include <array>

namespace rdmawatch::fabric {

RuleSettings node_tuning(const Rule& rule, const HealthSettings& health, const std::string& name,
                         PortNumber port) {
  const std::array ports{PortInfo{port, LinkLayer::InfiniBand}};
  return settings_for(rule, health, {.name = name}, ports);
}

RuleSettings cable_tuning(const Rule& rule, const HealthSettings& health, const Subnet& subnet, End end) {
  const auto peer = subnet[end].peer;
  return settings_for(rule, health, [&](const Selector& match) {
    // A bare port number is not tried on the far end, where 1 would mean every host.
    return matches(match, subnet, end) || (peer && match.name && matches(match, subnet, *peer));
  });
}

bool matches(const Selector& selector, const Subnet& subnet, End end) {
  return selector.matches({.name = subnet[end.node].name}, {end.port, LinkLayer::InfiniBand});
}

}  // namespace rdmawatch::fabric
