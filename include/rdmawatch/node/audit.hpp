#pragma once

#include "rdmawatch/health/settings.hpp"
#include "rdmawatch/node/port_view.hpp"

namespace rdmawatch {

struct AuditFinding {
  std::string_view check;
  Severity severity{};
  std::string netdev;
  std::string message;
  std::string_view next_step;
};

struct AuditGap {
  std::string netdev;
  std::string what;
};

struct PortAudit {
  const PortSettings* settings = nullptr;  // null if there is no fresh reading
  std::vector<AuditFinding> findings;      // worst first
  std::vector<AuditGap> unknown;
};

// The port's last reading, if it is fresh.
const PortSettings* settings_of(const PortView& view);
PortAudit audit_port(const PortView& view, const HealthSettings& settings);

}  // namespace rdmawatch
