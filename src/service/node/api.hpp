#pragma once

#include "rdmawatch/service/node/engine.hpp"
#include "rdmawatch/service/routes.hpp"

namespace rdmawatch::api {

// A request to the node's daemon.
struct NodeExchange : Exchange {
  NodeEngine& engine;
};

Result<EventSubject> event_subject(const NodeExchange& call);
void history(const NodeExchange& call);
void diagnose_ports(const NodeExchange& call);
void answer_page(NodeEngine& engine, bool simulated, const std::function<Instant()>& now,
                 const http::Request& request, const http::Respond& respond);

void list_baselines(const NodeExchange& call);
void diff_baselines(const NodeExchange& call);
void save_baseline(const NodeExchange& call);
void use_baseline(const NodeExchange& call);
void delete_baseline(const NodeExchange& call);

}  // namespace rdmawatch::api
