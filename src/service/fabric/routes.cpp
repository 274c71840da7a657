#include "routes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "../api/events.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/outputs/fabric.hpp"

namespace rdmawatch {

namespace {

std::vector<fabric::Cable> lost_cables(const fabric::FabricHealth& health) {
  std::vector<fabric::Cable> lost;
  const auto snapshot = health.last_snapshot();
  if (snapshot == nullptr) return lost;
  for (const auto& [key, cable] : health.accepted()) {
    if (const auto end = snapshot->subnet.find(cable.a.id); !end || !snapshot->subnet[*end].peer)
      lost.push_back(cable);
  }
  return lost;
}

}  // namespace

FabricRoutes::FabricRoutes(EventLoop& loop, FabricEngine& engine)
    : engine_(engine),
      thread_(loop),
      metrics_(thread_, [this] { return prepare_metrics(); }),
      page_(thread_, [this] { return prepare_page(); }),
      scan_(thread_, [this] { return prepare_scan(); }) {
  engine.on_change = [this] {
    for (SharedDocument* document : {&metrics_, &page_, &scan_}) document->invalidate();
  };
}

SharedDocument::Render FabricRoutes::prepare_metrics() const {
  return [metrics = std::make_shared<FabricMetrics>(engine_.health(), Instant::now(), status_)] {
    return std::move(*metrics).render();
  };
}

SharedDocument::Render FabricRoutes::prepare_scan() const {
  const fabric::FabricHealth& health = engine_.health();
  // It was fresh when it was asked for, even if it has gone stale while the request waited.
  return [snapshot = health.last_snapshot(), assessment = health.assessment(Instant::now())] {
    Json json = scan_json(snapshot->subnet, assessment);
    json["simulated"] = false;
    return to_text(json);
  };
}

SharedDocument::Render FabricRoutes::prepare_page() const {
  const Instant now = Instant::now();
  const fabric::FabricHealth& health = engine_.health();
  const bool blind = health.snapshot(now.mono) == nullptr;
  return [now, blind, snapshot = health.last_snapshot(),
          assessment = blind ? fabric::Assessment{} : health.assessment(now), phy = health.phy(),
          verdict = engine_.verdict(now), timeline = timeline_, lost = lost_cables(health)] {
    return render_fabric_page(
        {snapshot ? &snapshot->subnet : nullptr, blind, assessment, phy, verdict, timeline, lost, now.wall});
  };
}

void FabricRoutes::answer_page(const http::Request& request, const http::Respond& respond) {
  constexpr std::size_t events_on_page = 30;
  api::find_latest_events(
      engine_.state(), events_on_page,
      [this, gzip = request.accepts_gzip, respond](const std::vector<Event>& timeline) {
        // Time alone can change the verdict.
        const Verdict verdict = engine_.verdict(Instant::now());
        const bool blind = blindness().has_value();
        const PageState state{verdict.health, verdict.headline(), blind};
        if (std::exchange(page_state_, state) != state ||
            !std::ranges::equal(timeline, timeline_, {}, &Event::message, &Event::message))
          page_.invalidate();
        timeline_ = timeline;
        page_.get(gzip, [respond, blind](std::shared_ptr<const http::Document> page) {
          respond(
              page_response(std::move(page), blind ? http::StatusCode::Unavailable : http::StatusCode::Ok));
        });
      });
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
  routes.page = std::bind_front(&FabricRoutes::answer_page, this);
  return routes;
}

}  // namespace rdmawatch
