#pragma once

#include <set>
#include <string>

#include "rdmawatch/node/diagnosis.hpp"
#include "rdmawatch/service/node/runtime.hpp"

namespace rdmawatch::test {

using Names = std::set<std::string>;

inline const Instant story_start{MonoTime(1000h), from_unix_seconds(1'800'000'000)};

// A daemon on virtual time, watching a simulated InfiniBand port (mlx5_0) and RoCE port (mlx5_4).
class Story {
 public:
  explicit Story(std::vector<ScenarioStep> steps, const std::string& config_text = "");
  // Watching all of another machine.
  Story(machines::Builder machine, std::vector<ScenarioStep> steps, const std::string& config_text = "");

  // Runs until this long after the start.
  Story& at(Duration after);
  // Each as "RdmaPortDown mlx5_0/1 critical".
  Names alerts() const;
  // Those of them that are more than info.
  Names warnings() const;
  Conclusion conclusion(const std::string& port, Duration window = 5min) const;
  std::string metrics() const;
  const NodeHealth& health() const { return runtime.engine->health(); }

  NodeRuntime runtime;
  Instant now = story_start;
};

Config config_of(const std::string& text);
Names names_of(const std::vector<Alert>& alerts);

}  // namespace rdmawatch::test
