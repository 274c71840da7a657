#pragma once

#include <bitset>
#include <unordered_map>

#include "rdmawatch/fabric/mad/client.hpp"
#include "rdmawatch/fabric/topology/port_counters.hpp"
#include "rdmawatch/fabric/topology/subnet.hpp"

namespace rdmawatch::fabric {

// The counters of `earlier`, for the linked ends of `subnet`.
std::vector<PortCounters> realigned(const Subnet& earlier, const std::vector<PortCounters>& counters,
                                    const Subnet& subnet);

// Reads counters, and remembers which attributes each node has.
class Sweeper {
 public:
  // One for each of `ends`. A port that has no LID of its own is not asked.
  std::vector<PortCounters> sweep(MadClient& client, const Subnet& subnet, std::span<const End> ends);
  // Realigns them, and asks only the ports that are new, or fresh and unread.
  std::vector<PortCounters> carry_over(MadClient& client, const Subnet& earlier,
                                       const std::vector<PortCounters>& counters, const Subnet& subnet);
  // New firmware may have other attributes.
  void forget() { abilities_.clear(); }

 private:
  struct Abilities {
    bool wide_data = false;
    bool unicast = false;
    bool wait = false;
    bool wide_errors = false;
  };
  static void ask_port(MadClient& client, Addressee addressee, Delivery to, PortNumber port, Abilities able,
                       PortCounters& into);

  std::unordered_map<Guid, Abilities> abilities_;
};

}  // namespace rdmawatch::fabric
