#include "rdmawatch/node/history.hpp"

#include <algorithm>

namespace rdmawatch {
namespace {

const Counter& ethtool_stat = known_counter("ethtool_stat");

}  // namespace

WallTime step_start(WallTime time, Duration step) {
  return time - time.time_since_epoch() % step;
}

void Movement::add(const Movement& other) {
  growth += other.growth;
  peak_per_second = std::max(peak_per_second, other.peak_per_second);
  watched += other.watched;
}

std::optional<double> UsualRates::of(const UnitId& unit, const SeriesKey& key) const {
  const auto rates = per_second.find(unit);
  if (rates == per_second.end()) return std::nullopt;
  const auto rate = rates->second.find(stored_name(key));
  return rate == rates->second.end() ? std::nullopt : std::optional(rate->second);
}

void HistoryRecorder::record(const Device& device, Source source, Instant at) {
  const auto take = [&](const CounterSet& counters, std::optional<PortNumber> port) {
    Open* open = nullptr;
    for (const auto& [key, series] : counters.series()) {
      if (series.source != source || series.last_seen.mono != at.mono || series.last_span == Duration::zero())
        continue;
      // A stuck counter's zero growth is not a measurement.
      if (key.counter == &ethtool_stat || (series.saturated && series.last_growth == 0)) continue;
      if (open == nullptr) {
        open = &open_[{{device.id, port}, step_start(at.wall)}];
        open->device = device.entry.name;
      }
      open->series[key].add({series.last_growth,
                             static_cast<double>(series.last_growth) / to_seconds(series.last_span),
                             series.last_span});
    }
  };
  take(device.counters, std::nullopt);
  for (const auto& [number, port] : device.ports) take(port.counters, number);
}

void HistoryRecorder::mark_alerting(const UnitId& unit) {
  for (auto step = open_.lower_bound({{unit.device}, WallTime::min()});
       step != open_.end() && step->first.first.device == unit.device; ++step) {
    if (!unit.port || unit.port == step->first.first.port) step->second.alerting = true;
  }
}

HistoryRow HistoryRecorder::row_of(const Steps::value_type& step) {
  HistoryRow row{step.first.first, step.second.device, step.first.second, step.second.alerting};
  for (const auto& [key, movement] : step.second.series) row.series[stored_name(key)] = movement;
  return row;
}

std::vector<HistoryRow> HistoryRecorder::take_closed(std::optional<WallTime> now) {
  std::vector<HistoryRow> rows;
  std::erase_if(open_, [&](const auto& step) {
    if (now && step.first.second == step_start(*now)) return false;
    rows.push_back(row_of(step));
    return true;
  });
  return rows;
}

std::vector<HistoryRow> HistoryRecorder::open_rows() const {
  std::vector<HistoryRow> rows;
  std::ranges::transform(open_, std::back_inserter(rows), row_of);
  return rows;
}

}  // namespace rdmawatch
