#include "rdmawatch/daemon/live_polling.hpp"

#include <algorithm>

namespace rdmawatch {
namespace {

// Reached only when this many reads hang at once.
constexpr std::size_t most_workers = 2048;

}  // namespace

LivePolling::LivePolling(EventLoop& loop, Poller& poller, Watch& watch, std::function<void()> after_step)
    : poller_(poller),
      watch_(watch),
      post_(loop.poster()),
      after_step_(std::move(after_step)),
      timer_(loop, [this] { step(); }),
      workers_(most_workers) {
  timer_.set(Instant::now().mono);
}

void LivePolling::step() {
  const Instant now = Instant::now();
  for (ReadJob& due : poller_.take_due(now)) {
    workers_.submit([this, post = post_, job = std::move(due)]() mutable {
      const MonoTime started = Instant::now().mono;
      Sample sample = job.reader->read(job.request);
      const Instant finished = Instant::now();
      post([this, job = std::move(job), sample = std::move(sample), started, finished]() mutable {
        poller_.finish(job, std::move(sample), finished.mono - started, finished);
        step();
      });
    });
  }
  watch_.tick(now);
  timer_.set(std::max(now.mono, std::min({poller_.next_due(), watch_.next_tick(),
                                          workers_.relieve().value_or(MonoTime::max())})));
  if (after_step_) after_step_();
}

}  // namespace rdmawatch
