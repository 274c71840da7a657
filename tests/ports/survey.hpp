// Walks ibsim's subnet as it is now, without holding up the program.
#pragma once

#include "p_keys.hpp"
#include "simulator.hpp"

namespace ports {

struct Survey {
  struct Address {
    Bytes node_info, description;
    unsigned lid = 0;
    std::uint64_t prefix = 0;
    PKeys p_keys;
  };
  using Port = std::pair<std::uint64_t, unsigned>;  // the node's GUID, and the port's number

  std::map<Port, Address> addresses;  // a switch has one, at port 0
  std::map<Port, Port> cables;        // from both ends

  Port own;

  // 0 if there is none, or if the SA would hide the port from this host, with which it shares no partition.
  unsigned lid_of(Port port) const;
};

void survey(Simulator& simulator, std::function<void(const Survey&)> done);

}  // namespace ports
