#include <algorithm>

#include "rdmawatch/sources/scenario.hpp"

namespace rdmawatch {
namespace {

void fail_cable(SimulatedNode& node) {
  node.port("mlx5_2").pma["symbol_error"].per_second = 0.1;
}

void congest_priority(SimulatedNode& node) {
  SimulatedPort& port = node.port("mlx5_5");
  port.driver["np_ecn_marked_roce_packets"].per_second = 0.08 * port.packets_per_second();
  port.driver["np_cnp_sent"].per_second = 0.01 * port.packets_per_second();
  port.wire()["rx_prio3_pause"].per_second = 2400;
  port.wire()["rx_prio3_pause_duration"].per_second = 0.08e6;
}

}  // namespace

std::span<const Scenario> all_scenarios() {
  static const std::vector<Scenario> scenarios{
      {"default",
       "a failing cable and a congested priority",
       30min,
       {{10min, fail_cable}, {20min, congest_priority}}},
      {"healthy", "eight busy ports and nothing wrong", 30min, {}},
  };
  return scenarios;
}

const Scenario* find_scenario(std::string_view name) {
  const auto scenarios = all_scenarios();
  const auto found = std::ranges::find(scenarios, name, &Scenario::name);
  return found == scenarios.end() ? nullptr : &*found;
}

}  // namespace rdmawatch
