#pragma once

#include <fmt/format.h>

#include "rdmawatch/node/audit.hpp"

namespace rdmawatch {

// One port's audit in the making.
struct Auditor {
  void warn(std::string_view check, const std::string& netdev, std::string message,
            std::string_view next_step, Severity severity = Severity::Warning) {
    audit.findings.push_back(
        {.severity = severity,
         .subject = {view.unit(), view.device.entry.name, netdev, {.check = std::string(check)}},
         .details = std::move(message),
         .next_step = std::string(next_step)});
  }

  // The last matching entry under `expect` that sets `field`.
  template <typename T>
  std::optional<T> expected(std::optional<T> Expectation::* field) const {
    std::optional<T> found;
    for (const Expectation& entry : health.expectations) {
      if (entry.*field && entry.match.matches(view.device.entry, view.port.info)) found = entry.*field;
    }
    return found;
  }

  const PortView& view;
  const HealthSettings& health;
  PortAudit& audit;
};

void audit_flow_control(Auditor& auditor, const NetdevSettings& settings);

}  // namespace rdmawatch
