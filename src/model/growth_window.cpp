#include "rdmawatch/model/growth_window.hpp"

#include <algorithm>
#include <bit>

namespace rdmawatch {
namespace {

// Cells double with age, so every coarse grid line is a line of all the finer grids.
MonoTime next_grid_line(MonoTime time, Duration age) {
  const auto cell = static_cast<Duration::rep>(
      std::bit_floor(static_cast<std::uint64_t>(std::max<Duration::rep>(age.count() / 16, 1))));
  const Duration::rep ticks = time.time_since_epoch().count();
  return MonoTime(Duration((ticks + cell - 1) & -cell));
}

}  // namespace

MonoTime window_start(MonoTime now, Duration length) {
  return next_grid_line(now - length, length);
}

void GrowthWindow::add(MonoTime at, std::uint64_t growth, Duration keep) {
  if (growth == 0) return;
  if (points_.size() == points_.capacity()) thin(at, keep);
  points_.push_back({at, (points_.empty() ? sum_before_points_ : points_.back().sum) + growth});
}

std::uint64_t GrowthWindow::since(MonoTime start) const {
  const auto first = std::ranges::upper_bound(points_, start, {}, &Point::at);
  if (first == points_.end()) return 0;
  return points_.back().sum - (first == points_.begin() ? sum_before_points_ : std::prev(first)->sum);
}

void GrowthWindow::forget_since(MonoTime start) {
  points_.erase(std::ranges::upper_bound(points_, start, {}, &Point::at), points_.end());
}

void GrowthWindow::thin(MonoTime now, Duration keep) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < points_.size(); ++i) {
    const Point point = points_[i];
    if (now - point.at > keep) {
      sum_before_points_ = point.sum;
    } else if (i + 1 == points_.size() ||
               next_grid_line(point.at, now - points_[i + 1].at) < points_[i + 1].at) {
      points_[kept++] = point;
    }
  }
  points_.resize(kept);
  constexpr std::size_t headroom = 8;
  if (kept + headroom > points_.capacity()) points_.reserve(kept + 2 * headroom);
}

}  // namespace rdmawatch
