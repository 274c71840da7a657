// Rules on what the daemon cannot see or cannot remember.
#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rules.hpp"

namespace rdmawatch {
namespace {

void counter_saturated(RuleRun& run) {
  run.each_port([](const PortView& view, JudgementBuilder& judgement) {
    using namespace counters;
    std::vector<std::string> stuck;
    for (const Counter* needed :
         {symbol_errors, receive_errors, link_downed, retrainings, integrity_errors, overrun_errors,
          transmit_discards, receive_discards, transmit_wait, receive_packets, transmit_packets}) {
      for (const Observed& observed : view.observe(*needed)) {
        if (observed.series.saturated) stuck.push_back(observed.series.spelling);
      }
    }
    if (view.device.sources[Source::Counters].offered &&
        !view.device.sources[Source::Counters].fresh(view.now))
      return judgement.unknown();
    if (stuck.empty()) return;
    judgement.raise_at(
        1, fmt::format("Stuck at the maximum, and so blind to new errors: {}.", join(stuck, ", ")));
  });
}

// A source that has never worked is a device without it, and an empty cage fails to be read as well.
std::optional<std::string> blindness(const Device& device, Source source, MonoTime now) {
  const SourceState& state = device.sources[source];
  if (!state.offered || (!device.info && source != Source::Inventory)) return std::nullopt;
  if (state.overdue(now)) return "no answer";
  const bool essential = info_of(source).has(SourceTrait::Essential);
  if (state.failure && !info_of(source).has(SourceTrait::FailsWhenEmpty) && (essential || state.last_success))
    return state.failure->message;
  const auto unknown_state = [](const auto& port) {
    return !port.second.status.up().has_value() && port.second.last_known;
  };
  if (source == Source::State && !state.problems.empty() && std::ranges::any_of(device.ports, unknown_state))
    return state.problems.front();
  return std::nullopt;
}

void source_stale(RuleRun& run) {
  run.each_device([](const CounterView& view, JudgementBuilder& judgement) {
    std::vector<std::string> causes;
    for (const Source source : all_sources) {
      if (!view.device.sources[source].answered) judgement.unknown();
      if (const auto cause = blindness(view.device, source, view.now))
        causes.push_back(fmt::format("{} ({})", to_string(source), *cause));
    }
    if (causes.empty()) return;
    judgement.raise_at(1, fmt::format("The device's health is unknown. Not read: {}.", join(causes, "; ")));
  });
}

void store_failing(RuleRun& run) {
  run.judge({}, {}, {},
            [&](JudgementBuilder& judgement) { judge_store(run.context.store_failure, judgement); });
}

}  // namespace

NodeRules daemon_rules() {
  return {
      {RuleId::CounterSaturated, counter_saturated},
      {RuleId::SourceStale, source_stale},
      {RuleId::StoreFailing, store_failing},
  };
}

}  // namespace rdmawatch
