#pragma once

#include "exchange.hpp"

#include "rdmawatch/outputs/past_json.hpp"
#include "rdmawatch/service/node/routes.hpp"

namespace rdmawatch::api {

// A request to the node's daemon.
struct Call : Exchange {
  Call(const Served& daemon, http::Query query, http::Respond respond)
      : Exchange(std::move(query), std::move(respond), daemon.now(), daemon.simulated),
        served(daemon),
        engine(daemon.engine) {}

  const Served& served;
  NodeEngine& engine;
};

// `done` gets what could be found, and whether the store gave its part.
void find_events(NodeEngine& engine, const EventQuery& query,
                 const std::function<void(const std::vector<Event>&, const Status&)>& done);

void events(const Call& call);
void history(const Call& call);
void list_baselines(const Call& call);
void diff_baselines(const Call& call);
void save_baseline(const Call& call);
void use_baseline(const Call& call);
void delete_baseline(const Call& call);

}  // namespace rdmawatch::api
