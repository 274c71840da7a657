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

bool Doubt::is_back(std::uint64_t previous, std::uint64_t current) const {
  return left_at > previous && current >= *left_at &&
         current - *left_at <= std::max<std::uint64_t>(1, *left_at / 8);
}

CounterStep believable_step(std::uint64_t previous, std::uint64_t current, Width width, StepContext context,
                            const Plausibility& plausible, Doubt& doubt) {
  if (const auto before = doubt.left_at;
      before && current >= *before && current - *before <= plausible.most_growth) {
    const bool spike_is_over = previous > *before && current < previous;
    if (spike_is_over || doubt.is_back(previous, current) ||
        (previous < *before && plausible.neighbours_are_back)) {
      doubt = {};
      return {current - *before};
    }
  }
  CounterStep step = step_between(previous, current, width, context);
  // A long step that wraps hardly ever ends on zero.
  constexpr std::uint64_t longest_wrap_to_zero = 1000;
  if (current == 0 && step.growth > longest_wrap_to_zero) step = {0, true};
  const bool sticks = width.overflow == Overflow::Sticks && !width.may_be_64;
  // A counter that stays past its width is a wider one than the standard's.
  const bool past_its_width =
      sticks && current > width.maximum() && (previous <= width.maximum() || doubt.left_at);
  if (sticks && previous > width.maximum() && current <= width.maximum()) return {0, !doubt.left_at};
  const bool all_ones =
      sticks && plausible.neighbours_all_stuck && previous < current && current == width.maximum();
  const bool small_step_back = step.reset && !context.device_reset && current > previous / 2;
  if (past_its_width || all_ones || small_step_back || step.growth > plausible.most_growth) {
    doubt.left_at = doubt.left_at.value_or(previous);
    return {};
  }
  if (step.reset && current == 0 && !plausible.neighbours_restarted)
    doubt.left_at = doubt.left_at.value_or(previous);
  if (step.growth > 0) doubt = {};
  return step;
}

bool is_saturated(std::uint64_t value, Width width, bool proven_64) {
  if (width.overflow != Overflow::Sticks) return false;
  return value == UINT64_MAX || (value == width.maximum() && !(width.may_be_64 && proven_64));
}

}  // namespace rdmawatch
