// The timeline: what the store holds, and what is still on its way there.
#include "events.hpp"

#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/outputs/past_json.hpp"

namespace rdmawatch::api {
namespace {

constexpr std::size_t events_per_part = 256;

EventQuery event_query(const Exchange& call, const EventSubject& subject) {
  const auto [since, until] = call.period(WallTime());
  EventQuery query{.since = since,
                   .kind = parse_event_kind(call.text("kind").value_or("")),
                   .which = subject.which,
                   .present_names = subject.present_names,
                   .related = subject.related,
                   .until = call.text("until") ? until : WallTime::max(),
                   .with_workloads = subject.known};
  if (call.text("kind") && !query.kind)
    throw Exchange::Refused(
        "the kinds are device, link, inventory, reset, source, alert, transport, driver, operator, "
        "daemon and workload");
  const auto limit = parse_unsigned(call.text("limit").value_or("1000"));
  if (!limit || *limit == 0 || *limit > Store::most_events)
    throw Exchange::Refused("limit must be between 1 and " + std::to_string(Store::most_events));
  query.limit = *limit;
  return query;
}

// Takes the newest events for itself, and leaves the rest of the query's limit to the store.
std::vector<Event> take_unsaved(const StateWriter& state, EventQuery& query) {
  std::vector<Event> found;
  const auto& unsaved = state.unsaved().events;
  for (auto event = unsaved.rbegin(); event != unsaved.rend() && found.size() < query.limit; ++event) {
    if (query.matches(*event)) found.push_back(*event);
  }
  std::ranges::reverse(found);
  query.limit -= found.size();
  return found;
}

struct TimelineWriter {
  Status operator()(Store& store, JsonWriter& writer) {
    if (!cursor) {
      if (Status begun = begin(store, writer); !begun) return begun;
    }
    if (!cursor->done()) {
      const auto stored = store.next_events(query, *cursor, events_per_part);
      if (!stored) return stored.error();
      for (const Event& event : *stored) writer.add(event_json(event));
    }
    if (!cursor->done()) return Done{};
    for (const Event& event : unsaved) writer.add(event_json(event));
    writer.close();
    return Done{};
  }

  Status begin(Store& store, JsonWriter& writer) {
    if (if_never_seen && unsaved.empty()) {
      const auto ever = store.find_events({.which = {query.which.name}, .limit = 1});
      if (ever && ever->done()) return *if_never_seen;
    }
    const auto found = store.find_events(query);
    cursor = found.value_or({});
    Json head{{"events", nullptr}};
    if (!found) head["advice"] = {"earlier events are missing: " + found.error().message};
    head["simulated"] = simulated;
    writer.open(std::move(head), "events");
    return Done{};
  }

  EventQuery query;
  std::vector<Event> unsaved;
  std::optional<Error> if_never_seen;
  bool simulated;
  std::optional<EventCursor> cursor{};
};

}  // namespace

void answer_events(const Routes& routes, const Exchange& call) {
  const auto subject = routes.event_subject(call);
  if (!subject) return call.fail(subject.error());
  StateWriter& state = routes.engine.state();
  EventQuery query = event_query(call, *subject);
  std::vector<Event> unsaved = take_unsaved(state, query);
  call.answer_in_parts(
      state.queue(),
      TimelineWriter{query, std::move(unsaved), subject->known ? std::nullopt : std::optional(no_match(call)),
                     call.simulated});
}

void find_latest_events(StateWriter& state, std::size_t count,
                        const std::function<void(const std::vector<Event>&)>& done) {
  EventQuery query{.limit = count};
  const std::vector<Event> unsaved = take_unsaved(state, query);
  state.queue().run_if_idle<std::vector<Event>>(
      [query](Store& store) { return store.events(query); },
      [done, unsaved](const Result<std::vector<Event>>& stored) {
        std::vector<Event> all = stored.value_or({});
        if (!stored)
          all.push_back({.at = Instant::now().wall,
                         .message = "The stored past is missing here: " + stored.error().message,
                         .worrying = true});
        all.insert(all.end(), unsaved.begin(), unsaved.end());
        done(all);
      });
}

}  // namespace rdmawatch::api
