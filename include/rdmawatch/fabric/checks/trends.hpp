#pragma once

#include <map>

#include "rdmawatch/fabric/topology/port_counters.hpp"
#include "rdmawatch/health/settings.hpp"
#include "rdmawatch/model/growth_window.hpp"

namespace rdmawatch::fabric {

// How one port's counters have moved.
struct PortTrend {
  PortCounters last;
  std::uint64_t sweep = 0;  // the last one that had this port
  MonoTime first_seen;
  MonoTime windows_begin;  // later than that after an `ack`
  std::optional<MonoTime> restarted;
  std::uint64_t dropped_in = 0;         // the last sweep that showed a drop
  MonoTime trained;                     // errors until then belong to the link's last drop
  std::map<Pma, GrowthWindow> windows;  // only of what moved
  // Between the last two readings.
  Duration span{};
  std::uint64_t waited = 0;
  std::uint64_t packets = 0;
  std::uint64_t damaged_in_training = 0;

  // A counter of link errors is stuck, so they can no longer be seen to grow.
  bool blind() const { return last.saturated(Pma::SymbolErrors) || last.saturated(Pma::ReceiveErrors); }
  bool has_errors() const { return !windows.empty() && windows.begin()->first < Pma::TransmitWait; }
};

// The growth of every port's counters, in as little memory as the rules allow: errors are rare and are kept
// for a day, but traffic moves on every port and is kept only as long as a rule looks back.
class Trends {
 public:
  void keep_what_rules_need(const HealthSettings& health);
  // `counters` go with the subnet's linked_ends.
  void take(const Subnet& subnet, const std::vector<PortCounters>& counters, MonoTime now);
  // Null unless the last sweep read the port.
  const PortTrend* find(PortId port) const;
  void forget_growth(PortId port);
  // Only of this counter, if one is named.
  void forget_errors_since(PortId port, MonoTime start, std::optional<Pma> counter = {});

  std::uint64_t sweeps() const { return sweeps_; }
  std::uint64_t last_sweep_with_a_drop() const { return dropped_in_; }
  MonoTime last_sweep() const { return last_sweep_; }
  // The time that the sweeps after `start` cover.
  Duration watched_since(MonoTime start) const { return Duration(watched_.since(start)); }
  MonoTime kept_since(Pma counter) const { return retention_.at(static_cast<std::size_t>(counter)).since; }

 private:
  struct Retention {
    Duration length{};
    MonoTime since;
  };

  void advance(PortTrend& trend, const PortCounters& read) const;

  std::map<PortId, PortTrend> ports_;
  std::array<Retention, pma_count> retention_{};
  GrowthWindow watched_;  // in nanoseconds
  MonoTime last_sweep_;
  std::uint64_t sweeps_ = 0;
  std::uint64_t dropped_in_ = 0;
};

}  // namespace rdmawatch::fabric
