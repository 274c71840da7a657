#pragma once

#include "rdmawatch/node/node_health.hpp"
#include "rdmawatch/outputs/json.hpp"

namespace rdmawatch {

Json audit_json(const NodeHealth& health, const Selector& which, MonoTime now);

}  // namespace rdmawatch
