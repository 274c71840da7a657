#pragma once

#include <array>
#include <list>
#include <set>

#include "rdmawatch/config/web_config.hpp"
#include "rdmawatch/http/server.hpp"
#include "rdmawatch/service/event_loop.hpp"
#include "rdmawatch/service/worker_pool.hpp"

namespace rdmawatch {

// TLS and logins for the TCP port. It follows its files as they change; a change that does not load
// is logged, and the old settings stay.
class WebGuard {
 public:
  WebGuard(std::string path, EventLoop& loop) : path_(std::move(path)), post_(loop.poster()) {}

  Status load();
  // For a new connection; null without TLS.
  http::TlsContext tls();
  // Passes the request on to `handler` if its sender may ask.
  void admit(const http::Request& request, const http::Respond& respond, const http::Handler& handler);

 private:
  // The time of any change, a chmod included, and the size, since a file can be emptied and written within
  // one tick of its clock.
  using Stamps = std::vector<std::array<std::int64_t, 4>>;

  struct Check {
    std::string client;
    // It holds a connection, which only the loop's thread may let go of.
    std::function<void(bool matches)> conclude;
  };

  Stamps stamp_files() const;
  void refresh();

  std::string path_;
  EventLoop::Post post_;
  WebConfig config_;
  http::TlsContext tls_;
  std::vector<std::string> files_;
  Stamps stamps_;
  bool loaded_ = false;
  std::set<std::string> accepted_;  // digests of the logins that bcrypt has passed, each with its hash
  std::list<Check> pending_;
  WorkerPool checker_{1};
};

}  // namespace rdmawatch
