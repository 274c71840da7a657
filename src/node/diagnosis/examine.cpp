#include <algorithm>

#include "examiner.hpp"

namespace rdmawatch {

Examination Examiner::run() && {
  steps_.push_back({"physical"});
  physical();
  if (view_.knows_state) old_errors();
  steps_.push_back({"loss"});
  loss();
  failures();
  steps_.push_back({"congestion"});
  congestion();
  receiver();
  if (view_.knows_state) {
    steps_.push_back({"latency"});
    latency();
  }
  steps_.push_back({"bandwidth"});
  carried();
  if (view_.knows_state) {
    link_rate();
    pcie_link();
  }
  bond_balance();
  return {std::move(steps_), std::move(found_)};
}

RuleSettings Examiner::rule(RuleId id) const {
  return settings_for(rule_of(id), context_.settings, view_.device.entry, {&view_.port.info, 1});
}

bool Examiner::add(Measurement measurement) {
  return steps_.back().measurements.emplace_back(std::move(measurement)).outcome == Outcome::Trouble;
}

void Examiner::add_unmeasured(const std::string& name, Counters needed) {
  const bool stuck = std::ranges::any_of(needed, [&](const Counter* counter) {
    return std::ranges::any_of(view_.observe(*counter),
                               [](const Observed& observed) { return observed.series.saturated; });
  });
  const bool exists =
      std::ranges::any_of(needed, [&](const Counter* counter) { return !view_.observe(*counter).empty(); });
  found_.stuck |= stuck && steps_.back().name == "physical";
  add({name, Outcome::Unmeasured,
       stuck    ? "a counter is stuck at its maximum"
       : exists ? "no two fresh readings"
                : "this NIC has no such counter"});
}

std::optional<ErrorCount> Examiner::count(const char* name, Counters needed,
                                          const std::optional<Growth>& growth, double threshold) {
  if (!growth || growth->span == Duration::zero()) {
    add_unmeasured(name, needed);
    return std::nullopt;
  }
  const auto seen = static_cast<double>(growth->count);
  const auto usual = context_.usual.of(view_.unit(), {*needed.begin()});
  const bool trouble =
      add({name, outcome_of(seen >= threshold), std::to_string(growth->count), seen,
           fmt::format("{:g}", threshold), usual ? format_quantity(*usual * to_seconds(growth->span)) : ""});
  if (!trouble && growth->count > 0) found_.below_limit[steps_.back().name].push_back({name, growth->count});
  return trouble ? std::optional(ErrorCount{name, growth->count}) : std::nullopt;
}

std::optional<double> Examiner::share(const std::string& name, const Counter* events, const Counter* packets,
                                      const std::optional<Share>& measured, const RuleSettings& settings) {
  if (!measured) {
    add_unmeasured(name, {events});
    return std::nullopt;
  }
  const auto usual = usual_ratio(context_.usual, view_.unit(), events, packets);
  const auto ratio = measured->ratio(settings);
  const Outcome outcome =
      settings.reaches_warning_count(static_cast<double>(measured->events.count)) ? Outcome::Trouble
      : !ratio && measured->events.count > 0                                      ? Outcome::Unmeasured
                                             : outcome_of(measured->grade(settings) > Severity::Info);
  const bool trouble =
      add({name, outcome, describe(*measured, ratio), ratio, format_percent(trouble_threshold(settings)),
           usual ? format_percent(*usual) : ""});
  if (!trouble && measured->events.count > 0)
    found_.below_limit[steps_.back().name].push_back({name, measured->events.count});
  return trouble ? std::optional(std::min(ratio.value_or(1), 1.0)) : std::nullopt;
}

Examination examine(const RuleContext& context, const PortView& view, Duration window) {
  return Examiner(context, view, window).run();
}

}  // namespace rdmawatch
