#pragma once

#include <stdexcept>

#include "rdmawatch/daemon/routes.hpp"
#include "rdmawatch/outputs/reports.hpp"

namespace rdmawatch::api {

// One request under /api/v1. A copy may answer later.
class Call {
 public:
  // What a handler throws at a bad parameter.
  struct Refused : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  Call(const Served& served, http::Query query, http::Respond respond)
      : watch(served.watch),
        now(served.now()),
        simulated_(served.simulated),
        query_(std::move(query)),
        respond_(std::move(respond)) {}

  std::optional<std::string> text(const std::string& key) const;
  std::string required(const std::string& key) const;
  bool flag(const std::string& key) const { return text(key) == "true"; }
  Duration duration(const std::string& key, Duration otherwise, Duration shortest, Duration longest) const;
  // The parameter `port`; everything if it is absent.
  Selector selector() const;

  void answer(Json json) const;
  // The HTTP status follows from the error's code.
  void fail(const Error& error) const;

  Watch& watch;
  const Instant now;

 private:
  bool simulated_;
  http::Query query_;
  http::Respond respond_;
};

template <typename T>
T accept(Result<T> parameter) {
  if (!parameter) throw Call::Refused(parameter.error().message);
  return std::move(*parameter);
}

// `done` gets what could be found, and whether the store gave its part.
void find_events(Watch& watch, const EventQuery& query,
                 const std::function<void(const std::vector<Event>&, const Status&)>& done);

void events(const Call& call);
void history(const Call& call);
void list_baselines(const Call& call);
void diff_baselines(const Call& call);
void save_baseline(const Call& call);
void use_baseline(const Call& call);
void delete_baseline(const Call& call);

}  // namespace rdmawatch::api
