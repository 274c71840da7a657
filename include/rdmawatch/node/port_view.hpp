#pragma once

#include <initializer_list>
#include <optional>
#include <vector>

#include "rdmawatch/model/node.hpp"

namespace rdmawatch {

using Counters = std::initializer_list<const Counter*>;

// One series that a rule can look at.
struct Observed {
  const SeriesKey& key;
  const Series& series;
  bool usable;  // read lately, and not stuck at its maximum
  bool fresh;   // read lately; if it is stuck, its growth is the least that happened
};

// How the counters of a port or device moved lately. A counter that is absent, stale or stuck gives
// no answer rather than a zero.
class CounterView {
 public:
  CounterView(const Device& owner, const CounterSet& counters, MonoTime at)
      : device(owner), now(at), counters_(counters) {}

  // Without building a list, since the rules come here for every counter of every port.
  template <typename Visit>
  void each(const Counter& counter, const Visit& visit) const {
    const auto& all = counters_.series();
    for (auto entry = all.lower_bound({&counter}); entry != all.end() && entry->first.counter == &counter;
         ++entry) {
      const auto& [key, series] = *entry;
      if (series.presence == Presence::Gone) continue;
      const bool fresh = device.is_current(series, now);
      visit(Observed{key, series, fresh && !series.saturated, fresh});
    }
  }
  std::vector<Observed> observe(const Counter& counter) const;
  // The series of `counter` with the priority and bond member of `like`, if it is usable.
  const Series* sibling(const Counter& counter, const SeriesKey& like) const;
  Growth growth(const Series& series, Duration window) const;
  // Over the window, or over the last two readings if they reach further back.
  Growth growth_of_two_readings(const Series& series, Duration window) const;
  // The sum over the usable series of these counters, and over errors that grew until they stuck; only those
  // of `member`, if one is named.
  std::optional<Growth> growth(Counters counters, Duration window,
                               const std::optional<std::string>& member = {}) const;
  // Whether a series of these counters exists but cannot be used now, or has yet to be read.
  bool blind_to(Counters counters) const;

  const Device& device;
  const MonoTime now;

 private:
  const CounterSet& counters_;
};

class PortView : public CounterView {
 public:
  PortView(const Device& owner, const Port& viewed, MonoTime at)
      : CounterView(owner, viewed.counters, at), port(viewed), status(owner.status_of(viewed, at)) {}

  UnitId unit() const { return {device.id, port.info.number}; }
  bool is_ethernet() const { return port.info.link_layer == LinkLayer::Ethernet; }
  std::optional<bool> up() const { return status != nullptr ? status->up() : std::nullopt; }
  // Of one cable, as last known.
  std::optional<BitRate> cable_rate() const;

  const Port& port;
  const PortStatus* const status;  // null when stale
};

// Events per packet over the same readings. Nothing below `min_packet_rate`, where one packet would be a
// large share.
std::optional<double> per_packet(const Growth& events, const Growth& packets, double min_packet_rate);

}  // namespace rdmawatch
