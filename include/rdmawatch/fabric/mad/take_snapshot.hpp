#pragma once

#include "rdmawatch/fabric/mad/administrator.hpp"
#include "rdmawatch/fabric/topology/names.hpp"
#include "rdmawatch/fabric/topology/routing.hpp"

namespace rdmawatch::fabric {

Result<SubnetSnapshot> take_snapshot(MadClient& client, const NameMap& names);

}  // namespace rdmawatch::fabric
