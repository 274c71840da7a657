#include "exchange.hpp"

#include <unistd.h>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch::api {
namespace {

http::Response error_response(http::StatusCode status, const std::string& message) {
  return {status, to_text({{"error", message}}), "application/json"};
}

}  // namespace

std::optional<std::string> Exchange::text(const std::string& key) const {
  const auto found = query_.find(key);
  return found == query_.end() ? std::nullopt : std::optional(found->second);
}

std::string Exchange::required(const std::string& key) const {
  if (const auto value = text(key)) return *value;
  throw Refused("the parameter '" + key + "' is missing");
}

Duration Exchange::duration(const std::string& key, Duration otherwise, Duration shortest,
                            Duration longest) const {
  const auto written = text(key);
  if (!written) return otherwise;
  const Duration value = accept(parse_duration(*written));
  if (value < shortest || value > longest)
    throw Refused(key + " must be between " + format_duration(shortest) + " and " + format_duration(longest));
  return value;
}

Selector Exchange::selector() const {
  const auto port = text("port");
  return port ? accept(parse_selector(*port)) : Selector{};
}

void Exchange::answer(Json json) const {
  json["simulated"] = simulated_;
  respond_({http::StatusCode::Ok, to_text(json), "application/json"});
}

void Exchange::fail(const Error& error) const {
  using enum http::StatusCode;
  const http::StatusCode status = error.code == EINVAL   ? BadRequest
                                  : error.code == ENOENT ? NotFound
                                  : error.code == EPERM  ? Forbidden
                                  : error.code == EEXIST ? Conflict
                                                         : Unavailable;
  respond_(error_response(status, error.message));
}

bool Exchange::admits(const http::Request& request, bool changes) const {
  if (changes && !request.local_user) {
    fail({"changes are accepted only on the Unix socket", EPERM});
  } else if (changes && request.local_user != 0U && request.local_user != geteuid()) {
    fail({"only root and the daemon's user may change anything", EPERM});
  } else if (request.method != (changes ? "POST" : "GET")) {
    respond_(error_response(http::StatusCode::MethodNotAllowed, changes ? "use POST" : "use GET"));
  } else {
    return true;
  }
  return false;
}

void Exchange::refuse_other_parameters(const std::vector<std::string>& known) const {
  for (const auto& [key, value] : query_) {
    if (std::ranges::count(known, key) == 0)
      throw Refused("unknown parameter '" + key + "'; this route takes " +
                    (known.empty() ? "none" : join(known, ", ")));
  }
}

Error no_match(const Exchange& call) {
  return {"no device or port matches " + call.text("port").value_or("*"), ENOENT};
}

EventQuery event_query(const Exchange& call, const Selector& which) {
  EventQuery query{
      .since = call.text("since") ? call.now.wall - call.duration("since", {}, 1s, longest_past) : WallTime(),
      .kind = parse_event_kind(call.text("kind").value_or("")),
      .name = which.name,
      .port = which.port};
  if (call.text("kind") && !query.kind)
    throw Exchange::Refused(
        "the kinds are device, link, inventory, reset, source, alert, transport, driver, operator and "
        "daemon");
  const auto limit = parse_unsigned(call.text("limit").value_or("1000"));
  if (!limit || *limit == 0 || *limit > Store::most_events)
    throw Exchange::Refused("limit must be between 1 and " + std::to_string(Store::most_events));
  query.limit = *limit;
  return query;
}

void answer_reload(const Exchange& call, const Status& reloaded) {
  reloaded ? call.answer({{"reloaded", true}}) : call.fail({reloaded.error().message, EINVAL});
}

http::Response answer_basic(const http::Request& request, bool ready,
                            const std::function<std::shared_ptr<const http::Document>()>& metrics) {
  using http::StatusCode;
  if (request.method != "GET") return {StatusCode::MethodNotAllowed, "Only GET and HEAD are served here.\n"};
  if (request.path == "/metrics")
    return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .document = metrics()};
  if (request.path == "/-/healthy") return {StatusCode::Ok, "rdmawatch is running.\n"};
  if (request.path == "/-/ready") {
    if (ready) return {StatusCode::Ok, "rdmawatch is ready.\n"};
    return {StatusCode::Unavailable, "rdmawatch is waiting for its first readings.\n"};
  }
  return {StatusCode::NotFound, "There is no such page. Metrics are at /metrics.\n"};
}

}  // namespace rdmawatch::api
