#pragma once

#include "rdmawatch/node/diagnosis.hpp"
#include "symptoms.hpp"

namespace rdmawatch {

struct Examination {
  std::vector<Step> steps;
  Symptoms symptoms;
};

inline constexpr const char* drops_row = "link drops or retrainings";

// The thresholds are those of the port's rules, as configured.
Examination examine(const RuleContext& context, const PortView& view, Duration window);
// failures.cpp: what shows without any traffic.
std::optional<Conclusion> failure_cause(const PortView& view, const Symptoms& found);
std::string given_up_sentence(const Symptoms& found);
Conclusion conclude(const RuleContext& context, const PortView& view, const Examination& examination,
                    const std::vector<Alert>& alerts);
// support.cpp
void add_support(std::vector<Step>& steps, const Conclusion& conclusion, const PortView& view);
void mark_drops(std::vector<Step>& steps, std::uint64_t drops);

}  // namespace rdmawatch
