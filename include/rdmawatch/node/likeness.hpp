#pragma once

#include <set>

#include "rdmawatch/health/settings.hpp"
#include "rdmawatch/node/traits.hpp"

namespace rdmawatch {

// How a port differs from those that are like it.
struct Oddity {
  Trait trait;
  UnitId example;           // a port with the commonest value
  unsigned like_ports = 0;  // how many have that value
  bool outvoted = false;    // they are a majority, and if values have an order, this port's is the lesser
};

class Likeness {
 public:
  Likeness() = default;
  // Compares the ports that are up and carry RDMA.
  Likeness(const Node& node, const HealthSettings& settings, MonoTime now);

  const Oddity* oddity(const UnitId& unit, Trait trait) const;
  // Whether there are like ports, and this one is as most of them are.
  bool is_usual(const UnitId& unit, Trait trait) const {
    return compared_.contains(unit) && oddity(unit, trait) == nullptr;
  }

 private:
  void compare(const std::vector<const PortView*>& ports, Trait trait);

  std::set<UnitId> compared_;
  std::map<std::pair<UnitId, Trait>, Oddity> oddities_;
};

// The same model of card, in the same kind of place and on the same network.
bool are_alike(const PortView& one, const PortView& other);

}  // namespace rdmawatch
