#pragma once

#include <fmt/format.h>

#include "../expected_ports.hpp"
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
      if (entry.*field && applies_to(context.node, entry, view)) found = entry.*field;
    }
    return found;
  }

  // A warning, unless `ack` has accepted the trait as it is.
  void warn_unless_accepted(std::string_view check, Trait trait, std::string message,
                            std::string_view next_step, Severity severity = Severity::Warning) {
    if (context.waivers.covers(view, trait)) return;
    warn(check, "", std::move(message),
         fmt::format("{} If this is intended, run 'rdmawatch ack {}'.", next_step,
                     unit_name(view.device.entry.name, view.port.info.number)),
         severity);
  }

  const RuleContext& context;
  const PortView& view;
  PortAudit& audit;
  const HealthSettings& health = context.settings;
};

void audit_flow_control(Auditor& auditor, const NetdevSettings& settings);
// addresses.cpp
void audit_addresses(Auditor& auditor, const PortSettings& port, bool is_roce);
// machine.cpp
void audit_place_in_machine(Auditor& auditor);

}  // namespace rdmawatch
