#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rdmawatch/model/node.hpp"

namespace rdmawatch {

inline constexpr Duration history_step = 5min;

// How one series moved during one step, in its counter's integer unit.
struct Movement {
  std::uint64_t growth = 0;
  double peak_per_second = 0;  // between two readings
  Duration watched{};

  void add(const Movement& other);
  double per_second() const {
    return watched > Duration::zero() ? static_cast<double>(growth) / to_seconds(watched) : 0;
  }
};

// A restart or a step of the clock can give a unit several rows with the same start. They add up.
struct HistoryRow {
  UnitId unit;
  std::string device;
  WallTime start;
  bool alerting = false;
  std::map<std::string, Movement> series;  // by stored_name()
};

// Learned from the last week, leaving out the time spent alerting. A series needs a day of it.
struct UsualRates {
  static constexpr Duration learned_over = 7 * 24h;
  static constexpr Duration least_watched = 24h;

  std::map<UnitId, std::map<std::string, double>> per_second;

  std::optional<double> of(const UnitId& unit, const SeriesKey& key) const;
};

// Sums readings into steps of the wall clock.
class HistoryRecorder {
 public:
  // Takes the series that the reading of `source` at `at` moved.
  void record(const Device& device, Source source, Instant at);
  // Without a port, marks all of the device.
  void mark_alerting(const UnitId& unit);
  // Hands over the rows whose step is not the one that `now` lies in, or without `now` all of them.
  std::vector<HistoryRow> take_closed(std::optional<WallTime> now);
  // What take_closed() has not handed over yet.
  std::vector<HistoryRow> open_rows() const;

 private:
  struct Open {
    std::string device;
    bool alerting = false;
    std::map<SeriesKey, Movement> series;
  };
  using Steps = std::map<std::pair<UnitId, WallTime>, Open>;

  static HistoryRow row_of(const Steps::value_type& step);

  Steps open_;
};

WallTime step_start(WallTime time, Duration step = history_step);

}  // namespace rdmawatch
