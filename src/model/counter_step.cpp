#include "rdmawatch/model/counter_step.hpp"

#include <algorithm>

namespace rdmawatch {

CounterStep step_between(std::uint64_t previous, std::uint64_t current, Width width, StepContext context) {
  if (current >= previous) return {current - previous, false};
  const bool could_wrap = width.overflow == Overflow::Wraps && width.bits < 64 &&
                          previous <= width.maximum() && !context.device_reset;
  const std::uint64_t wrapped = (current - previous) & width.maximum();
  // A fast link can carry 2^32 packets between two readings, so its capacity alone would turn
  // every reset of a small error count into four billion errors.
  if (could_wrap && wrapped <= std::min(context.link_capacity, width.maximum() / 2)) return {wrapped, false};
  return {current, true};
}

bool is_saturated(std::uint64_t value, Width width, bool proven_64) {
  if (width.overflow != Overflow::Sticks) return false;
  return value == UINT64_MAX || (value == width.maximum() && !(width.may_be_64 && proven_64));
}

}  // namespace rdmawatch
