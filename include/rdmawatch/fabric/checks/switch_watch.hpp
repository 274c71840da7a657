#pragma once

#include <functional>
#include "rdmawatch/fabric/checks/trends.hpp"
#include "rdmawatch/fabric/topology/accepted_cables.hpp"

namespace rdmawatch::fabric {

// A switch that is gone or has bounced, and what it took with it.
struct Outage {
  Guid guid{};
  std::string name;
  std::vector<Cable> uplinks;
  std::vector<Cable> host_cables;
  std::set<Guid> switches_behind;
};
// One for each switch that a port of the subnet has lost.
std::vector<Outage> find_outages(const Subnet& subnet, const AcceptedCables& accepted);

// Follows switches that go, return and bounce, so that each is one fault and not one for each of its cables.
class SwitchWatch {
 public:
  struct Trouble {
    Outage outage;
    bool gone = false;
    MonoTime first_sign;
    Instant last_sign;
    std::vector<MonoTime> bounces;
    bool told = false;  // an alert has told of the last one, while it was gone
  };

  // `is_told` says whether a switch has an alert.
  void take_snapshot(const Subnet& subnet, const AcceptedCables& accepted, const Trends& trends,
                     const std::function<bool(Guid)>& is_told, Instant now);
  void take_sweep(const Subnet& subnet, const Trends& trends, Duration interval, Instant now);
  // Takes the drops that a switch explains out of the trends. Returns the ports of those cables, and from
  // when.
  std::map<PortId, MonoTime> excuse_drops(Trends& trends, Duration interval, MonoTime now) const;
  void forgive(const std::function<bool(Guid)>& which, MonoTime since);

  const std::map<Guid, Trouble>& troubles() const { return troubles_; }
  // How long a switch's links may take to return after it.
  static Duration grace(Duration interval) { return 4 * interval; }

 private:
  void find_bounces(const Subnet& subnet, const Trends& trends, Duration interval, Instant now);

  std::map<Guid, Trouble> troubles_;
};

}  // namespace rdmawatch::fabric
