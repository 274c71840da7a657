#pragma once

#include "rdmawatch/base/units.hpp"
#include "rdmawatch/node/history.hpp"

namespace rdmawatch {

// What a port did in one slice of time. What was not measured is absent.
struct PortSlice {
  struct BothWays {
    std::optional<double> received;
    std::optional<double> sent;
  };

  BothWays bits_per_second;
  BothWays paused_share;             // of the worst priority
  BothWays pause_frames_per_second;  // the same
  std::optional<double> wait_ticks_per_second;
  std::optional<double> errors_per_minute;  // of all error counters together
  const Counter* commonest_error = nullptr;
};

// The history of ports in equal slices, up to now.
class PortCourses {
 public:
  // `slice` is a multiple of history_step.
  PortCourses(WallTime now, Duration span, Duration slice);

  static bool needs(const std::string& series);
  void add(const HistoryRow& row);

  WallTime since() const { return since_; }
  Duration span() const { return span_; }
  Duration slice() const { return slice_; }
  std::vector<PortSlice> of(const UnitId& port) const;

 private:
  using Sums = std::map<std::string, Movement>;  // by stored_name()

  WallTime since_;
  Duration span_;
  Duration slice_;
  std::map<UnitId, std::map<std::size_t, Sums>> sums_;
};

}  // namespace rdmawatch
