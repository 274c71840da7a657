#pragma once

#include <optional>
#include <string>

#include "rdmawatch/health/settings.hpp"
#include "rdmawatch/model/device.hpp"

namespace rdmawatch {

// Which part of a port an alert is about. Empty fields do not apply.
struct Part {
  std::string member;  // of a bond
  std::string priority;
  std::string direction;  // "received" or "sent"
  std::string peer;       // of a probe
  std::string check;      // of the fabric
  auto operator<=>(const Part&) const = default;
};

// How long evidence that is not stored would keep an alert up by itself.
struct EvidenceExpiry {
  Severity severity = Severity::Info;
  WallTime until;
};

// What a rule sees at one moment.
struct Finding {
  Severity severity = Severity::Info;
  std::string message;  // the evidence
  std::string next_step;
  Part part;
  std::string netdev;
  std::optional<EvidenceExpiry> expiry;
};

struct AlertKey {
  std::string rule;
  UnitId unit;
  Part part;
  auto operator<=>(const AlertKey&) const = default;
};

struct Alert {
  AlertKey key;
  std::string device;
  std::string netdev;
  Severity severity = Severity::Info;
  WallTime since;  // when the condition began, which is before the alert fired
  std::string message;
  std::string next_step;
  std::optional<EvidenceExpiry> expiry;
};

// "mlx5_0/1 priority 3 received"
std::string describe_subject(const Alert& alert);

}  // namespace rdmawatch
