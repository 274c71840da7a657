#pragma once

#include "rdmawatch/service/event_loop.hpp"
#include "rdmawatch/service/routes.hpp"
#include "rdmawatch/service/serve.hpp"

namespace rdmawatch {

// What a daemon watches: this node, or the fabric.
class DaemonService {
 public:
  virtual ~DaemonService() = default;

  virtual Engine& engine() = 0;
  virtual Routes routes() = 0;
  // On the files that its config names.
  virtual std::vector<std::string> warnings() const { return {}; }
  virtual void start() = 0;
  // If this fails, nothing has changed.
  virtual Status reconfigure(Config config) = 0;
  // After the loop has ended.
  virtual void stop() {}
};

using MakeService = std::function<Result<std::unique_ptr<DaemonService>>(EventLoop&)>;

// Gives a service its listeners, TLS, store thread, signals and service manager, and runs it until SIGTERM or
// SIGINT.
Status run_service(const ServeOptions& options, const MakeService& make);

inline constexpr Duration shutdown_patience = 1500ms;

}  // namespace rdmawatch
