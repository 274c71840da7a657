#pragma once

#include <functional>
#include <memory>

#include "rdmawatch/daemon/event_loop.hpp"
#include "rdmawatch/daemon/poller.hpp"
#include "rdmawatch/daemon/worker_pool.hpp"

namespace rdmawatch {

// Runs a Poller on the clock, with the reads on worker threads.
class LivePolling {
 public:
  // `after_step` runs each time that readings may have changed.
  LivePolling(EventLoop& loop, Poller& poller, Watch& watch, std::function<void()> after_step = {});

  // Starts what is due. Call it after bringing a read forward, or giving the Watch news.
  void step();

 private:
  struct Inbox;

  WorkerPool::Work work_for(ReadJob due);

  std::shared_ptr<Inbox> inbox_;
  Poller& poller_;
  Watch& watch_;
  EventLoop::Post post_;
  std::function<void()> after_step_;
  Timer timer_;
  WorkerPool workers_;
};

}  // namespace rdmawatch
