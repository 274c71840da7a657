#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/checks/checks.hpp"
#include "tuning.hpp"

namespace rdmawatch::fabric {

std::vector<std::string> find_idle_selectors(const Subnet& subnet, const Settings& settings,
                                             const HealthSettings& health) {
  std::vector<std::string> sentences;
  const auto report = [&](std::string_view key, const std::string& pattern) {
    sentences.push_back(fmt::format("{}: '{}' matches no node or port of the subnet", key, pattern));
  };
  for (const LinkExpectation& expected : settings.expectations) {
    if (std::ranges::none_of(subnet.nodes,
                             [&](const SubnetNode& node) { return glob_matches(expected.match, node.name); }))
      report("fabric.expect", expected.match);
  }
  const auto matches_something = [&](const Selector& selector) {
    return std::ranges::any_of(subnet.linked_ends, [&](End end) { return matches(selector, subnet, end); });
  };
  for (const auto& [key, selector] : selectors_of(health, RaisedBy::Fabric)) {
    // It may be one name with a comma in it.
    if (std::ranges::any_of(subnet.nodes,
                            [&name = selector.name](const SubnetNode& node) { return node.name == name; }) &&
        matches_something(selector))
      continue;
    for (const Selector& item : selector.items()) {
      if (!matches_something(item)) report(key, to_string(item));
    }
  }
  return sentences;
}

}  // namespace rdmawatch::fabric
