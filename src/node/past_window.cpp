#include "rdmawatch/node/past_window.hpp"

#include <algorithm>

#include "rdmawatch/model/known_counters.hpp"

namespace rdmawatch {
namespace {

bool counts_drops(const Counter* counter) {
  return counter == counters::link_downed || counter == counters::phy_link_downs ||
         counter == counters::carrier_losses;
}

}  // namespace

void PastWindow::add(const HistoryRow& row) {
  const auto counter_of = [](const std::string& name) {
    return parse_stored_name(name).value_or(SeriesKey{}).counter;
  };
  const bool dropped = std::ranges::any_of(row.series, [&](const auto& entry) {
    return entry.second.growth > 0 && counts_drops(counter_of(entry.first));
  });
  for (auto [name, movement] : row.series) {
    // History keeps what the rules leave out: the drops of a boot, and the errors that any drop brings.
    const Counter* counter = dropped ? counter_of(name) : nullptr;
    if (counter != nullptr && (counter->moved_by_link_drop || (counts_drops(counter) && !row.alerting)))
      movement.growth = 0;
    whole[name].add(movement);
    if (row.alerting) alerting[name].add(movement);
  }
  if (!row.alerting) return;
  const auto [from, until] = alerted.value_or(std::pair(row.start, row.start));
  alerted = {std::min(from, row.start), std::max(until, row.start + history_step)};
}

PastView::PastView(const PortView& present, const PastWindow::Sums& sums, const PastWindow::Sums& of_device)
    : PortView(present) {
  link.polled_drops = nullptr;
  has_sums_only = true;
  for (const auto& [counters, stored] :
       {std::pair{&port.counters, &sums}, std::pair{&device.counters, &of_device}}) {
    for (const auto& [key, series] : counters->series()) {
      if (const auto found = stored->find(stored_name(key)); found != stored->end())
        growth_[&series] = {found->second.growth, found->second.watched, true};
    }
  }
}

Growth PastView::growth_since(const Series& series, MonoTime /*start*/) const {
  const auto found = growth_.find(&series);
  return found != growth_.end() ? found->second : Growth{};
}

}  // namespace rdmawatch
