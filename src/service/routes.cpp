#include "rdmawatch/service/routes.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "api/events.hpp"
#include "api/repairs.hpp"
#include "rdmawatch/outputs/reports.hpp"

namespace rdmawatch {
namespace {

using api::Exchange;
using http::StatusCode;

// The daemon's verdict on a part of what it watches.
Verdict narrowed(const Engine& engine, const std::vector<NamedUnit>& units, Instant now) {
  Verdict whole = engine.verdict(now);
  const std::set<UnitId> related = engine.units_related_to(units);
  const auto concerns = [&](const UnitId& unit) {
    return related.contains(unit) || std::ranges::any_of(units, [&](const NamedUnit& one) {
             return one.unit.contains(unit) || (unit.device.text.empty());
           });
  };
  for (auto* alerts : {&whole.alerts, &whole.pending})
    std::erase_if(*alerts, [&](const Alert& alert) { return !concerns(alert.key.unit); });
  std::erase_if(whole.maintenance, [&](const Work& work) { return !concerns(work.on.unit); });
  Verdict verdict = verdict_on(whole.alerts, whole.pending, whole.maintenance);
  std::string doubt;
  for (const LinkEndReport& end : engine.report_on_links(units, now)) {
    ++verdict.ports;
    if (!end.mode.empty()) ++verdict.ports_up;
    if (doubt.empty() && end.mode.empty() && (!end.unreadable.empty() || !end.faults.empty()))
      doubt = end.name + ": " + (end.faults.empty() ? end.unreadable : end.faults.front());
  }
  if (verdict.health != Health::Unknown) return verdict;
  verdict.summary = doubt.empty() ? fmt::format("{} of {} ports up", verdict.ports_up, verdict.ports) : doubt;
  if ((doubt.empty() && verdict.ports > 0) || !verdict.maintenance.empty()) verdict.health = Health::Ok;
  return verdict;
}

void check(const Engine& engine, const Exchange& call) {
  const std::string which = call.text("port").value_or("*");
  if (which == "*") return call.answer(check_json(engine.verdict(call.now)));
  const auto units = engine.units_named(which);
  units ? call.answer(check_json(narrowed(engine, *units, call.now))) : call.fail(units.error());
}

void reload(const Routes& routes, const Exchange& call) {
  const Status reloaded = routes.reload();
  reloaded ? call.answer({{"reloaded", true}}) : call.fail({reloaded.error().message, EINVAL});
}

void dispatch(const Routes& routes, const http::Request& request, const Exchange& call) {
  std::vector<api::Route> all{
      {"check", false, {"port"}, std::bind_front(check, std::cref(routes.engine))},
      {"events",
       false,
       {"port", "since", "until", "kind", "limit"},
       std::bind_front(api::answer_events, std::cref(routes))},
      {"reload", true, {}, std::bind_front(reload, std::cref(routes))},
  };
  std::ranges::move(api::repair_routes(routes.engine), std::back_inserter(all));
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

http::Response page_response(std::shared_ptr<const http::Document> page, http::StatusCode status) {
  // A browser would otherwise show an old verdict from its history.
  return {.status = status,
          .content_type = "text/html; charset=utf-8",
          .headers = {{"Cache-Control", "no-store"}},
          .document = std::move(page)};
}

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
