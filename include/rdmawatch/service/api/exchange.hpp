#pragma once

#include <algorithm>
#include <stdexcept>

#include "rdmawatch/http/server.hpp"
#include "rdmawatch/outputs/json.hpp"
#include "rdmawatch/service/store_queue.hpp"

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

  Exchange(const http::Request& request, http::Respond respond, Instant at, bool is_simulated)
      : now(at),
        simulated(is_simulated),
        accepts_gzip(request.accepts_gzip),
        local_user(request.local_user),
        query_(request.query),
        respond_(std::move(respond)) {}

  std::optional<std::string> text(const std::string& key) const;
  std::string required(const std::string& key) const;
  bool flag(const std::string& key) const { return text(key) == "true"; }
  Duration duration(const std::string& key, Duration otherwise, Duration shortest, Duration longest) const;
  // The parameters `since` and `until`, each an age or a time.
  std::pair<WallTime, WallTime> period(WallTime usual_since) const;
  // The parameter `port`; everything if it is absent.
  Selector selector() const;

  void answer(Json json) const;
  void answer_with(std::shared_ptr<const http::Document> json) const;
  // For an answer that is too long to hold. `write_part` adds a little to it each time, on the store's
  // thread, and is called again once the client has taken that.
  using PartWriter = std::function<Status(Store&, JsonWriter&)>;
  void answer_in_parts(StoreQueue& store, PartWriter write_part) const;

  // The HTTP status follows from the error's code.
  void fail(const Error& error) const;
  // Answers with a refusal unless the sender and the method suit the route.
  bool admits(const http::Request& request, bool changes) const;
  void refuse_other_parameters(const std::vector<std::string>& known) const;

  const Instant now;
  const bool simulated;
  const bool accepts_gzip;
  const decltype(http::Request::local_user) local_user;  // on the Unix socket

 private:
  http::Query query_;
  http::Respond respond_;
};

template <typename T>
T accept(Result<T> parameter) {
  if (!parameter) throw Exchange::Refused(parameter.error().message);
  return std::move(*parameter);
}

struct Route {
  std::string_view path;  // after the prefix
  bool changes;
  std::vector<std::string> parameters;
  std::function<void(const Exchange&)> handle;
};

// For a call whose `port` names nothing.
Error no_match(const Exchange& call);

}  // namespace rdmawatch::api
