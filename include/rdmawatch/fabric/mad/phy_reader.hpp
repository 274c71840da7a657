#pragma once

#include "rdmawatch/fabric/mad/client.hpp"
#include "rdmawatch/fabric/topology/phy.hpp"

namespace rdmawatch::fabric {

// Gets every reply to a register read as it came, for a bug report.
using ReplyListener = std::function<void(End node, RegisterRead read, const Reply& reply)>;

enum class PhyDepth { LinkState, Identity, Everything };

// Reads the physical layer, one request at a time for each node. It believes a node only while its registers
// agree with what discovery knows of its ports.
class PhyReader {
 public:
  // Port 0 of a switch stands for its temperatures and fans. How to reach the nodes must have been learned.
  PhyReadings read(MadClient& client, const Subnet& subnet, std::span<const End> ends,
                   PhyDepth depth = PhyDepth::Everything);
  // Why each cable's link last went down, in words, by its side a. Left out if neither end can tell.
  std::map<PortId, std::string> read_drops(MadClient& client, const Subnet& subnet,
                                           const std::vector<Cable>& cables);

  // What is plugged in may have changed. A host that lost its link may have new firmware too.
  void forget_link(PortId port, bool whole_node);
  // Lets the nodes that could not be read be tried again, but for those that refused a key or confused their
  // ports.
  void try_others_again();
  void forget_all_but(const Subnet& subnet);

  ReplyListener on_reply;
  // Totals are often low, and to clear a port of that takes a pause. Whoever judges only growth can do
  // without.
  bool checks_totals = true;

 private:
  struct NodeState {
    Standing standing;
    Guid port_guid{};
    Secret key{};  // that was sent to that port
    bool has_standard_counters = false;
    bool confuses_ports = false;
  };
  using Disagreements = std::map<End, std::string>;

  // Finds the standing of those nodes of `ends` that have none.
  void vet(MadClient& client, const Subnet& subnet, std::span<const End> ends);
  void greet(MadClient& client, const Subnet& subnet, const std::vector<End>& nodes);
  // Looks twice at ports that disagree, and updates the standing of their nodes.
  void look_at(MadClient& client, const Subnet& subnet, const std::vector<End>& ends, PhyDepth depth);
  Disagreements look_once(MadClient& client, const Subnet& subnet, const std::vector<End>& ends,
                          PhyDepth depth);
  // Returns the switches that give the serial of one of their cables for another.
  std::vector<Guid> compare_serials(const Subnet& subnet, const std::vector<End>& ends);
  bool is_readable(const Subnet& subnet, End end) const;

  std::map<Guid, NodeState> nodes_;
  std::map<PortId, std::shared_ptr<const PortPhy>> ports_;
  std::map<Guid, Secret> keys_that_worked_;
  std::set<Guid> once_implausible_;
  bool firmware_answers_ = false;
};

// Both ends of every cable, and each switch's port 0.
std::vector<End> all_phy_ends(const Subnet& subnet);

}  // namespace rdmawatch::fabric
