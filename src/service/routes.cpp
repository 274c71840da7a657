#include "rdmawatch/service/routes.hpp"

#include <algorithm>

#include "api/events.hpp"
#include "rdmawatch/outputs/reports.hpp"

namespace rdmawatch {
namespace {

using api::Exchange;
using http::StatusCode;

void acknowledge(const Routes& routes, const Exchange& call) {
  const auto done = routes.engine.acknowledge(call.required("port"), call.now);
  if (!done) return call.fail(done.error());
  routes.engine.evaluate(call.now);
  routes.engine.state().save(call.now, [call, acknowledgement = *done](const Status& saved) {
    call.answer(acknowledgement_json(acknowledgement, saved));
  });
}

void reload(const Routes& routes, const Exchange& call) {
  const Status reloaded = routes.reload();
  reloaded ? call.answer({{"reloaded", true}}) : call.fail({reloaded.error().message, EINVAL});
}

void dispatch(const Routes& routes, const http::Request& request, const Exchange& call) {
  std::vector<api::Route> all{
      {"check",
       false,
       {},
       [&](const Exchange& asked) { asked.answer(check_json(routes.engine.verdict(asked.now))); }},
      {"events",
       false,
       {"port", "since", "kind", "limit"},
       std::bind_front(api::answer_events, std::cref(routes))},
      {"ack", true, {"port"}, std::bind_front(acknowledge, std::cref(routes))},
      {"reload", true, {}, std::bind_front(reload, std::cref(routes))},
  };
  all.insert(all.end(), routes.own.begin(), routes.own.end());
  const auto route =
      std::ranges::find(all, std::string_view(request.path).substr(api::prefix.size()), &api::Route::path);
  if (route == all.end()) return call.fail({routes.if_no_route, ENOENT});
  try {
    if (!call.admits(request, route->changes)) return;
    call.refuse_other_parameters(route->parameters);
    route->handle(call);
  } catch (const Exchange::Refused& refusal) {
    call.fail({refusal.what(), EINVAL});
  }
}

}  // namespace

void route(const Routes& routes, const http::Request& request, const http::Respond& respond) {
  if (request.path.starts_with(api::prefix))
    return dispatch(routes, request, {request, respond, routes.now(), routes.simulated});
  if (request.method != "GET")
    return respond({StatusCode::MethodNotAllowed, "Only GET and HEAD are served here.\n"});
  if (request.path == "/") return routes.page(request, respond);
  if (request.path == "/metrics") {
    return routes.metrics(
        request, routes.status(), [respond](std::shared_ptr<const http::Document> document) {
          respond(
              {.content_type = "text/plain; version=0.0.4; charset=utf-8", .document = std::move(document)});
        });
  }
  if (request.path == "/-/healthy") return respond({StatusCode::Ok, "rdmawatch is running.\n"});
  if (request.path != "/-/ready")
    return respond({StatusCode::NotFound, "There is no such page. Metrics are at /metrics.\n"});
  routes.engine.ready()
      ? respond({StatusCode::Ok, "rdmawatch is ready.\n"})
      : respond({StatusCode::Unavailable, "rdmawatch is waiting for its first readings.\n"});
}

}  // namespace rdmawatch
