#pragma once

#include <span>

#include "rdmawatch/node/port_view.hpp"

namespace rdmawatch {

// The counters of one kind of pause in one direction.
struct PauseCounters {
  std::string_view direction;
  const Counter* frames;
  const Counter* time;
  const Counter* merged_frames = nullptr;  // of all priorities together, which is all that some NICs count
};

// PFC and link-level pause, received and sent.
std::span<const PauseCounters> pause_counters();

// The series of `preferred`, which is the frames or the time, or else of the most telling counter that this
// NIC has.
std::vector<Observed> observe_pauses(const CounterView& view, const PauseCounters& pause,
                                     const Counter* preferred);

// The share of `span` that `microseconds` of pause took, at most 1.
double paused_share(std::uint64_t microseconds, Duration span);
// The largest share of time that any priority of the device was paused between its last two readings.
double latest_paused_share(const Device& device);

}  // namespace rdmawatch
