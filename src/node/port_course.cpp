#include "rdmawatch/node/port_course.hpp"

#include <algorithm>

#include "rdmawatch/model/known_counters.hpp"
#include "rdmawatch/node/pauses.hpp"

namespace rdmawatch {
namespace {

bool counts_errors(const Counter& counter) {
  return counter.kind == CounterKind::Error && !counter.name.ends_with("_bytes");
}

void raise_to(std::optional<double>& highest, double value) {
  highest = std::max(highest.value_or(0), value);
}

PortSlice slice_of(const std::map<std::string, Movement>& sums) {
  using namespace counters;
  PortSlice slice;
  std::map<const Counter*, double> rates;
  std::uint64_t most_errors = 0;
  for (const auto& [name, movement] : sums) {
    const auto key = parse_stored_name(name);
    if (!key || movement.watched == Duration::zero()) continue;
    rates[key->counter] += movement.per_second();
    if (counts_errors(*key->counter)) {
      // One error in a slice that has just begun is no storm.
      const double minutes = std::max(to_seconds(movement.watched) / 60, 1.0);
      slice.errors_per_minute =
          slice.errors_per_minute.value_or(0) + static_cast<double>(movement.growth) / minutes;
      if (movement.growth > most_errors)
        std::tie(most_errors, slice.commonest_error) = std::pair(movement.growth, key->counter);
    }
    for (const PauseCounters& pause : pause_counters()) {
      const auto way =
          pause.direction == "sent" ? &PortSlice::BothWays::sent : &PortSlice::BothWays::received;
      if (key->counter == pause.time)
        raise_to(slice.paused_share.*way, paused_share(movement.growth, movement.watched));
      if (key->counter == pause.frames || key->counter == pause.merged_frames)
        raise_to(slice.pause_frames_per_second.*way, movement.per_second());
    }
  }
  const auto bits = [&](const Counter* rdma, const Counter* wire) {
    const auto bytes = rates.find(rates.contains(rdma) ? rdma : wire);
    return bytes == rates.end()
               ? std::nullopt
               : std::optional(BitRate::from_bytes_per_second(bytes->second).bits_per_second);
  };
  slice.bits_per_second = {bits(receive_bytes, phy_receive_bytes), bits(transmit_bytes, phy_transmit_bytes)};
  if (rates.contains(transmit_wait)) slice.wait_ticks_per_second = rates[transmit_wait];
  return slice;
}

}  // namespace

PortCourses::PortCourses(WallTime now, Duration span, Duration slice)
    : since_(step_start(now, slice) - span), span_(span), slice_(slice) {}

bool PortCourses::needs(const std::string& series) {
  const auto key = parse_stored_name(series);
  return key && (counts_errors(*key->counter) || key->counter->kind == CounterKind::Congestion ||
                 key->counter->name.ends_with("_bytes"));
}

void PortCourses::add(const HistoryRow& row) {
  if (row.start < since_ || row.start >= since_ + span_ + slice_) return;
  Sums& sums = sums_[row.unit][static_cast<std::size_t>((row.start - since_) / slice_)];
  for (const auto& [name, movement] : row.series) sums[name].add(movement);
}

std::vector<PortSlice> PortCourses::of(const UnitId& port) const {
  std::vector<PortSlice> slices(static_cast<std::size_t>(span_ / slice_) + 1);
  if (const auto found = sums_.find(port); found != sums_.end()) {
    for (const auto& [index, sums] : found->second) slices.at(index) = slice_of(sums);
  }
  return slices;
}

}  // namespace rdmawatch
