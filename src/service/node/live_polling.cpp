#include "rdmawatch/service/node/live_polling.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

namespace rdmawatch {
namespace {

// Reached only when this many reads hang at once.
constexpr std::size_t most_workers = 2048;

}  // namespace

// Waking a thread costs more than most reads do. So finished reads wait here while more are queued, until
// the last of those is done, or the timer finds that one is slow.
struct LivePolling::Inbox {
  struct FinishedRead {
    ReadJob job;
    Sample sample;
    Duration took;
    Instant at;
  };

  void put(FinishedRead read) {
    const std::scoped_lock lock(mutex);
    if (finished.empty()) finished.reserve(queued + 1);
    finished.push_back(std::move(read));
  }

  std::vector<FinishedRead> take() {
    const std::scoped_lock lock(mutex);
    return std::exchange(finished, {});
  }

  std::mutex mutex;
  std::vector<FinishedRead> finished;
  std::atomic<std::size_t> queued = 0;
};

LivePolling::LivePolling(EventLoop& loop, Poller& poller, NodeEngine& engine,
                         std::function<void()> after_step)
    : inbox_(std::make_shared<Inbox>()),
      poller_(poller),
      engine_(engine),
      post_(loop.poster()),
      after_step_(std::move(after_step)),
      timer_(loop, [this] { step(); }),
      workers_(most_workers) {
  timer_.set(Instant::now().mono);
}

WorkerPool::Work LivePolling::work_for(ReadJob due) {
  ++inbox_->queued;
  return [this, post = post_, inbox = inbox_, job = std::move(due)]() mutable {
    --inbox->queued;
    const bool urgent = job.urgent;
    const MonoTime started = Instant::now().mono;
    Sample sample = job.read();
    const Instant at = Instant::now();
    inbox->put({std::move(job), std::move(sample), at.mono - started, at});
    if (urgent || inbox->queued == 0) post([this] { step(); });
  };
}

void LivePolling::step() {
  // Looked at first: a read that finishes after the inbox was emptied must find the timer set, or wake the
  // loop.
  bool may_hold_back = inbox_->queued > 0;
  for (Inbox::FinishedRead& read : inbox_->take())
    poller_.finish(read.job, std::move(read.sample), read.took, read.at);

  const Instant now = Instant::now();
  // States go first, so that the counters of other devices cannot keep a link's drop from being seen.
  std::vector<WorkerPool::Work> states;
  std::vector<WorkerPool::Work> others;
  for (ReadJob& due : poller_.take_due(now)) {
    auto& lane = due.source == Source::State ? states : others;
    lane.push_back(work_for(std::move(due)));
  }
  if (!states.empty() || !others.empty()) {
    workers_.submit(std::move(states), std::move(others));
    may_hold_back = true;
  }
  engine_.tick(now);
  const MonoTime look_again =
      workers_.relieve().value_or(may_hold_back ? now.mono + WorkerPool::stuck_after : MonoTime::max());
  timer_.set(std::max(now.mono, std::min({poller_.next_due(), engine_.next_tick(), look_again})));
  if (after_step_) after_step_();
}

}  // namespace rdmawatch
