#include "rdmawatch/fabric/checks/trends.hpp"

#include "rdmawatch/model/counter_step.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr Duration training_time = 10s;

// Returns whether the link dropped or the node restarted.
bool advance(PortTrend& trend, const PortCounters& now, bool after_gap) {
  std::array<std::uint64_t, pma_count> growth{};
  bool restarted = false;
  for (const Pma counter : all_pma) {
    const auto before = trend.last.raw(counter);
    const auto after = now.raw(counter);
    if (!before || !after || before == after || trend.last.is_wide(counter) != now.is_wide(counter)) continue;
    const CounterStep step = step_between(*before, *after, catalog_row(counter).spelling->width, {});
    growth.at(static_cast<std::size_t>(counter)) = step.growth;
    // Other tools clear error counters at will, but hardly the 64-bit ones.
    restarted |= step.reset && counter >= Pma::TransmitData && now.is_wide(counter);
  }
  const auto grew = [&](Pma counter) { return growth.at(static_cast<std::size_t>(counter)); };
  const bool dropped = restarted || grew(Pma::LinkDowned) > 0;
  if (restarted) trend.restarted = now.at;
  if (dropped) trend.trained = now.at + training_time;
  const bool training = trend.last.at < trend.trained || after_gap;

  for (const Pma counter : all_pma) {
    if (counter >= Pma::TransmitWait) break;
    if (grew(counter) > 0 && !restarted && !(training && catalog_row(counter).counter->moved_by_link_drop))
      trend.windows[counter].add(now.at, grew(counter));
  }
  if (trend.windows.contains(Pma::TransmitDiscards))
    trend.windows[Pma::TransmitPackets].add(now.at, grew(Pma::TransmitPackets));
  trend.span = now.at - trend.last.at;
  trend.damaged_in_training = training && !restarted ? grew(Pma::ReceiveErrors) : 0;
  trend.waited = grew(Pma::TransmitWait);
  trend.packets = grew(Pma::TransmitPackets);
  return dropped;
}

}  // namespace

std::uint64_t PortTrend::growth(Pma counter, MonoTime now, Duration window) const {
  const auto found = windows.find(counter);
  return found == windows.end() ? 0 : found->second.since(window_start(now, window));
}

bool Trends::take(const Subnet& subnet, const std::vector<PortCounters>& counters, MonoTime now) {
  ++sweeps_;
  bool changed = false;
  for (std::size_t place = 0; place < counters.size(); ++place) {
    const PortId id = id_of(subnet, subnet.linked_ends[place]);
    if (!counters[place].read()) {
      const auto known = ports_.find(id);
      changed |= known != ports_.end() && known->second.sweep + 1 == sweeps_;
      continue;
    }
    const auto [known, is_new] = ports_.try_emplace(id);
    PortTrend& trend = known->second;
    if (is_new && sweeps_ > 1) trend.restarted = counters[place].at;
    if (!is_new) changed |= advance(trend, counters[place], trend.sweep + 1 != sweeps_);
    trend.last = counters[place];
    trend.sweep = sweeps_;
  }
  std::erase_if(ports_, [&](const auto& port) { return now - port.second.last.at > longest_window; });
  return changed;
}

const PortTrend* Trends::find(PortId port) const {
  const auto found = ports_.find(port);
  return found != ports_.end() && found->second.sweep == sweeps_ ? &found->second : nullptr;
}

void Trends::forget_growth(PortId port) {
  if (const auto found = ports_.find(port); found != ports_.end()) found->second.windows.clear();
}

}  // namespace rdmawatch::fabric
