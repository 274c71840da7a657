#pragma once

#include <functional>
#include <string>

#include "rdmawatch/service/event_loop.hpp"

namespace rdmawatch {

// Tells systemd how the daemon is doing. Without systemd it does nothing.
class ServiceManager {
 public:
  // `describe` gives the line for `systemctl status`.
  ServiceManager(EventLoop& loop, std::function<std::string()> describe);

  void ready();
  static void reloading();
  static void stopping();

 private:
  void beat();

  std::function<std::string()> describe_;
  Timer timer_;
  Duration period_ = 15s;
};

}  // namespace rdmawatch
