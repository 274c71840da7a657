#pragma once

#include <fmt/format.h>

#include <cmath>

#include "../measures.hpp"
#include "examination.hpp"
#include "rdmawatch/model/known_counters.hpp"

namespace rdmawatch {

// Takes one port's measurements step by step, and notes the symptoms among them.
class Examiner {
 public:
  Examiner(const RuleContext& context, const PortView& view, Duration window)
      : context_(context), view_(view), window_(window) {}

  Examination run() &&;

 private:
  // faults.cpp
  void physical();
  void loss();
  void congestion();
  void transmit_waiting();
  // Of the worst priority in one direction, if that is trouble.
  std::optional<Paused> pauses(std::string_view direction);
  void receiver();

  // failures.cpp
  void old_errors();
  void failures();

  // performance.cpp
  void latency();
  void carried();
  void link_rate();
  void pcie_link();
  void bond_balance();
  // Of the busier direction, in bytes a second.
  std::optional<double> throughput(const Counter* in, const Counter* out, Duration window,
                                   Duration leave_out = {}) const;
  double on_other_half(const Counter* in, const Counter* out) const;

  // Returns whether it is trouble.
  bool add(Measurement measurement);
  void add_unmeasured(const std::string& name, Counters needed);
  // These add a measurement, and return what it found if that is trouble.
  std::optional<ErrorCount> count(const char* name, Counters needed, const std::optional<Growth>& growth,
                                  double threshold);
  std::optional<ErrorCount> count(const char* name, Counters needed, double threshold) {
    return count(name, needed, view_.growth(needed, window_), threshold);
  }
  std::optional<double> share(const std::string& name, const Counter* events, const Counter* packets,
                              const std::optional<Share>& measured, const RuleSettings& settings);

  RuleSettings rule(RuleId id) const;
  std::optional<BitRate> port_rate() const {
    return view_.status != nullptr ? view_.status->rate() : std::nullopt;
  }
  static Outcome outcome_of(bool trouble) { return trouble ? Outcome::Trouble : Outcome::Fine; }
  // From where a rule's finding is more than information.
  static double trouble_threshold(const RuleSettings& settings) {
    return settings.warning.value_or(settings.critical.value_or(HUGE_VAL));
  }

  const RuleContext& context_;
  const PortView& view_;
  Duration window_;
  std::vector<Step> steps_;
  Symptoms found_;
};

}  // namespace rdmawatch
