#include "rdmawatch/fabric/checks/trends.hpp"

#include <algorithm>
#include "rdmawatch/health/rules.hpp"
#include "rdmawatch/model/counter_step.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr Duration training_time = 10s;

Duration longest_window_of(const Rule& rule, const HealthSettings& health) {
  Duration longest = settings_for(rule, health).window;
  for (const Override& entry : health.overrides) {
    if (entry.rules.contains(rule.name))
      longest = std::max(longest, entry.rules.at(rule.name).window.value_or(longest));
  }
  return longest;
}

}  // namespace

void Trends::keep_what_rules_need(const HealthSettings& health) {
  std::map<std::optional<Pma>, Duration> needed{
      {Pma::TransmitPackets, longest_window_of(rule_of(RuleId::PacketLoss), health)}};
  for (const CustomRule& custom : health.custom_rules) {
    if (!custom.on_fabric) continue;
    for (const CounterName& name : {custom.counter, custom.per.value_or(custom.counter)}) {
      Duration& length = needed[pma_of(*name.counter)];
      length = std::max(length, longest_window_of(rule_of(custom), health));
    }
  }
  for (const Pma counter : all_pma) {
    Retention& kept = retention_.at(static_cast<std::size_t>(counter));
    const Duration length = counter < Pma::TransmitWait ? longest_window : needed[counter];
    if (kept.length == Duration::zero()) kept.since = last_sweep_;
    if (length > kept.length) kept.since = std::max(kept.since, last_sweep_ - kept.length);
    kept.length = length;
  }
}

void Trends::advance(PortTrend& trend, const PortCounters& read) const {
  std::array<std::uint64_t, pma_count> growth{};
  bool restarted = false;
  for (const Pma counter : all_pma) {
    const auto before = trend.last.raw(counter);
    const auto after = read.raw(counter);
    if (!before || !after || before == after || trend.last.is_wide(counter) != read.is_wide(counter))
      continue;
    const CounterStep step = step_between(*before, *after, catalog_row(counter).spelling->width, {});
    growth.at(static_cast<std::size_t>(counter)) = step.growth;
    // Other tools clear error counters at will, but hardly the 64-bit ones.
    restarted |= step.reset && counter >= Pma::TransmitData && read.is_wide(counter);
  }
  const auto grew = [&](Pma counter) { return growth.at(static_cast<std::size_t>(counter)); };
  const bool dropped = restarted || grew(Pma::LinkDowned) > 0;
  if (restarted) trend.restarted = read.at;
  if (dropped) trend.dropped_in = sweeps_;
  if (dropped) trend.trained = read.at + training_time;
  const bool training = trend.last.at < trend.trained || trend.sweep + 1 != sweeps_;

  for (const Pma counter : all_pma) {
    const Duration keep = retention_.at(static_cast<std::size_t>(counter)).length;
    const bool belongs_to_drop = restarted || (training && catalog_row(counter).counter->moved_by_link_drop);
    if (grew(counter) > 0 && keep > Duration::zero() && !belongs_to_drop)
      trend.windows[counter].add(last_sweep_, grew(counter), keep);
  }
  trend.span = read.at - trend.last.at;
  trend.damaged_in_training = training && !restarted ? grew(Pma::ReceiveErrors) : 0;
  trend.waited = grew(Pma::TransmitWait);
  trend.packets = grew(Pma::TransmitPackets);
}

void Trends::take(const Subnet& subnet, const std::vector<PortCounters>& counters, MonoTime now) {
  if (sweeps_++ > 0) watched_.add(now, (now - last_sweep_).count());
  last_sweep_ = now;
  for (std::size_t place = 0; place < counters.size(); ++place) {
    const PortId id = id_of(subnet, subnet.linked_ends[place]);
    if (!counters[place].read()) continue;
    const auto [known, is_new] = ports_.try_emplace(id);
    PortTrend& trend = known->second;
    if (is_new) trend.first_seen = trend.windows_begin = now;
    if (is_new && sweeps_ > 1) trend.restarted = counters[place].at;
    if (!is_new) advance(trend, counters[place]);
    trend.last = counters[place];
    trend.sweep = sweeps_;
    dropped_in_ = std::max(dropped_in_, trend.dropped_in);
  }
  std::erase_if(ports_, [&](const auto& port) { return now - port.second.last.at > longest_window; });
}

const PortTrend* Trends::find(PortId port) const {
  const auto found = ports_.find(port);
  return found != ports_.end() && found->second.sweep == sweeps_ ? &found->second : nullptr;
}

void Trends::forget_errors_since(PortId port, MonoTime start, std::optional<Pma> counter) {
  const auto found = ports_.find(port);
  if (found == ports_.end()) return;
  for (auto& [counted, window] : found->second.windows) {
    if (counted < Pma::TransmitWait && counter.value_or(counted) == counted) window.forget_since(start);
  }
}

void Trends::forget_growth(PortId port) {
  const auto found = ports_.find(port);
  if (found == ports_.end()) return;
  found->second.windows.clear();
  found->second.windows_begin = last_sweep_;
}

}  // namespace rdmawatch::fabric
