#pragma once

#include "rdmawatch/service/node/engine.hpp"
#include "rdmawatch/service/routes.hpp"

namespace rdmawatch {

Routes node_routes(NodeEngine& engine, bool simulated, const std::function<Instant()>& now);

}  // namespace rdmawatch
