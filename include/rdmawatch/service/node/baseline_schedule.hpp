#pragma once

#include "rdmawatch/node/node_health.hpp"
#include "rdmawatch/service/state_writer.hpp"

namespace rdmawatch {

// Takes the initial baseline and the weekly ones, and has the usual rates learned from the history.
class BaselineSchedule {
 public:
  void restore(std::optional<WallTime> last_automatic) { last_automatic_ = last_automatic; }
  void take_if_due(NodeHealth& health, StateWriter& state, Instant now);
  void learn_if_due(StoreQueue& store, Instant now, const std::function<void(UsualRates)>& use);

 private:
  std::optional<WallTime> last_automatic_;
  MonoTime next_learning_ = MonoTime::min();
};

}  // namespace rdmawatch
