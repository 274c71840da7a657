#pragma once

#include "rdmawatch/fabric/topology/phy.hpp"
#include "rdmawatch/health/finding.hpp"
#include "rdmawatch/outputs/json.hpp"

namespace rdmawatch {

struct RankedCable {
  fabric::End a;
  const Finding* finding = nullptr;
  double share_of_limit = 0;  // the highest of both ends' ratios, against NVIDIA's warning limit
  double raw_ratio = 0;
};

// The cables that `ends` begin, worst first. `findings` must outlive the result.
std::vector<RankedCable> rank_cables(const fabric::Subnet& subnet, const fabric::PhyReadings& readings,
                                     const std::vector<Finding>& findings, std::span<const fabric::End> ends);

Json ranked_cable_json(const fabric::Subnet& subnet, const fabric::PhyReadings& readings,
                       const RankedCable& cable);
Json switches_json(const fabric::Subnet& subnet, const fabric::PhyReadings& readings,
                   const std::vector<Finding>& findings);
std::string cables_csv(const fabric::Subnet& subnet, const fabric::PhyReadings& readings,
                       const std::vector<RankedCable>& cables);

}  // namespace rdmawatch
