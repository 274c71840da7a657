#pragma once

#include "rdmawatch/fleet/observation.hpp"
#include "rdmawatch/fleet/prometheus.hpp"
#include "rdmawatch/fleet/settings.hpp"
#include "rdmawatch/health/verdict.hpp"

namespace rdmawatch::fleet {

struct FleetStatus {
  Health health = Health::Unknown;
  std::vector<Suspect> causes;  // worst first
  std::size_t nodes = 0;
  std::size_t fabric_daemons = 0;
  std::vector<std::string> not_answering;
  std::vector<std::string> in_maintenance;
  std::vector<std::string> not_seen;
};

// What is wrong now, by the daemons' alerts. It needs no rule file. Throws NoAnswer.
FleetStatus find_status(Prometheus& prometheus, const Settings& settings, WallTime now);

}  // namespace rdmawatch::fleet
