#pragma once

#include <algorithm>
#include <cstdint>

namespace rdmawatch::fabric {

// How many requests may be open. A sign of overload halves that, and answers slowly restore it.
class Pace {
 public:
  // All the requests that were sent between two slow-downs.
  enum class Round : std::uint64_t {};

  // Many dead nodes look like overload until their last timeout, so there is a floor.
  explicit Pace(unsigned widest) : widest_(widest), window_(widest) {}

  unsigned window() const { return window_; }
  Round round() const { return Round{slow_downs_}; }

  // One flood loses many requests, and counts once. Returns whether this one counted.
  bool slow_down(Round sent_in) {
    if (sent_in != round()) return false;
    ++slow_downs_;
    window_ = std::max({window_ / 2, widest_ / 4, 1U});
    answers_ = 0;
    return true;
  }
  void note_answer() {
    if (++answers_ % answers_for_one_more == 0) window_ = std::min(window_ + 1, widest_);
  }
  // What looked like overload was the fault of one node.
  void restore(unsigned window) { window_ = std::max(window_, window); }

 private:
  static constexpr unsigned answers_for_one_more = 200;

  unsigned widest_;
  unsigned window_;
  unsigned answers_ = 0;
  std::uint64_t slow_downs_ = 0;
};

}  // namespace rdmawatch::fabric
