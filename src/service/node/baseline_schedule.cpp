#include "rdmawatch/service/node/baseline_schedule.hpp"

namespace rdmawatch {
namespace {

constexpr Duration learning_interval = 6h;
constexpr Duration baseline_interval = 7 * 24h;

}  // namespace

void BaselineSchedule::take_if_due(NodeHealth& health, StateWriter& state, Instant now) {
  if (health.baseline().name.empty()) {
    health.use_baseline(health.take_baseline("initial", BaselineKind::Initial, now));
    state.save_at_once();
  } else if (!last_automatic_ || std::chrono::abs(now.wall - *last_automatic_) >= baseline_interval) {
    state.add_weekly(
        health.take_baseline("weekly-" + format_time(now.wall).substr(0, 10), BaselineKind::Weekly, now));
  } else {
    return;
  }
  last_automatic_ = now.wall;
}

void BaselineSchedule::learn_if_due(StoreQueue& store, Instant now,
                                    const std::function<void(UsualRates)>& use) {
  if (now.mono < next_learning_) return;
  next_learning_ = now.mono + learning_interval;
  store.run<UsualRates>([now](Store& stored) { return stored.usual_rates(now.wall); },
                        [use](Result<UsualRates> usual) {
                          // After the history was lost, what was learned from it serves until there is a day
                          // of new.
                          if (usual && !usual->per_second.empty()) use(std::move(*usual));
                        });
}

}  // namespace rdmawatch
