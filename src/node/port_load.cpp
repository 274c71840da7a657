#include "rdmawatch/node/port_load.hpp"

#include <algorithm>

#include "measures.hpp"
#include "rdmawatch/model/known_counters.hpp"
#include "rdmawatch/node/pauses.hpp"

namespace rdmawatch {
namespace {

std::optional<Growth> measured(const std::optional<Growth>& growth) {
  return growth && growth->span > Duration::zero() ? growth : std::nullopt;
}

// RDMA bytes, or where the driver counts none, those on the wire.
std::optional<Growth> bytes_carried(const PortView& view, Counters rdma, Counters wire, Duration window) {
  const auto own = measured(view.growth(rdma, window));
  return own ? own : measured(view.growth(wire, window));
}

std::vector<PauseLoad> pause_loads(const PortView& view, Duration window) {
  std::map<std::pair<std::string, std::string>, PauseLoad> loads;
  for (const PauseCounters& pause : pause_counters()) {
    for (const Observed& time : view.observe(*pause.time)) {
      const Growth paused = view.growth(time.series, window);
      if (!time.usable || paused.span == Duration::zero()) continue;
      PauseLoad& load = loads
                            .try_emplace({time.series.netdev, time.key.detail},
                                         PauseLoad{time.series.netdev, time.key.detail})
                            .first->second;
      (pause.direction == "sent" ? load.sent : load.received) = paused_share(paused.count, paused.span);
    }
  }
  std::vector<PauseLoad> list;
  list.reserve(loads.size());
  for (auto& [key, load] : loads) list.push_back(std::move(load));
  return list;
}

}  // namespace

PortLoad load_of(const PortView& view, Duration window) {
  using namespace counters;
  const auto rate = [&](const Counter* rdma, const Counter* wire) {
    const auto bytes = bytes_carried(view, {rdma}, {wire}, window);
    return bytes ? std::optional(BitRate::from_bytes_per_second(bytes->per_second())) : std::nullopt;
  };
  PortLoad load{rate(receive_bytes, phy_receive_bytes), rate(transmit_bytes, phy_transmit_bytes)};
  for (const Counter& counter : all_counters()) {
    const auto errors =
        counter.kind == CounterKind::Error ? measured(view.growth({&counter}, window)) : std::nullopt;
    if (errors) load.errors_per_second = load.errors_per_second.value_or(0) + errors->per_second();
  }
  if (const auto marks = share_of(view, {ecn_marked}, receive_packets, window))
    load.marked_share = marks->ratio({});
  load.pauses = pause_loads(view, window);
  return load;
}

}  // namespace rdmawatch
