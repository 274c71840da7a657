#pragma once

#include <memory>

#include "rdmawatch/service/node/poller.hpp"
#include "rdmawatch/simulation/simulator.hpp"

namespace rdmawatch {

// Hardware, the poller that reads it and the engine that judges it.
struct NodeRuntime {
  std::unique_ptr<Hardware> hardware;
  std::shared_ptr<Store> store;
  std::unique_ptr<NodeEngine> engine;
  std::unique_ptr<Poller> poller;
  bool simulated = false;
};

// This machine's devices. Nothing but their list has been read yet.
Result<NodeRuntime> open_node(const Config& config, std::shared_ptr<Store> store, bool every_detail = false);

// A simulated node whose past has been played up to `now`. Its store lives in memory.
NodeRuntime simulate_node(const Config& config, const Scenario& scenario, Instant now, Seed seed = {});
Result<NodeRuntime> demo_node(const Config& config, std::string_view scenario_name);

}  // namespace rdmawatch
