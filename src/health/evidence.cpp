#include "rdmawatch/health/evidence.hpp"

#include <algorithm>

namespace rdmawatch {

std::vector<Observed> CounterView::observe(const Counter& counter) const {
  std::vector<Observed> observed;
  for (const auto* entry : counters_.series_of(counter)) {
    const auto& [key, series] = *entry;
    observed.push_back(
        {key, series, device.is_current(series, now) && !series.saturated, device.is_current(series, now)});
  }
  return observed;
}

const Series* CounterView::sibling(const Counter& counter, const SeriesKey& like) const {
  for (const Observed& candidate : observe(counter)) {
    if (candidate.usable && candidate.key.detail == like.detail && candidate.key.member == like.member)
      return &candidate.series;
  }
  return nullptr;
}

Growth CounterView::growth(const Series& series, Duration window) const {
  // The window ends at the last reading and always holds it, so it is never empty between two readings.
  return counters_.growth(series, std::min(window_start(now, window), series.last_seen.mono - 1ns));
}

Growth CounterView::growth_of_two_readings(const Series& series, Duration window) const {
  const MonoTime last = series.last_seen.mono;
  return counters_.growth(series, std::min(last - window, last - series.last_span - 1ns));
}

std::optional<Growth> CounterView::growth(Counters counters, Duration window,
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

bool CounterView::blind_to(Counters counters) const {
  const bool awaiting_first =
      std::ranges::any_of(std::array{Source::Counters, Source::DriverCounters, Source::Ethtool},
                          [&](Source source) { return !device.sources[source].answered; });
  return awaiting_first || std::ranges::any_of(counters, [&](const Counter* counter) {
           return !std::ranges::all_of(observe(*counter), &Observed::usable);
         });
}

std::optional<BitRate> PortView::cable_rate() const {
  return port.member_speed ? port.member_speed : port.last_rate;
}

std::optional<double> per_packet(const Growth& events, const Growth& packets, double min_packet_rate) {
  if (packets.count == 0 || events.span <= Duration::zero() || packets.per_second() < min_packet_rate)
    return std::nullopt;
  // As rates, since one of the two sources may be a reading ahead of the other.
  return events.per_second() / packets.per_second();
}

}  // namespace rdmawatch
