#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "rdmawatch/base/time.hpp"

namespace rdmawatch {

// Threads for work that may block. One thread serves while work is quick; more are added only
// when all have been stuck for a while. They are never joined, since a read may never return.
class WorkerPool {
 public:
  using Work = std::function<void()>;
  static constexpr Duration stuck_after = 50ms;

  explicit WorkerPool(std::size_t most_threads);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  // Work that has not started is dropped.
  ~WorkerPool();

  void submit(Work work) { submit({}, {std::move(work)}); }
  // With one wake-up. `urgent` goes before all that is waiting.
  void submit(std::vector<Work> urgent, std::vector<Work> routine);
  // Adds threads if work is waiting behind stuck ones. Returns when to call it again, if at all.
  std::optional<MonoTime> relieve();
  // Returns false if work is still running after `patience`.
  bool wait_until_idle(Duration patience);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace rdmawatch
