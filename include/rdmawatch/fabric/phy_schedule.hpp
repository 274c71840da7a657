#pragma once

#include "rdmawatch/fabric/mad/discovery.hpp"
#include "rdmawatch/fabric/mad/phy_reader.hpp"

namespace rdmawatch::fabric {

// Spreads the daemon's register reads evenly over an interval, and puts ports that had trouble first.
class PhySchedule {
 public:
  PhySchedule() { reader_.checks_totals = false; }

  void note_sweep(const Subnet& subnet, const std::vector<PortCounters>& before,
                  const std::vector<PortCounters>& after);
  // Finds the links that dropped or came up, and why they dropped. `earlier` is null at the start.
  void note_subnet(MadClient& client, const Subnet* earlier, const Subnet& subnet, PhyNews& news);
  void read_what_is_due(MadClient& client, const Subnet& subnet, Duration interval, PhyNews& news);

 private:
  PhyReader reader_;
  std::vector<PortId> turns_;  // so that neighbours are on different nodes
  std::size_t next_ = 0;
  double credit_ = 0;  // in turns
  std::optional<MonoTime> last_read_;
  std::set<PortId> troubled_;
  std::set<PortId> dropped_;
};

}  // namespace rdmawatch::fabric
