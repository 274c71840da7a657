#include "rdmawatch/service/node/routes.hpp"

#include "api.hpp"
#include "rdmawatch/outputs/audit_json.hpp"
#include "rdmawatch/outputs/metrics.hpp"
#include "rdmawatch/outputs/readings_json.hpp"
#include "rdmawatch/outputs/reports.hpp"

namespace rdmawatch {
namespace {

using api::NodeExchange;

void answer_about_ports(const NodeExchange& call, bool found, Json json) {
  found || !call.text("port") ? call.answer(std::move(json)) : call.fail(api::no_match(call));
}

void show_readiness(const NodeExchange& call) {
  call.answer(readiness_json(call.engine.ready()
                                 ? judge_readiness(call.engine.health(), call.now)
                                 : Readiness{.summary = "the daemon is waiting for its first readings"}));
}

void show_status(const NodeExchange& call) {
  const Json json = status_json(call.engine.health(), call.selector(), call.now.mono);
  answer_about_ports(call, !json["devices"].empty(), json);
}

void show_counters(const NodeExchange& call) {
  const Selector which = call.selector();
  const NodeHealth& health = call.engine.health();
  const bool found = std::ranges::any_of(health.node().devices(),
                                         [&](const Device* device) { return is_selected(*device, which); });
  answer_about_ports(call, found, counters_json(health, which, call.now.mono, true));
}

void audit_ports(const NodeExchange& call) {
  const Json json = audit_json(call.engine.health(), call.selector(), call.now.mono);
  answer_about_ports(call, !json["ports"].empty() || !json["unknown"].empty(), json);
}

}  // namespace

Routes node_routes(NodeEngine& engine, bool simulated, const std::function<Instant()>& now) {
  const auto on = [&engine](auto handle) {
    return [&engine, handle](const api::Exchange& call) { return handle(NodeExchange{call, engine}); };
  };
  Routes routes{.engine = engine,
                .simulated = simulated,
                .now = now,
                .if_no_route = "there is no such route",
                .event_subject = on(api::event_subject)};
  routes.own = {
      {"ready", false, {}, on(show_readiness)},
      {"status", false, {"port"}, on(show_status)},
      {"counters", false, {"port"}, on(show_counters)},
      {"diagnose", false, {"port", "window", "since", "until"}, on(api::diagnose_ports)},
      {"audit", false, {"port"}, on(audit_ports)},
      {"history", false, {"port", "since", "until", "step", "counters"}, on(api::history)},
      {"baselines", false, {}, on(api::list_baselines)},
      {"baselines/diff", false, {"from", "to"}, on(api::diff_baselines)},
      {"baselines/save", true, {"name", "use", "replace"}, on(api::save_baseline)},
      {"baselines/use", true, {"name"}, on(api::use_baseline)},
      {"baselines/delete", true, {"name"}, on(api::delete_baseline)},
  };
  routes.metrics = [=, &engine](const http::Request& /*request*/, const DaemonStatus& status,
                                const auto& done) {
    done(std::make_shared<http::Document>(
        render_metrics(engine.health(), now().mono,
                       {simulated, engine.config().node_exporter_compat, status,
                        engine.config().intervals[Source::Counters]})));
  };
  routes.page = std::bind_front(api::answer_page, std::ref(engine), simulated, now);
  return routes;
}

}  // namespace rdmawatch
