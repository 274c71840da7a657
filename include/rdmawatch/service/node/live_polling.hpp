#pragma once

#include <functional>
#include <memory>

#include "rdmawatch/service/event_loop.hpp"
#include "rdmawatch/service/node/poller.hpp"
#include "rdmawatch/service/worker_pool.hpp"

namespace rdmawatch {

// Runs a Poller on the clock, with the reads on worker threads.
class LivePolling {
 public:
  // `after_step` runs each time that readings may have changed.
  LivePolling(EventLoop& loop, Poller& poller, NodeEngine& engine, std::function<void()> after_step = {});

  // Starts what is due. Call it after bringing a read forward, or giving the NodeEngine news.
  void step();

 private:
  struct Inbox;

  WorkerPool::Work work_for(ReadJob due);

  std::shared_ptr<Inbox> inbox_;
  Poller& poller_;
  NodeEngine& engine_;
  EventLoop::Post post_;
  std::function<void()> after_step_;
  Timer timer_;
  WorkerPool workers_;
};

}  // namespace rdmawatch
