#pragma once

#include <memory>

#include "rdmawatch/daemon/event_loop.hpp"
#include "rdmawatch/daemon/rig.hpp"

namespace rdmawatch {

// Where the daemon's readings and its time come from.
class Feed {
 public:
  virtual ~Feed() = default;
  virtual Watch& watch() = 0;
  virtual Instant now() const = 0;
  virtual bool simulated() const = 0;
  virtual void start(EventLoop& loop) = 0;
  // Takes up the watch's new config.
  virtual void reconfigure() = 0;
};

std::unique_ptr<Feed> live_feed(Rig rig);
Result<std::unique_ptr<Feed>> replay_feed(const Config& config, const std::string& path);

}  // namespace rdmawatch
