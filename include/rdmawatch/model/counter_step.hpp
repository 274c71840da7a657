#pragma once

#include <cstdint>
#include <optional>

#include "rdmawatch/base/time.hpp"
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

// What a series has to go by when a reading may be wrong.
struct Doubt {
  // The value before one that was not believed, or before a fall to zero.
  std::optional<std::uint64_t> left_at;
  Duration age{};

  // Whether `current` takes up again where the counter was before it fell.
  bool is_back(std::uint64_t previous, std::uint64_t current) const;
};

struct Plausibility {
  std::uint64_t most_growth = UINT64_MAX;
  bool neighbours_are_back = false;   // a traffic counter shows that the last reading was a moment of zeros
  bool neighbours_restarted = false;  // one counts up from zero, so it was a reset
  bool neighbours_all_stuck = false;  // at once, as when a dead card reads as all ones
};

// The same, but neither a value that no counter could have reached nor the way back from it is growth.
CounterStep believable_step(std::uint64_t previous, std::uint64_t current, Width width, StepContext context,
                            const Plausibility& plausible, Doubt& doubt);

// `proven_64` says that the card is known to have the wide PMA counters.
bool is_saturated(std::uint64_t value, Width width, bool proven_64);

}  // namespace rdmawatch
