#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "rdmawatch/sources/simulated_node.hpp"

namespace rdmawatch {

struct ScenarioStep {
  Duration after;  // from the scenario's start; steps at zero come before the first reading
  std::function<void(SimulatedNode&)> change;
};

// A story played on a node with four InfiniBand ports (mlx5_0 to mlx5_3) and four RoCE ports.
struct Scenario {
  std::string_view name;
  std::string_view summary;
  Duration past;  // how much of it has already happened when the daemon is first seen
  std::vector<ScenarioStep> steps;
};

std::span<const Scenario> all_scenarios();
const Scenario* find_scenario(std::string_view name);

}  // namespace rdmawatch
