#pragma once

#include <algorithm>
#include <stdexcept>

#include "rdmawatch/http/server.hpp"
#include "rdmawatch/outputs/json.hpp"
#include "rdmawatch/store/store.hpp"

namespace rdmawatch::api {

// What the node's and the fabric's routes have in common.

inline constexpr std::string_view prefix = "/api/v1/";
inline constexpr Duration longest_past = 3650 * 24h;

// One request under the prefix. A copy may answer later.
class Exchange {
 public:
  // What a handler throws at a bad parameter.
  struct Refused : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  Exchange(http::Query query, http::Respond respond, Instant at, bool simulated)
      : now(at), simulated_(simulated), query_(std::move(query)), respond_(std::move(respond)) {}

  std::optional<std::string> text(const std::string& key) const;
  std::string required(const std::string& key) const;
  bool flag(const std::string& key) const { return text(key) == "true"; }
  Duration duration(const std::string& key, Duration otherwise, Duration shortest, Duration longest) const;
  // The parameter `port`; everything if it is absent.
  Selector selector() const;

  void answer(Json json) const;
  // The HTTP status follows from the error's code.
  void fail(const Error& error) const;
  // Answers with a refusal unless the sender and the method suit the route.
  bool admits(const http::Request& request, bool changes) const;
  void refuse_other_parameters(const std::vector<std::string>& known) const;

  const Instant now;

 private:
  bool simulated_;
  http::Query query_;
  http::Respond respond_;
};

template <typename T>
T accept(Result<T> parameter) {
  if (!parameter) throw Exchange::Refused(parameter.error().message);
  return std::move(*parameter);
}

template <typename Call>
struct Route {
  std::string_view path;
  bool changes;
  std::vector<std::string> parameters;
  std::function<void(const Call&)> handle;
};

template <typename Call>
void dispatch(const std::vector<Route<Call>>& routes, const Call& call, const http::Request& request,
              const char* if_no_route) {
  const auto route =
      std::ranges::find(routes, std::string_view(request.path).substr(prefix.size()), &Route<Call>::path);
  if (route == routes.end()) return call.fail({if_no_route, ENOENT});
  try {
    if (!call.admits(request, route->changes)) return;
    call.refuse_other_parameters(route->parameters);
    route->handle(call);
  } catch (const Exchange::Refused& refusal) {
    call.fail({refusal.what(), EINVAL});
  }
}

// For a call whose `port` names nothing.
Error no_match(const Exchange& call);
EventQuery event_query(const Exchange& call, const Selector& which);
void answer_reload(const Exchange& call, const Status& reloaded);
// /metrics, /-/healthy, /-/ready, and what is no route.
http::Response answer_basic(const http::Request& request, bool ready,
                            const std::function<std::shared_ptr<const http::Document>()>& metrics);

}  // namespace rdmawatch::api
