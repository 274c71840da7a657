#pragma once

#include "rdmawatch/fabric/checks/checks.hpp"
#include "rdmawatch/fabric/mad/sweep.hpp"
#include "rdmawatch/fabric/mad/take_snapshot.hpp"

namespace rdmawatch::fabric {

struct Scan {
  SubnetSnapshot snapshot;
  std::vector<PortCounters> counters;
  PhyHistory phy;
  Assessment assessment;
};

// Surveys the subnet, reads its counters twice, `interval` apart, and runs every check.
Result<Scan> scan_subnet(MadClient& client, const NameMap& names, const Settings& settings,
                         const HealthSettings& health, Duration interval);

// The findings of the registers alone, worst first and one for each cable or switch.
std::vector<Finding> judge_phy(const SubnetSnapshot& snapshot, const PhyHistory& phy,
                               const HealthSettings& health);

}  // namespace rdmawatch::fabric
