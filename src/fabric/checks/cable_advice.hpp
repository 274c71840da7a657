#pragma once

#include "rdmawatch/fabric/topology/phy.hpp"

namespace rdmawatch::fabric {

// What to do about the bad signal that `receiver` gets, going by the symptoms in the modules of both ends.
std::string advice_for(const Subnet& subnet, const PhyReadings& readings, End receiver);

}  // namespace rdmawatch::fabric
