#include "end_evidence.hpp"

#include <algorithm>

namespace rdmawatch::fabric {

EndEvidence::EndEvidence(const CheckContext& context, End end, const PortTrend& trend,
                         std::uint64_t damage_in_training)
    : PortEvidence(context.now.mono),
      context_(context),
      trend_(trend),
      damage_in_training_(damage_in_training) {
  const SubnetPort& port = context.snapshot.subnet[end];
  // It gave its counters, so it has a link whatever the last discovery saw.
  link = {.layer = LinkLayer::InfiniBand, .up = true, .linked = true};
  if (port.mode.known()) link.cable_rate = port.mode.rate();
}

std::vector<Observed> EndEvidence::observe(const Counter& counter) const {
  const auto pma = pma_of(counter);
  const auto raw = pma ? trend_.last.raw(*pma) : std::nullopt;
  if (!raw) return {};
  const auto [place, is_new] = series_.try_emplace({&counter});
  Series& series = place->second;
  if (is_new) {
    series.raw = *raw;
    series.multiplier = catalog_row(*pma).spelling->multiplier;
    series.saturated = trend_.last.saturated(*pma);
    series.first_seen = std::max(trend_.windows_begin, context_.trends.kept_since(*pma));
    series.last_seen.mono = context_.trends.last_sweep();
    series.last_span = trend_.span;
    if (const auto moved = trend_.windows.find(*pma); moved != trend_.windows.end())
      series.window = moved->second;
    if (pma == Pma::ReceiveErrors) series.window.add(series.last_seen.mono, damage_in_training_);
  }
  return {{place->first, series, !series.saturated, true}};
}

Growth EndEvidence::growth_since(const Series& series, MonoTime start) const {
  if (context_.from_scan)
    return {series.window.since(MonoTime::min()) * series.multiplier, trend_.span, true};
  return {series.window.since(start) * series.multiplier,
          std::min(context_.trends.watched_since(start), series.last_seen.mono - series.first_seen),
          series.first_seen <= start};
}

}  // namespace rdmawatch::fabric
