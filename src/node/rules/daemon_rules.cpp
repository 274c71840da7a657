// Rules on what the daemon cannot see or cannot remember.
#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rules.hpp"

namespace rdmawatch {
namespace {

void counter_saturated(RuleRun& run) {
  run.each_port([](const PortView& view, JudgementBuilder& current) {
    using namespace counters;
    std::vector<std::string> stuck;
    for (const Counter* needed :
         {symbol_errors, receive_errors, link_downed, retrainings, integrity_errors, overrun_errors,
          transmit_discards, receive_discards, transmit_wait, receive_packets, transmit_packets}) {
      view.each(*needed, [&](const Observed& observed) {
        if (observed.series.saturated) stuck.push_back(observed.series.spelling);
      });
    }
    if (view.device.sources[Source::Counters].offered &&
        !view.device.sources[Source::Counters].fresh(view.now))
      return current.unknown();
    if (stuck.empty()) return;
    current.raise_at(
        1, fmt::format("Stuck at the maximum, and so blind to new errors: {}.", join(stuck, ", ")),
        "Clear the port's counters with 'perfquery -R'; rdmawatch's totals carry on across that.");
  });
}

// A source that has never worked is a device without it, and an empty cage fails to be read as well.
std::optional<std::string> blindness(const Device& device, Source source, MonoTime now) {
  const SourceState& state = device.sources[source];
  if (!state.offered || (!device.info && source != Source::Inventory)) return std::nullopt;
  if (state.overdue(now)) return "no answer";
  const bool essential = source == Source::Inventory || source == Source::State;
  if (state.failure && source != Source::Optics && (essential || state.last_success))
    return state.failure->message;
  const auto unknown_state = [](const auto& port) {
    return !port.second.status.up().has_value() && port.second.last_known;
  };
  if (source == Source::State && !state.problems.empty() && std::ranges::any_of(device.ports, unknown_state))
    return state.problems.front();
  return std::nullopt;
}

void source_stale(RuleRun& run) {
  run.each_device([](const CounterView& view, JudgementBuilder& current) {
    std::vector<std::string> causes;
    for (const Source source : all_sources) {
      if (!view.device.sources[source].answered) current.unknown();
      if (const auto cause = blindness(view.device, source, view.now))
        causes.push_back(fmt::format("{} ({})", to_string(source), *cause));
    }
    if (causes.empty()) return;
    current.raise_at(
        1, fmt::format("The device's health is unknown. Not read: {}.", join(causes, "; ")),
        "Look in the kernel log for firmware timeouts; a device that does not answer may need a reset.");
  });
}

void store_failing(RuleRun& run) {
  run.judge({}, {}, {}, [&](JudgementBuilder& current) {
    if (const auto& failure = run.context.store_failure) {
      current.raise_at(
          1, fmt::format("Baselines, history and alert state are not being saved: {}.", failure->message),
          "Free space on the state folder's disk, or mend its permissions. Monitoring goes on meanwhile.");
    }
  });
}

}  // namespace

std::vector<Rule> daemon_rules() {
  return {
      {"RdmaCounterSaturated", {.clear_after = 0s, .info = 1}, counter_saturated},
      {"RdmaSourceStale", {.hold = 1min, .warning = 1}, source_stale},
      {"RdmaStoreFailing", {.warning = 1}, store_failing},
  };
}

}  // namespace rdmawatch
