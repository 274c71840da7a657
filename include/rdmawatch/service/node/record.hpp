#pragma once

#include <optional>
#include <string>

#include "rdmawatch/service/node/runtime.hpp"

namespace rdmawatch {

// Writes every reading of `runtime` to a new file until `duration` is over or a signal comes, and at
// least until each device has been read once. Returns the number of readings.
Result<std::size_t> record(NodeRuntime& runtime, const std::string& path, Duration duration);

}  // namespace rdmawatch
