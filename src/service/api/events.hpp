#pragma once

#include "rdmawatch/service/routes.hpp"

namespace rdmawatch::api {

void answer_events(const Routes& routes, const Exchange& call);
// The newest few, oldest first, as far as they can be had.
void find_latest_events(StateWriter& state, std::size_t count,
                        const std::function<void(const std::vector<Event>&)>& done);

}  // namespace rdmawatch::api
