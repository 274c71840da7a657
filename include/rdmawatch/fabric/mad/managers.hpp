#pragma once

#include <vector>

#include "rdmawatch/fabric/mad/client.hpp"
#include "rdmawatch/fabric/topology/snapshot.hpp"

namespace rdmawatch::fabric {

// The way to the SA of the master that this port was told of.
Result<Delivery> find_administrator(MadClient& client);

// Asks the ports that say they run a subnet manager. One that is routing answers nothing for a while, so it
// counts as gone only after `patience`, or once its port no longer says so.
class ManagerWatch {
 public:
  explicit ManagerWatch(Duration patience) : patience_(patience) {}

  // A mute manager keeps what it last said. If it never said anything and there is no master, this waits.
  std::vector<Manager> read(MadClient& client, const Subnet& subnet);
  // The ports that have stopped saying that they run one, or saying anything.
  std::set<PortId> take_changed() { return std::exchange(changed_, {}); }

 private:
  struct Known {
    std::optional<Manager> said;
    std::optional<MonoTime> mute_since;
  };
  // Returns whether one of the mute ones may yet turn out to be the master.
  bool ask(MadClient& client, const Subnet& subnet, std::vector<Manager>& managers);

  Duration patience_;
  std::map<PortId, Known> known_;
  std::set<PortId> changed_;
};

}  // namespace rdmawatch::fabric
