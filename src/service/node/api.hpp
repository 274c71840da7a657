#pragma once

#include "rdmawatch/service/node/engine.hpp"
#include "rdmawatch/service/routes.hpp"

namespace rdmawatch::api {

// A request to the node's daemon.
struct Call : Exchange {
  NodeEngine& engine;
};

Result<EventSubject> event_subject(const Call& call);
void history(const Call& call);

void list_baselines(const Call& call);
void diff_baselines(const Call& call);
void save_baseline(const Call& call);
void use_baseline(const Call& call);
void delete_baseline(const Call& call);

}  // namespace rdmawatch::api
