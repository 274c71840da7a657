#pragma once

#include "rdmawatch/fabric/topology/phy.hpp"

namespace rdmawatch {

// Nodes whose name matches one of `detailed` get every lane, limit and histogram bin too.
void append_phy_metrics(std::string& text, const fabric::Subnet& subnet, const fabric::PhyReadings& readings,
                        const std::vector<std::string>& detailed);

}  // namespace rdmawatch
