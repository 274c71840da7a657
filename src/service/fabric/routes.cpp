#include "routes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/outputs/fabric.hpp"

namespace rdmawatch {
namespace {

std::string live_page(const fabric::Subnet& subnet, const fabric::Assessment& assessment, WallTime now) {
  return render_fabric_page(subnet, assessment, now, true);
}

std::string live_scan(const fabric::Subnet& subnet, const fabric::Assessment& assessment, WallTime /*now*/) {
  Json json = scan_json(subnet, assessment);
  json["simulated"] = false;
  return to_text(json);
}

}  // namespace

FabricRoutes::FabricRoutes(EventLoop& loop, FabricEngine& engine)
    : engine_(engine),
      thread_(loop),
      metrics_(thread_, [this] { return prepare_metrics(); }),
      page_(thread_, [this] { return prepare_report(live_page); }),
      scan_(thread_, [this] { return prepare_report(live_scan); }) {
  engine.on_change = [this] {
    for (SharedDocument* document : {&metrics_, &page_, &scan_}) document->invalidate();
  };
}

SharedDocument::Render FabricRoutes::prepare_metrics() const {
  return [metrics = std::make_shared<FabricMetrics>(engine_.health(), Instant::now(), status_)] {
    return std::move(*metrics).render();
  };
}

SharedDocument::Render FabricRoutes::prepare_report(const RenderReport& render) const {
  const Instant now = Instant::now();
  const fabric::FabricHealth& health = engine_.health();
  // It was fresh when it was asked for, even if it has gone stale while the request waited.
  return [render, now, snapshot = health.last_snapshot(), assessment = health.assessment(now)] {
    return render(snapshot->subnet, assessment, now.wall);
  };
}

std::optional<Error> FabricRoutes::blindness() const {
  const Instant now = Instant::now();
  if (engine_.health().snapshot(now.mono) != nullptr) return std::nullopt;
  const Verdict verdict = engine_.verdict(now);
  return Error{fmt::format("{}: {}", to_string(verdict.health), verdict.summary)};
}

Result<EventSubject> FabricRoutes::event_subject(const api::Exchange& call) const {
  const auto which = call.text("port");
  if (!which) return EventSubject{};
  // A node's name may hold a slash, so only digits after the last one are a port.
  EventSubject subject{parse_selector(*which).value_or({which})};
  if (const auto units = engine_.units_named(*which); units && *which != "*") {
    subject.related = engine_.units_related_to(*units);
    for (const NamedUnit& one : *units) subject.related.insert(one.unit);
    return subject;
  }
  // A node that has left is known only by its events.
  const auto snapshot = engine_.health().snapshot(call.now.mono);
  subject.known =
      snapshot == nullptr || std::ranges::any_of(snapshot->subnet.nodes, [&](const fabric::SubnetNode& node) {
        return subject.which.matches_device({.name = node.name});
      });
  return subject;
}

Routes FabricRoutes::routes() {
  const auto answer_scan = [this](const api::Exchange& call) {
    if (const auto blind = blindness()) return call.fail(*blind);
    scan_.get(call.accepts_gzip,
              [call](std::shared_ptr<const http::Document> json) { call.answer_with(std::move(json)); });
  };
  Routes routes{.engine = engine_,
                .now = Instant::now,
                .own = {{"fabric", false, {}, answer_scan}},
                .if_no_route =
                    "this is the fabric daemon, which answers only check, events, ack, maintenance, verify, "
                    "config reload and "
                    "/api/v1/fabric",
                .event_subject = std::bind_front(&FabricRoutes::event_subject, this)};
  routes.metrics = [this](const http::Request& request, const DaemonStatus& status,
                          const SharedDocument::Take& take) {
    if (std::exchange(status_, status) != status) metrics_.invalidate();
    metrics_.get(request.accepts_gzip, take);
  };
  routes.page = [this](const http::Request& request, const http::Respond& respond) {
    if (const auto blind = blindness())
      return respond({http::StatusCode::Unavailable, blind->message + "\n"});
    page_.get(request.accepts_gzip, [respond](std::shared_ptr<const http::Document> page) {
      respond({.content_type = "text/html; charset=utf-8", .document = std::move(page)});
    });
  };
  return routes;
}

}  // namespace rdmawatch
