#pragma once

#include "rdmawatch/fabric/checks/checks.hpp"
#include "rdmawatch/outputs/html.hpp"

namespace rdmawatch {

// The switches by tier, those with hosts at the bottom. Hosts are folded into their switch.
Html draw_subnet(const fabric::Subnet& subnet, const std::vector<Finding>& findings);

}  // namespace rdmawatch
