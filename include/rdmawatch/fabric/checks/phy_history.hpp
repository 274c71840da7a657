#pragma once

#include "rdmawatch/fabric/topology/phy.hpp"

namespace rdmawatch::fabric {

// The latest reading of each port and switch, and a few earlier counts of each port's bit errors.
class PhyHistory {
 public:
  void take(PhyReadings readings);
  void forget_growth(PortId port) { marks_.erase(port); }
  void forget(PortId port);
  void forget_all_but(const Subnet& subnet);

  const PhyReadings& latest() const { return latest_; }
  // The growth up to the latest reading over ever longer times, up to a day.
  std::vector<BitErrors> growth_of(PortId port) const;

 private:
  void mark(PortId port, const BitErrors& errors);

  PhyReadings latest_;
  std::map<PortId, std::vector<BitErrors>> marks_;  // oldest first
};

}  // namespace rdmawatch::fabric
