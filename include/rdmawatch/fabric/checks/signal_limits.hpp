#pragma once

#include "rdmawatch/fabric/topology/phy.hpp"

namespace rdmawatch::fabric {

// The bit error ratio past which NVIDIA warns, if it has published one for such a chip and link. It calls
// twice that an error.
std::optional<double> warning_ratio(std::uint16_t model, Speed speed, FecMode fec, Medium medium,
                                    ErrorStage stage);
std::optional<double> warning_ratio(const Subnet& subnet, End end, const PortPhy& phy, ErrorStage stage);

}  // namespace rdmawatch::fabric
