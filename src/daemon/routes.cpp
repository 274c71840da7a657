#include "routes.hpp"

#include "rdmawatch/outputs/metrics.hpp"

namespace rdmawatch {
namespace {

using http::Response;
using http::StatusCode;

Response answer(const Served& served, const http::Request& request) {
  const Monitor& monitor = served.watch.monitor();
  if (request.method != "GET") return {StatusCode::MethodNotAllowed, "Only GET and HEAD are served here.\n"};
  if (request.path == "/metrics") {
    return {StatusCode::Ok,
            render_metrics(monitor, served.now().mono,
                           {served.simulated, served.watch.config().node_exporter_compat}),
            "text/plain; version=0.0.4; charset=utf-8"};
  }
  if (request.path == "/-/healthy") return {StatusCode::Ok, "rdmawatch is running.\n"};
  if (request.path == "/-/ready") {
    if (served.watch.ready()) return {StatusCode::Ok, "rdmawatch is ready.\n"};
    return {StatusCode::Unavailable, "rdmawatch is waiting for its first readings.\n"};
  }
  if (request.path == "/") {
    return {StatusCode::Ok, std::string("rdmawatch") + (served.simulated ? " (SIMULATED readings)" : "") +
                                "\n\n/metrics\n/-/healthy\n/-/ready\n"};
  }
  return {StatusCode::NotFound, "There is no such page. Metrics are at /metrics.\n"};
}

}  // namespace

void route(const Served& served, const http::Request& request, const http::Respond& respond) {
  respond(answer(served, request));
}

}  // namespace rdmawatch
