#pragma once

#include "attributes.hpp"
#include "rdmawatch/fabric/mad/discovery.hpp"

namespace rdmawatch::fabric {

// What an earlier discovery found, as far as it can still be believed.
class Recollection {
 public:
  Recollection(const Subnet& earlier, Doubts doubts);

  // Null for a node that is new, or that did not answer in full.
  const SubnetNode* node(Guid guid) const;
  // Null if it must be asked. A node with any doubt is asked about itself again too.
  const SubnetPort* port(PortId id) const;
  bool doubts_node(Guid guid) const;
  // What the node behind `id` would say; for GUID 0, this machine's own.
  std::optional<NodeInfo> behind(PortId id) const;
  bool was_unanswered(PortId id) const;

 private:
  const Subnet& earlier_;
  Doubts doubts_;
};

}  // namespace rdmawatch::fabric
