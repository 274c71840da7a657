#pragma once

#include "rdmawatch/service/node/runtime.hpp"

namespace rdmawatch {

// The config for a command that reads by itself: nothing is read again or goes stale unless asked.
Config one_shot_config(Config config);

// Reads every source of every device, and returns the time at which to look at the result. Gives
// up on what is left once nothing has answered for a while.
Instant read_everything(NodeRuntime& runtime);

}  // namespace rdmawatch
