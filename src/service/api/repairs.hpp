#pragma once

#include "rdmawatch/service/routes.hpp"

namespace rdmawatch::api {

// Those behind `ack`, `maintenance` and `verify`.
std::vector<Route> repair_routes(Engine& engine);

}  // namespace rdmawatch::api
