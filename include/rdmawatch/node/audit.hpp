#pragma once

#include "rdmawatch/health/finding.hpp"
#include "rdmawatch/health/settings.hpp"
#include "rdmawatch/node/rule_run.hpp"

namespace rdmawatch {

struct AuditGap {
  std::string netdev;
  std::string what;
};

struct PortAudit {
  const PortSettings* settings = nullptr;  // null if there is no fresh reading
  std::vector<Finding> findings;           // worst first
  std::vector<AuditGap> unknown;
};

PortAudit audit_port(const RuleContext& context, const PortView& view);

}  // namespace rdmawatch
