#include "rdmawatch/node/pauses.hpp"

#include <algorithm>

namespace rdmawatch {

std::span<const PauseCounters> pause_counters() {
  static const auto counters = std::to_array<PauseCounters>({
      {"received", &known_counter("pfc_pause_frames_received"), &known_counter("pfc_pause_received_seconds"),
       &known_counter("pfc_any_priority_frames_received")},
      {"sent", &known_counter("pfc_pause_frames_sent"), &known_counter("pfc_pause_sent_seconds"),
       &known_counter("pfc_any_priority_frames_sent")},
      {"received", &known_counter("link_pause_frames_received"),
       &known_counter("link_pause_received_seconds")},
      {"sent", &known_counter("link_pause_frames_sent"), &known_counter("link_pause_sent_seconds")},
  });
  return counters;
}

std::vector<Observed> observe_pauses(const CounterView& view, const PauseCounters& pause,
                                     const Counter* preferred) {
  for (const Counter* counter :
       {preferred, preferred == pause.time ? pause.frames : pause.time, pause.merged_frames}) {
    if (counter == nullptr) continue;
    if (auto series = view.observe(*counter); !series.empty()) return series;
  }
  return {};
}

double paused_share(std::uint64_t microseconds, Duration span) {
  return span > Duration::zero() ? std::min(1.0, static_cast<double>(microseconds) / 1e6 / to_seconds(span))
                                 : 0;
}

double latest_paused_share(const Device& device) {
  double share = 0;
  for (const auto& [number, port] : device.ports) {
    for (const PauseCounters& pause : pause_counters()) {
      for (const auto* entry : port.counters.series_of(*pause.time)) {
        const Series& series = entry->second;
        if (series.presence == Presence::Read)
          share = std::max(share, paused_share(series.last_growth, series.last_span));
      }
    }
  }
  return share;
}

}  // namespace rdmawatch
