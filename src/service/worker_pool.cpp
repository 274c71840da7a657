#include "rdmawatch/service/worker_pool.hpp"

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <thread>

namespace rdmawatch {
namespace {

constexpr Duration spare_thread_lifetime = 30s;

}  // namespace

struct WorkerPool::Shared : std::enable_shared_from_this<Shared> {
  explicit Shared(std::size_t most) : most_threads(most) {}

  void add_thread() {
    try {
      std::thread([self = shared_from_this()] { self->work(); }).detach();
      ++threads;
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): relieve() tries again
    }
    last_start = std::chrono::steady_clock::now();
  }

  void work() {
    // Signals are the event loop's: here they would only interrupt a read.
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGHUP, SIGINT, SIGTERM, SIGWINCH}) sigaddset(&signals, number);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);

    std::unique_lock lock(mutex);
    while (!stopping) {
      if (queue.empty()) {
        // Waking in turn would keep every spare thread just busy enough to stay.
        if (threads - running > 1 && std::chrono::steady_clock::now() - last_growth > spare_thread_lifetime)
          break;
        wake.wait(lock);
        continue;
      }
      auto task = std::move(queue.front());
      queue.pop_front();
      ++running;
      last_start = std::chrono::steady_clock::now();
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
      --running;
      idle.notify_all();
    }
    --threads;
  }

  const std::size_t most_threads;
  std::mutex mutex;
  std::condition_variable wake;
  std::condition_variable idle;
  std::deque<Work> queue;
  std::size_t threads = 0;
  std::size_t running = 0;
  MonoTime last_start;
  MonoTime last_growth;
  bool stopping = false;
};

WorkerPool::WorkerPool(std::size_t most_threads) : shared_(std::make_shared<Shared>(most_threads)) {}

WorkerPool::~WorkerPool() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->stopping = true;
  shared_->queue.clear();
  shared_->wake.notify_all();
}

void WorkerPool::submit(std::vector<Work> urgent, std::vector<Work> routine) {
  {
    const std::scoped_lock lock(shared_->mutex);
    std::ranges::move(urgent, std::inserter(shared_->queue, shared_->queue.begin()));
    std::ranges::move(routine, std::back_inserter(shared_->queue));
    if (shared_->threads == 0) shared_->add_thread();
  }
  shared_->wake.notify_all();
}

std::optional<MonoTime> WorkerPool::relieve() {
  Shared& pool = *shared_;
  const std::scoped_lock lock(pool.mutex);
  if (pool.queue.size() <= pool.threads - pool.running || pool.threads >= pool.most_threads)
    return std::nullopt;
  const MonoTime now = std::chrono::steady_clock::now();
  if (pool.running < pool.threads) return now + stuck_after;
  if (now - pool.last_start >= stuck_after) {
    // Doubling gets past a card whose many functions all hang before anything else goes stale.
    const std::size_t wanted =
        std::min({pool.threads + pool.queue.size(), 2 * pool.threads + 1, pool.most_threads});
    for (std::size_t missing = wanted - pool.threads; missing > 0; --missing) pool.add_thread();
    pool.last_growth = now;
  }
  return pool.last_start + stuck_after;
}

bool WorkerPool::wait_until_idle(Duration patience) {
  std::unique_lock lock(shared_->mutex);
  return shared_->idle.wait_for(lock, patience,
                                [&] { return shared_->queue.empty() && shared_->running == 0; });
}

}  // namespace rdmawatch
