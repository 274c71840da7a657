#include "rdmawatch/service/node/routes.hpp"

#include "../api/api.hpp"
#include "rdmawatch/outputs/audit_json.hpp"
#include "rdmawatch/outputs/metrics.hpp"
#include "rdmawatch/outputs/readings_json.hpp"
#include "rdmawatch/outputs/reports.hpp"
#include "rdmawatch/outputs/status_page.hpp"

namespace rdmawatch {
namespace {

using api::Call;

void answer_about_ports(const Call& call, bool found, Json json) {
  found || !call.text("port") ? call.answer(std::move(json)) : call.fail(api::no_match(call));
}

void show_status(const Call& call) {
  const Json json = status_json(call.engine.health(), call.selector(), call.now.mono);
  answer_about_ports(call, !json["devices"].empty(), json);
}

void show_counters(const Call& call) {
  const Selector which = call.selector();
  const NodeHealth& health = call.engine.health();
  const bool found = std::ranges::any_of(health.node().devices(),
                                         [&](const Device* device) { return is_selected(*device, which); });
  answer_about_ports(call, found, counters_json(health, which, call.now.mono, true));
}

void diagnose_ports(const Call& call) {
  const auto diagnoses = diagnose(call.engine.health(), call.selector(),
                                  call.duration("window", 5min, 1s, longest_window), call.now);
  answer_about_ports(call, !diagnoses.empty(), diagnoses_json(diagnoses, call.engine.health()));
}

void audit_ports(const Call& call) {
  const Json json = audit_json(call.engine.health(), call.selector(), call.now.mono);
  answer_about_ports(call, !json["ports"].empty() || !json["unknown"].empty(), json);
}

void acknowledge(const Call& call) {
  const auto done =
      call.engine.change_health().acknowledge(api::accept(parse_selector(call.required("port"))), call.now);
  if (!done) return call.fail(done.error());
  call.engine.evaluate(call.now);
  call.engine.save(call.now, [call, acknowledgement = *done](const Status& saved) {
    call.answer(acknowledgement_json(acknowledgement, saved));
  });
}

const std::vector<api::Route<Call>>& api_routes() {
  static const std::vector<api::Route<Call>> routes{
      {"status", false, {"port"}, show_status},
      {"counters", false, {"port"}, show_counters},
      {"check",
       false,
       {},
       [](const Call& call) { call.answer(check_json(judge_node(call.engine.health(), call.now))); }},
      {"diagnose", false, {"port", "window"}, diagnose_ports},
      {"audit", false, {"port"}, audit_ports},
      {"events", false, {"port", "since", "kind", "limit"}, api::events},
      {"history", false, {"port", "since", "step", "counters"}, api::history},
      {"baselines", false, {}, api::list_baselines},
      {"baselines/diff", false, {"from", "to"}, api::diff_baselines},
      {"baselines/save", true, {"name", "use", "replace"}, api::save_baseline},
      {"baselines/use", true, {"name"}, api::use_baseline},
      {"baselines/delete", true, {"name"}, api::delete_baseline},
      {"ack", true, {"port"}, acknowledge},
      {"reload", true, {}, [](const Call& call) { api::answer_reload(call, call.served.reload()); }},
  };
  return routes;
}

std::shared_ptr<const http::Document> exposition_of(const Served& served) {
  return std::make_shared<http::Document>(
      render_metrics(served.engine.health(), served.now().mono,
                     {served.simulated, served.engine.config().node_exporter_compat}));
}

}  // namespace

void route(Served& served, const http::Request& request, const http::Respond& respond) {
  if (request.path.starts_with(api::prefix))
    return api::dispatch(api_routes(), Call(served, request.query, respond), request,
                         "there is no such route");
  if (request.path != "/" || request.method != "GET")
    return respond(api::answer_basic(request, served.engine.ready(), [&] { return exposition_of(served); }));
  constexpr std::size_t events_on_page = 20;
  api::find_events(
      served.engine, {.limit = events_on_page},
      [&served, respond](const std::vector<Event>& timeline, const Status& /*stored*/) {
        respond({http::StatusCode::Ok,
                 render_status_page(served.engine.health(), timeline, served.now(), served.simulated),
                 "text/html; charset=utf-8"});
      });
}

}  // namespace rdmawatch
