#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "rdmawatch/simulation/machines.hpp"

namespace rdmawatch {

struct ScenarioStep {
  Duration after;  // from the scenario's start; steps at zero come before the first reading
  std::function<void(SimulatedNode&)> change;
};

// What happens to the daemon, rather than to the hardware. All of it lies in the scenario's past.
struct Disturbance {
  Duration after;
  Duration downtime{};  // the daemon stops, and starts again this much later
  Duration clock_step{};
  std::string_view driver_message{};  // a fatal one, about mlx5_0
};

// A story played on a simulated machine.
struct Scenario {
  std::string_view name;
  std::string_view summary;
  Duration past;  // how much of it has already happened when the daemon is first seen
  std::vector<ScenarioStep> steps;
  std::vector<Disturbance> disturbances{};
  Duration past_interval{};   // a long past is read no more often than this
  std::string_view expect{};  // an `expect:` setting that belongs to the story
  machines::Builder machine = machines::plain;
};

std::span<const Scenario> all_scenarios();
const Scenario* find_scenario(std::string_view name);

}  // namespace rdmawatch
