#pragma once

#include "rdmawatch/fabric/topology/cables.hpp"

namespace rdmawatch::fabric {

inline constexpr std::size_t largest_topology = std::size_t{64} << 20;

// In the format of ibnetdiscover, which ibsim loads.
std::string format_topology(const Subnet& subnet);
// Errors read "FILE:LINE: cause".
Result<std::vector<Cable>> parse_topology(std::string_view text, const std::string& file_name);

}  // namespace rdmawatch::fabric
