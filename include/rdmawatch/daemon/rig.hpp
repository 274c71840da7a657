#pragma once

#include <memory>

#include "rdmawatch/daemon/poller.hpp"
#include "rdmawatch/sources/simulator.hpp"

namespace rdmawatch {

// Hardware, the poller that reads it and the watch that judges it.
struct Rig {
  std::unique_ptr<Hardware> hardware;
  std::shared_ptr<Store> store;
  std::unique_ptr<Watch> watch;
  std::unique_ptr<Poller> poller;
  bool simulated = false;
};

// This machine's devices. Nothing but their list has been read yet.
Result<Rig> rig_kernel(const Config& config, std::shared_ptr<Store> store, bool every_detail = false);

// A simulated node whose past has been played up to `now`. Its store lives in memory.
Rig rig_scenario(const Config& config, const Scenario& scenario, Instant now, Seed seed = {});
Result<Rig> rig_demo(const Config& config, std::string_view scenario_name);

}  // namespace rdmawatch
