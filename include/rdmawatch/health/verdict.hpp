#pragma once

#include <string>
#include <vector>
#include "rdmawatch/health/alert.hpp"

namespace rdmawatch {

enum class Health { Ok, Warning, Critical, Unknown };
std::string_view to_string(Health health);

// The node's health in one word and one line.
struct Verdict {
  Health health = Health::Unknown;
  std::string summary;
  std::vector<Alert> alerts;  // worst first, info included
  unsigned ports = 0;
  unsigned ports_up = 0;
};

// What `ack` did.
struct Acknowledgement {
  std::vector<std::string> accepted;  // the devices, ports or cables, by name
  std::vector<Alert> cleared;
};

// Unknown and without a summary, unless an alert is above info.
Verdict verdict_on(std::vector<Alert> alerts);
}  // namespace rdmawatch
