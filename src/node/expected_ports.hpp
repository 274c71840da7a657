#pragma once

#include "rdmawatch/node/rule_run.hpp"

namespace rdmawatch {

// The ports that one `expect` entry matches.
struct ExpectedPorts {
  unsigned present = 0;
  unsigned of_missing_devices = 0;
  unsigned accounted_for = 0;  // up, or with an alert of their own if they are not
  std::map<UnitId, std::string> never_up;
  bool complete = true;  // every device has been read

  // How many of the ports that were never up should be.
  unsigned owed(const Expectation& expected) const {
    const unsigned wanted = expected.active_ports.value_or(present + of_missing_devices);
    return wanted - std::min(wanted, accounted_for + of_missing_devices);
  }
  // Whether some that are owed are not there at all.
  bool lacks_ports(const Expectation& expected) const {
    return (!expected.active_ports && present + of_missing_devices == 0) || owed(expected) > never_up.size();
  }
};

ExpectedPorts count_expected(const RuleContext& context, const Expectation& expected);
// The ports that were never up, and that some entry wants up for certain.
std::set<UnitId> ports_expected_up(const RuleContext& context);
// An entry that matches rails says nothing of the planes and NVSwitch bridges that it happens to match too.
bool applies_to(const Node& node, const Expectation& expected, const PortView& view);

bool is_missing(const RuleContext& context, const DeviceId& id, const AcceptedDevice& device);

// A card on the PCI bus that has no driver, and that should have one.
struct LostCard {
  DeviceId id;
  std::string address;
  const Device* like = nullptr;  // a working card of the same model
};
std::vector<LostCard> cards_without_driver(const RuleContext& context);

// In words, what should be there and up, but has not been since the start.
std::vector<std::string> awaited_ports(const RuleContext& context);

}  // namespace rdmawatch
