#pragma once

#include <memory>

#include "rdmawatch/health/alert.hpp"
#include "rdmawatch/http/server.hpp"
#include "rdmawatch/model/event.hpp"
#include "rdmawatch/service/event_loop.hpp"
#include "rdmawatch/service/serve.hpp"

namespace rdmawatch {

// What a daemon watches: this node, or the fabric.
class DaemonService {
 public:
  virtual ~DaemonService() = default;
  virtual const Config& config() const = 0;
  virtual void start() = 0;
  virtual void route(const http::Request& request, const http::Respond& respond) = 0;
  // If this fails, nothing has changed.
  virtual Status reconfigure(Config config) = 0;
  // The line for `systemctl status`.
  virtual std::string describe() const = 0;
  // After the loop has ended.
  virtual void stop() = 0;
};

using Reload = std::function<Status()>;
using MakeService = std::function<Result<std::unique_ptr<DaemonService>>(EventLoop&, Reload)>;

// Gives a service its listeners, TLS, signals and service manager, and runs it until SIGTERM or SIGINT.
Status run_service(const ServeOptions& options, const MakeService& make);

inline constexpr Duration final_save_patience = 1500ms;
void log_event(const Event& event);
void log_still_firing(const std::vector<Alert>& alerts);

}  // namespace rdmawatch
