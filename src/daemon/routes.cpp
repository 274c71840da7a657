#include "rdmawatch/daemon/routes.hpp"

#include <unistd.h>

#include "api/api.hpp"
#include "rdmawatch/outputs/metrics.hpp"
#include "rdmawatch/outputs/status_page.hpp"

namespace rdmawatch {
namespace {

using api::Call;
using http::Response;
using http::StatusCode;

void diagnose_ports(const Call& call) {
  const Selector which = call.selector();
  const auto diagnoses =
      diagnose(call.watch.monitor(), which, call.duration("window", 5min, 1s, longest_window), call.now);
  if (diagnoses.empty() && which.name)
    return call.fail({"no device or port matches " + call.required("port"), ENOENT});
  call.answer(diagnoses_json(diagnoses, call.watch.monitor()));
}

void acknowledge(const Call& call) {
  const auto done =
      call.watch.monitor().acknowledge(api::accept(parse_selector(call.required("port"))), call.now);
  if (!done)
    return call.fail({"no watched device or port matches " + call.required("port"), done.error().code});
  call.watch.evaluate(call.now);
  call.watch.save(
      call.now, [call, json = Json{{"accepted", done->accepted}, {"cleared", alerts_json(done->cleared)}}](
                    const Status& saved) mutable {
        if (!saved)
          json["advice"] = {"this lasts only until the daemon restarts, since it could not be stored: " +
                            saved.error().message};
        call.answer(json);
      });
}

struct Route {
  std::string_view path;
  bool changes;
  std::function<void(const Call&)> handle;
};

std::vector<Route> api_routes(const Served& served) {
  return {
      {"status", false,
       [](const Call& call) { call.answer(status_json(call.watch.monitor(), call.now.mono)); }},
      {"counters", false,
       [](const Call& call) { call.answer(counters_json(call.watch.monitor(), call.now.mono, true)); }},
      {"check", false,
       [](const Call& call) { call.answer(check_json(judge_node(call.watch.monitor(), call.now))); }},
      {"diagnose", false, diagnose_ports},
      {"events", false, api::events},
      {"history", false, api::history},
      {"baselines", false, api::list_baselines},
      {"baselines/diff", false, api::diff_baselines},
      {"baselines/save", true, api::save_baseline},
      {"baselines/use", true, api::use_baseline},
      {"baselines/delete", true, api::delete_baseline},
      {"ack", true, acknowledge},
      {"reload", true,
       [&served](const Call& call) {
         const Status reloaded = served.reload();
         reloaded ? call.answer({{"reloaded", true}}) : call.fail({reloaded.error().message, EINVAL});
       }},
  };
}

void route_api(const Served& served, std::string_view path, const http::Request& request,
               const http::Respond& respond) {
  const Call call(served, request.query, respond);
  const std::vector<Route> routes = api_routes(served);
  const auto route = std::ranges::find(routes, path, &Route::path);
  if (route == routes.end()) return call.fail({"there is no such route", ENOENT});
  if (route->changes && !request.local_user)
    return call.fail({"changes are accepted only on the Unix socket", EPERM});
  if (route->changes && request.local_user != 0U && request.local_user != geteuid())
    return call.fail({"only root and the daemon's user may change anything", EPERM});
  if (request.method != (route->changes ? "POST" : "GET"))
    return respond({StatusCode::MethodNotAllowed, route->changes ? "Use POST.\n" : "Use GET.\n"});
  try {
    route->handle(call);
  } catch (const Call::Refused& refusal) {
    call.fail({refusal.what(), EINVAL});
  }
}

Response answer(const Served& served, const http::Request& request) {
  if (request.method != "GET") return {StatusCode::MethodNotAllowed, "Only GET and HEAD are served here.\n"};
  if (request.path == "/metrics") {
    return {StatusCode::Ok,
            render_metrics(served.watch.monitor(), served.now().mono,
                           {served.simulated, served.watch.config().node_exporter_compat}),
            "text/plain; version=0.0.4; charset=utf-8"};
  }
  if (request.path == "/-/healthy") return {StatusCode::Ok, "rdmawatch is running.\n"};
  if (request.path == "/-/ready") {
    if (served.watch.ready()) return {StatusCode::Ok, "rdmawatch is ready.\n"};
    return {StatusCode::Unavailable, "rdmawatch is waiting for its first readings.\n"};
  }
  return {StatusCode::NotFound, "There is no such page. Metrics are at /metrics.\n"};
}

}  // namespace

void route(const Served& served, const http::Request& request, const http::Respond& respond) {
  constexpr std::string_view prefix = "/api/v1/";
  if (request.path.starts_with(prefix))
    return route_api(served, std::string_view(request.path).substr(prefix.size()), request, respond);
  if (request.path != "/" || request.method != "GET") return respond(answer(served, request));
  constexpr std::size_t events_on_page = 20;
  api::find_events(
      served.watch, {.limit = events_on_page},
      [served, respond](const std::vector<Event>& timeline, const Status& /*stored*/) {
        respond({StatusCode::Ok,
                 render_status_page(served.watch.monitor(), timeline, served.now(), served.simulated),
                 "text/html; charset=utf-8"});
      });
}

}  // namespace rdmawatch
