#pragma once

#include "rdmawatch/fabric/checks/fabric_health.hpp"
#include "rdmawatch/outputs/json.hpp"

namespace rdmawatch {

Json nodes_json(const fabric::Subnet& subnet);
Json cable_json(const fabric::Cable& cable);
Json links_json(const fabric::Subnet& subnet);
// A link's end with its counters.
Json port_counters_json(const fabric::Subnet& subnet, fabric::End end, const fabric::PortCounters& counters);
// The same as one line of text. A tree of values for each port of a large subnet costs as much as reading
// them.
std::string port_counters_text(const fabric::Subnet& subnet, fabric::End end,
                               const fabric::PortCounters& counters);
// The fields `partial` and `unchecked`.
Json gaps_json(const std::vector<fabric::Unchecked>& gaps);
std::string summarise(const fabric::Subnet& subnet, const fabric::Assessment& assessment);
Json scan_json(const fabric::Subnet& subnet, const fabric::Assessment& assessment);

std::string nodes_csv(const fabric::Subnet& subnet);
std::string links_csv(const fabric::Subnet& subnet);
std::string format_routes(const fabric::Subnet& subnet);

std::string render_fabric_page(const fabric::Subnet& subnet, const fabric::Assessment& assessment,
                               WallTime now, bool live);
std::string render_fabric_metrics(const fabric::FabricHealth& health, MonoTime now);

}  // namespace rdmawatch
