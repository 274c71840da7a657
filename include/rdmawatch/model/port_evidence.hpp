#pragma once

#include <initializer_list>

#include "rdmawatch/model/counter_set.hpp"

namespace rdmawatch {

using Counters = std::initializer_list<const Counter*>;

// One series that a rule can look at.
struct Observed {
  const SeriesKey& key;
  const Series& series;
  bool usable;  // read lately, and not stuck at its maximum
  bool fresh;   // read lately; if it is stuck, its growth is the least that happened
};

// What is known of a port's link. Nothing is known for the counters of a whole device.
struct LinkFacts {
  LinkLayer layer = LinkLayer::Unknown;
  std::optional<bool> up;
  std::optional<bool> linked;
  bool awaits_subnet_manager = false;
  bool bonded = false;
  std::optional<BitRate> cable_rate;           // of one cable, as last known
  const GrowthWindow* polled_drops = nullptr;  // those seen by polling the state
};

// How the counters of one port moved lately, be it a port of this node or an end of a cable in the fabric.
// A counter that is absent, stale or stuck gives no answer rather than a zero.
class PortEvidence {
 public:
  explicit PortEvidence(MonoTime at) : now(at) {}
  virtual ~PortEvidence() = default;

  // Valid while this object lives.
  virtual std::vector<Observed> observe(const Counter& counter) const = 0;
  virtual Growth growth_since(const Series& series, MonoTime start) const = 0;
  // Whether Ethernet is kept from dropping packets of this priority; without one, of any.
  virtual bool has_flow_control(const std::string& /*priority*/) const { return false; }
  virtual bool awaits_first_reading() const { return false; }

  // The series of `counter` with the priority and bond member of `like`, if it is usable.
  const Series* sibling(const Counter& counter, const SeriesKey& like) const;
  Growth growth(const Series& series, Duration window) const;
  // Over the window, or over the last two readings if they reach further back.
  Growth growth_of_two_readings(const Series& series, Duration window) const;
  // The sum over the usable series of these counters, and over errors that grew until they stuck; only those
  // of `member`, if one is named.
  std::optional<Growth> growth(Counters counters, Duration window,
                               const std::optional<std::string>& member = {}) const;
  // The same count, where not knowing is as good as none.
  std::uint64_t count(Counters counters, Duration window) const {
    return growth(counters, window).value_or(Growth{}).count;
  }
  // Whether a series of these counters exists but cannot be used now, or has yet to be read.
  bool blind_to(Counters counters) const;

  bool is_ethernet() const { return link.layer == LinkLayer::Ethernet; }

  const MonoTime now;
  LinkFacts link;
};

}  // namespace rdmawatch
