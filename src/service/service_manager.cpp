#include "service_manager.hpp"

#include <systemd/sd-daemon.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {

ServiceManager::ServiceManager(EventLoop& loop, std::function<std::string()> describe)
    : describe_(std::move(describe)), timer_(loop, [this] { beat(); }) {
  if (std::uint64_t microseconds = 0; sd_watchdog_enabled(0, &microseconds) > 0) {
    period_ = std::min<Duration>(period_, std::chrono::microseconds(microseconds / 2));
  }
}

void ServiceManager::ready() {
  // The first beat waits a moment, so that its status has readings behind it.
  if (sd_notify(0, "READY=1") > 0) timer_.set(Instant::now().mono + std::min<Duration>(period_, 1s));
}

void ServiceManager::reloading() {
  sd_notify(0, "RELOADING=1");
}

void ServiceManager::stopping() {
  sd_notify(0, "STOPPING=1");
}

// On the event loop, so it stops exactly when that does.
void ServiceManager::beat() {
  sd_notify(0, ("WATCHDOG=1\nSTATUS=" + printable(describe_())).c_str());
  timer_.set(Instant::now().mono + period_);
}

}  // namespace rdmawatch
