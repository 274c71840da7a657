#pragma once

#include <array>
#include <set>

#include "rdmawatch/config/web_config.hpp"
#include "rdmawatch/http/server.hpp"
#include "rdmawatch/service/background_thread.hpp"
#include "rdmawatch/service/event_loop.hpp"

namespace rdmawatch {

// TLS and logins for the TCP port. It follows its files as they change; a change that does not load
// is logged, and the old settings stay.
class WebGuard {
 public:
  WebGuard(std::string path, EventLoop& loop) : path_(std::move(path)), checker_(loop) {}

  Status load();
  bool protects() const { return config_.tls || !config_.users.empty(); }
  // The files have changed, and the old settings stay.
  bool refused_change() const { return refused_change_; }
  // For a new connection; null without TLS.
  http::TlsContext tls();
  // Passes the request on to `handler` if its sender may ask.
  void admit(const http::Request& request, const http::Respond& respond, const http::Handler& handler);

 private:
  // The time of any change, a chmod included, and the size, since a file can be emptied and written within
  // one tick of its clock.
  using Stamps = std::vector<std::array<std::int64_t, 4>>;

  Stamps stamp_files() const;
  void refresh();

  std::string path_;

  WebConfig config_;
  http::TlsContext tls_;
  std::vector<std::string> files_;
  Stamps stamps_;
  bool loaded_ = false;
  bool refused_change_ = false;
  std::set<std::string> accepted_;      // digests of the logins that bcrypt has passed, each with its hash
  std::multiset<std::string> pending_;  // the clients whose logins are being checked
  BackgroundThread checker_;
};

}  // namespace rdmawatch
