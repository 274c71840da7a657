#pragma once

#include <string>
#include <vector>
#include "rdmawatch/health/alert.hpp"
#include "rdmawatch/health/work_plan.hpp"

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
  std::vector<Alert> pending;  // above info
  std::vector<Work> maintenance;
  std::vector<std::string> unread;  // the ports and devices whose state is not known

  // The summary, and what is pending or in maintenance.
  std::string headline() const;
};

// What `ack` or `verify --clear` did.
struct Acknowledgement {
  struct Loss {
    std::string subject;
    std::string text;  // "200 Gb/s (2X); it was 400 Gb/s (4X)"
  };

  std::vector<std::string> accepted;  // the devices, ports or cables, by name
  std::vector<Alert> cleared;
  std::vector<Loss> losses;  // what is worse than what was accepted before
};

// Who changes something, and why.
struct Signature {
  std::string by;
  std::string note;
};
// " by root (ticket 17)", or less.
std::string describe(const Signature& signature);

// Unknown and without a summary, unless an alert is above info.
Verdict verdict_on(std::vector<Alert> alerts, std::vector<Alert> pending = {},
                   std::vector<Work> maintenance = {});
}  // namespace rdmawatch
