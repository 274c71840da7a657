#pragma once

#include <optional>
#include <string>

#include "rdmawatch/health/finding.hpp"

namespace rdmawatch {

struct AlertKey {
  std::string rule;
  UnitId unit;
  Part part;

  bool is_of(RuleId id) const { return rule == rule_of(id).name; }
  auto operator<=>(const AlertKey&) const = default;
};

inline AlertKey key_of(const Finding& finding) {
  return {finding.rule, finding.subject.unit, finding.subject.part};
}

struct Alert {
  AlertKey key;
  std::string device;
  std::string netdev;
  Severity severity = Severity::Info;
  WallTime since;  // when the condition began, which is before the alert fired
  std::string message;
  std::string next_step;
  std::optional<EvidenceExpiry> expiry;
  // Not stored, so unknown after a restart until the rule sees the fault again.
  std::optional<Evidence> evidence;
  std::string counted_at;
};

// "mlx5_0/1 priority 3 received"
std::string describe_subject(const Alert& alert);

}  // namespace rdmawatch
