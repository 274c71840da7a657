#pragma once

#include "html.hpp"
#include "rdmawatch/node/port_view.hpp"
#include "rdmawatch/outputs/node_page.hpp"

namespace rdmawatch {

// Its errors, pauses and traffic, with its events and jobs.
Html port_charts(const PortView& view, const WorkloadLog& workloads, const NodePast& past, WallTime now);

}  // namespace rdmawatch
