#pragma once

#include "rdmawatch/fabric/checks.hpp"

namespace rdmawatch::fabric {

struct Scan {
  Survey survey;
  std::vector<PortCounters> counters;
  Assessment assessment;
};

// Surveys the subnet, reads its counters twice, `interval` apart, and runs every check.
Result<Scan> scan_subnet(Pipeline& pipeline, const NameMap& names, const Settings& settings,
                         const HealthSettings& health, Duration interval);

}  // namespace rdmawatch::fabric
