#pragma once

#include <memory>

#include "rdmawatch/service/event_loop.hpp"
#include "rdmawatch/service/node/runtime.hpp"

namespace rdmawatch {

// Where the daemon's readings and its time come from.
class ReadingFeed {
 public:
  virtual ~ReadingFeed() = default;
  virtual NodeEngine& engine() = 0;
  virtual Instant now() const = 0;
  virtual bool simulated() const = 0;
  virtual void start(EventLoop& loop) = 0;
  // Takes up the engine's new config.
  virtual void reconfigure() = 0;
};

std::unique_ptr<ReadingFeed> live_feed(NodeRuntime runtime);
Result<std::unique_ptr<ReadingFeed>> replay_feed(const Config& config, const std::string& path);

}  // namespace rdmawatch
