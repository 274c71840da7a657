#include "rdmawatch/daemon/routes.hpp"

#include "api/api.hpp"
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
  const Json json = status_json(call.watch.monitor(), call.selector(), call.now.mono);
  answer_about_ports(call, !json["devices"].empty(), json);
}

void show_counters(const Call& call) {
  const Selector which = call.selector();
  const Monitor& monitor = call.watch.monitor();
  const bool found = std::ranges::any_of(monitor.node().devices(),
                                         [&](const Device* device) { return is_selected(*device, which); });
  answer_about_ports(call, found, counters_json(monitor, which, call.now.mono, true));
}

void diagnose_ports(const Call& call) {
  const auto diagnoses = diagnose(call.watch.monitor(), call.selector(),
                                  call.duration("window", 5min, 1s, longest_window), call.now);
  answer_about_ports(call, !diagnoses.empty(), diagnoses_json(diagnoses, call.watch.monitor()));
}

void audit_ports(const Call& call) {
  const Json json = audit_json(call.watch.monitor(), call.selector(), call.now.mono);
  answer_about_ports(call, !json["ports"].empty() || !json["unknown"].empty(), json);
}

void acknowledge(const Call& call) {
  const auto done =
      call.watch.change_monitor().acknowledge(api::accept(parse_selector(call.required("port"))), call.now);
  if (!done) return call.fail(done.error());
  call.watch.evaluate(call.now);
  call.watch.save(call.now, [call, acknowledgement = *done](const Status& saved) {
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
       [](const Call& call) { call.answer(check_json(judge_node(call.watch.monitor(), call.now))); }},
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

// A reading can go stale with no change to announce it, so even an unchanged exposition is kept only this
// long.
constexpr Duration exposition_life = 100ms;

std::shared_ptr<const http::Document> exposition_of(Served& served) {
  const MonoTime now = served.now().mono;
  Served::Exposition& kept = served.exposition;
  if (!kept.document || kept.revision != served.watch.revision() || now >= kept.expiry) {
    kept = {
        served.watch.revision(), now + exposition_life,
        std::make_shared<http::Document>(render_metrics(
            served.watch.monitor(), now, {served.simulated, served.watch.config().node_exporter_compat}))};
  }
  return kept.document;
}

}  // namespace

void route(Served& served, const http::Request& request, const http::Respond& respond) {
  if (request.path.starts_with(api::prefix))
    return api::dispatch(api_routes(), Call(served, request.query, respond), request,
                         "there is no such route");
  if (request.path != "/" || request.method != "GET")
    return respond(api::answer_basic(request, served.watch.ready(), [&] { return exposition_of(served); }));
  constexpr std::size_t events_on_page = 20;
  api::find_events(
      served.watch, {.limit = events_on_page},
      [&served, respond](const std::vector<Event>& timeline, const Status& /*stored*/) {
        respond({http::StatusCode::Ok,
                 render_status_page(served.watch.monitor(), timeline, served.now(), served.simulated),
                 "text/html; charset=utf-8"});
      });
}

}  // namespace rdmawatch
