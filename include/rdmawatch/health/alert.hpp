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

// What is known of the cable at a port. Each is empty if it is not.
struct CableFacts {
  std::string id;  // the same in every daemon that sees the cable
  std::string far_end;
  std::string serial;
};
// By the host's end, or between switches by the lesser.
inline std::string cable_id(Guid node, PortNumber port) {
  return unit_name(to_string(node), port);
}

// The cause is gone, and the alert only waits for its clear_after.
struct Clearing {
  WallTime since;
  WallTime until;
};

struct Alert {
  AlertKey key;
  std::string device;
  std::string netdev;
  Severity severity = Severity::Info;
  WallTime since;       // when the condition began, which is before the alert fired
  std::string message;  // on the fault as it was last seen
  std::string next_step;
  std::optional<EvidenceExpiry> expiry;
  bool may_drain = true;
  // These are not stored, so unknown after a restart until the rule has run.
  std::optional<Evidence> evidence;
  std::string counted_at;
  std::optional<Clearing> clearing;
  std::optional<WallTime> last_seen;  // when a state last held, or a count last grew
  CableFacts cable;
  std::vector<Workload> workloads;
};

// " priority 3 received"
std::string describe(const Part& part);
// "mlx5_0/1 priority 3 received"
std::string describe_subject(const Alert& alert);
// What holds now. Its message may be of the past.
std::string describe(const Alert& alert);
// Nothing for a state, which only holds.
std::optional<Evidence> number_behind(const Alert& alert);
bool is_about_cable(const Alert& alert);
// Whether it is a fault of this node's own card, link or cable that would hurt a job.
bool is_own_fault(std::string_view rule, Severity severity, bool may_drain = true);
inline bool is_own_fault(const Alert& alert) {
  return is_own_fault(alert.key.rule, alert.severity, alert.may_drain);
}

}  // namespace rdmawatch
