#pragma once

#include "rdmawatch/fabric/mad/administrator.hpp"
#include "rdmawatch/fabric/mad/discovery.hpp"

namespace rdmawatch::fabric {

// A survey: every port and every table.
Result<SubnetSnapshot> take_snapshot(MadClient& client, const NameMap& names, ManagerWatch& managers);
// Reads only what `doubts` can have touched, and no forwarding table.
Result<SubnetSnapshot> refresh_snapshot(MadClient& client, const NameMap& names, ManagerWatch& managers,
                                        const SubnetSnapshot& earlier, Doubts doubts);

}  // namespace rdmawatch::fabric
