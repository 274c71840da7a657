#pragma once

#include "rdmawatch/fabric/topology/port_counters.hpp"
#include "rdmawatch/model/growth_window.hpp"

namespace rdmawatch::fabric {

// How one port's counters have moved.
struct PortTrend {
  PortCounters last;

  std::uint64_t sweep = 0;  // the last one that had this port
  std::optional<MonoTime> restarted;
  MonoTime trained;                     // errors until then belong to the link's last drop
  std::map<Pma, GrowthWindow> windows;  // only of what moved; packets only from the first discard on

  // Between the last two readings.
  Duration span{};
  std::uint64_t waited = 0;
  std::uint64_t packets = 0;
  std::uint64_t damaged_in_training = 0;

  // A counter of link errors is stuck, so they can no longer be seen to grow.
  bool blind() const { return last.saturated(Pma::SymbolErrors) || last.saturated(Pma::ReceiveErrors); }

  std::uint64_t growth(Pma counter, MonoTime now, Duration window) const;
};

class Trends {
 public:
  // `counters` go with the subnet's linked_ends. Returns whether they hint that a link has changed.
  bool take(const Subnet& subnet, const std::vector<PortCounters>& counters, MonoTime now);
  // Null unless the last sweep read the port.
  const PortTrend* find(PortId port) const;
  void forget_growth(PortId port);

 private:
  std::map<PortId, PortTrend> ports_;
  std::uint64_t sweeps_ = 0;
};

}  // namespace rdmawatch::fabric
