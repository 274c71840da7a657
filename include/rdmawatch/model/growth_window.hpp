#pragma once

#include <cstdint>
#include <vector>

#include "rdmawatch/base/time.hpp"

namespace rdmawatch {

inline constexpr Duration longest_window = 24h;

// The start of the window that ends at `now`, moved forward by at most 1/16 of its length onto a grid
// on which every GrowthWindow is exact. So a ratio's numerator and denominator cover the same readings.
MonoTime window_start(MonoTime now, Duration length);

// When a counter grew during the last day. It takes no memory while the counter stands still, and
// about 150 points while it moves at every reading.
class GrowthWindow {
 public:
  // No window longer than `keep` can be asked for afterwards.
  void add(MonoTime at, std::uint64_t growth, Duration keep = longest_window);
  // Growth read after `start`, which should come from window_start().
  std::uint64_t since(MonoTime start) const;
  void forget_since(MonoTime start);
  std::size_t points() const { return points_.size(); }

 private:
  struct Point {
    MonoTime at;
    std::uint64_t sum;
  };

  void thin(MonoTime now, Duration keep);

  std::vector<Point> points_;
  std::uint64_t sum_before_points_ = 0;
};

}  // namespace rdmawatch
