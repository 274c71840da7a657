#pragma once

#include "rdmawatch/outputs/daemon_metrics.hpp"
#include "rdmawatch/service/api/exchange.hpp"
#include "rdmawatch/service/engine.hpp"

namespace rdmawatch {

// Whose events a request is about.
struct EventSubject {
  Selector which;
  std::map<DeviceId, std::string> present_names{};
  bool known = true;  // if not, only its events can show that it ever existed
  std::set<UnitId> related{};
};

// What differs between the daemons' routes. Those for verdicts, events, repairs and reloads are the same.
struct Routes {
  Engine& engine;
  bool simulated = false;
  std::function<Instant()> now;
  std::vector<api::Route> own;
  std::string if_no_route;
  std::function<Result<EventSubject>(const api::Exchange&)> event_subject;
  std::function<void(const http::Request&, const DaemonStatus&,
                     const std::function<void(std::shared_ptr<const http::Document>)>&)>
      metrics;
  http::Handler page;
  // These two are the running daemon's to fill in.
  std::function<Status()> reload = [] { return Error{"there is no daemon"}; };
  std::function<DaemonStatus()> status = [] { return DaemonStatus{}; };
};

http::Response page_response(std::shared_ptr<const http::Document> page,
                             http::StatusCode status = http::StatusCode::Ok);
void route(const Routes& routes, const http::Request& request, const http::Respond& respond);

}  // namespace rdmawatch
