#include <algorithm>

#include "../api/events.hpp"
#include "api.hpp"
#include "history_rows.hpp"
#include "rdmawatch/outputs/node_page.hpp"

namespace rdmawatch::api {
namespace {

const ChartRange& range_asked(const http::Request& request) {
  const auto last = request.query.find("last");
  const auto* range = std::ranges::find(
      chart_ranges, last != request.query.end() ? std::string_view(last->second) : "", &ChartRange::name);
  return range != chart_ranges.end() ? *range : chart_ranges.front();
}

Result<PortCourses> read_courses(Store& store, const std::vector<UnitId>& ports, PortCourses courses) {
  for (const UnitId& port : ports) {
    const Status read = read_rows(store, {port, courses.since()}, PortCourses::needs,
                                  [&](const HistoryRow& row) { courses.add(row); });
    if (!read) return read.error();
  }
  return courses;
}

}  // namespace

void answer_page(NodeEngine& engine, bool simulated, const std::function<Instant()>& now,
                 const http::Request& request, const http::Respond& respond) {
  constexpr std::size_t events_on_page = 200;
  const ChartRange& range = range_asked(request);
  find_latest_events(engine.state(), events_on_page, [=, &engine](const std::vector<Event>& timeline) {
    const PortCourses empty(now().wall, range.span, range.slice);
    engine.state().queue().run_if_idle<PortCourses>(
        [empty, ports = ports_to_chart(engine.health())](Store& store) {
          return read_courses(store, ports, empty);
        },
        [=, &engine, unsaved = unsaved_rows(engine)](const Result<PortCourses>& stored) {
          NodePast past{timeline, stored.value_or(empty)};
          if (!stored) past.missing = stored.error().message;
          for (const HistoryRow& row : unsaved) past.courses.add(row);
          respond(page_response(
              std::make_shared<http::Document>(render_node_page(engine.health(), past, now(), simulated))));
        });
  });
}

}  // namespace rdmawatch::api
