#pragma once

#include <cstdint>

#include "rdmawatch/model/catalog.hpp"

namespace rdmawatch {

struct CounterStep {
  std::uint64_t growth = 0;
  bool reset = false;
};

struct StepContext {
  bool device_reset = false;
  std::uint64_t link_capacity = UINT64_MAX;  // the most packets that the link could have carried meanwhile
};

// What happened between two raw values of one counter. After a reset, the new value is the growth.
CounterStep step_between(std::uint64_t previous, std::uint64_t current, Width width, StepContext context);

// `proven_64` says that the card is known to have the wide PMA counters.
bool is_saturated(std::uint64_t value, Width width, bool proven_64);

}  // namespace rdmawatch
