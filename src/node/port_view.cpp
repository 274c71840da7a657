#include "rdmawatch/node/port_view.hpp"

#include <algorithm>

namespace rdmawatch {

std::vector<Observed> CounterView::observe(const Counter& counter) const {
  std::vector<Observed> observed;
  each(counter, [&](const Observed& seen) { observed.push_back(seen); });
  return observed;
}

const Series* CounterView::sibling(const Counter& counter, const SeriesKey& like) const {
  const auto found = counters_.series().find({&counter, like.detail, like.member});
  if (found == counters_.series().end()) return nullptr;
  const Series& series = found->second;
  return device.is_current(series, now) && !series.saturated ? &series : nullptr;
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
    each(*counter, [&](const Observed& observed) {
      if (!observed.fresh || (member && observed.key.member != *member)) return;
      Growth part = growth(observed.series, window);
      if (!observed.usable && (part.count == 0 || counter->kind != CounterKind::Error)) return;
      part.complete &= observed.usable;
      sum = sum ? Growth{sum->count + part.count, std::max(sum->span, part.span),
                         sum->complete && part.complete}
                : part;
    });
  }
  return sum;
}

bool CounterView::blind_to(Counters counters) const {
  bool blind = std::ranges::any_of(std::array{Source::Counters, Source::DriverCounters, Source::Ethtool},
                                   [&](Source source) { return !device.sources[source].answered; });
  for (const Counter* counter : counters)
    each(*counter, [&](const Observed& seen) { blind |= !seen.usable; });
  return blind;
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
