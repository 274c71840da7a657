#pragma once

#include <functional>

#include "rdmawatch/http/server.hpp"
#include "rdmawatch/service/node/engine.hpp"

namespace rdmawatch {

// What the routes may reach of the running daemon.
struct Served {
  NodeEngine& engine;
  bool simulated;
  std::function<Instant()> now;
  std::function<Status()> reload{};
};

void route(Served& served, const http::Request& request, const http::Respond& respond);

}  // namespace rdmawatch
