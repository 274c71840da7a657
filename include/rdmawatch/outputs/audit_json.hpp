#pragma once

#include "rdmawatch/health/monitor.hpp"
#include "rdmawatch/outputs/json.hpp"

namespace rdmawatch {

Json audit_json(const Monitor& monitor, const Selector& which, MonoTime now);

}  // namespace rdmawatch
