#include "rdmawatch/model/port_evidence.hpp"

#include <algorithm>

namespace rdmawatch {

const Series* PortEvidence::sibling(const Counter& counter, const SeriesKey& like) const {
  for (const Observed& observed : observe(counter)) {
    if (observed.usable && observed.key.detail == like.detail && observed.key.member == like.member)
      return &observed.series;
  }
  return nullptr;
}

Growth PortEvidence::growth(const Series& series, Duration window) const {
  // The window ends at the last reading and always holds it, so it is never empty between two readings.
  return growth_since(series, std::min(window_start(now, window), series.last_seen.mono - 1ns));
}

Growth PortEvidence::growth_of_two_readings(const Series& series, Duration window) const {
  const MonoTime last = series.last_seen.mono;
  return growth_since(series, std::min(last - window, last - series.last_span - 1ns));
}

std::optional<Growth> PortEvidence::growth(Counters counters, Duration window,
                                           const std::optional<std::string>& member) const {
  std::optional<Growth> sum;
  for (const Counter* counter : counters) {
    for (const Observed& observed : observe(*counter)) {
      if (!observed.fresh || (member && observed.key.member != *member)) continue;
      Growth part = growth(observed.series, window);
      if (!observed.usable && (part.count == 0 || counter->kind != CounterKind::Error)) continue;
      part.complete &= observed.usable;
      sum = sum ? Growth{sum->count + part.count, std::max(sum->span, part.span),
                         sum->complete && part.complete}
                : part;
    }
  }
  return sum;
}

bool PortEvidence::blind_to(Counters counters) const {
  return awaits_first_reading() || std::ranges::any_of(counters, [&](const Counter* counter) {
           return !std::ranges::all_of(observe(*counter), &Observed::usable);
         });
}

}  // namespace rdmawatch
