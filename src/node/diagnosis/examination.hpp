#pragma once

#include "rdmawatch/node/diagnosis.hpp"
#include "symptoms.hpp"

namespace rdmawatch {

struct Examination {
  std::vector<Step> steps;
  Symptoms symptoms;
};

// The thresholds are those of the port's rules, as configured.
Examination examine(const RuleContext& context, const PortView& view, Duration window);
Conclusion conclude(const RuleContext& context, const PortView& view, const Examination& examination,
                    const std::vector<Alert>& alerts);

}  // namespace rdmawatch
