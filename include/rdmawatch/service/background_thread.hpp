#pragma once

#include <list>

#include "rdmawatch/service/event_loop.hpp"
#include "rdmawatch/service/worker_pool.hpp"

namespace rdmawatch {

// One thread for work that may block, whose results come back to the event loop in order.
class BackgroundThread {
 public:
  using Task = std::function<void()>;

  explicit BackgroundThread(EventLoop& loop) : post_(loop.poster()) {}

  // `done` never leaves the loop's thread, so unlike `work` it may hold a connection.
  void run(Task work, Task done = [] {});
  // For the end, when the loop has stopped: finishes all work, and any that follows from it. Returns false if
  // some is still running after `patience`.
  bool drain(Duration patience);
  // The same for work whose result no longer matters.
  bool wait_until_idle(Duration patience) { return thread_.wait_until_idle(patience); }

 private:
  void finish_oldest();

  EventLoop::Post post_;
  std::list<Task> waiting_;
  WorkerPool thread_{1};
};

}  // namespace rdmawatch
