#include "rdmawatch/service/background_thread.hpp"

#include <utility>

namespace rdmawatch {

void BackgroundThread::run(Task work, Task done) {
  waiting_.push_back(std::move(done));
  thread_.submit([this, post = post_, work = std::move(work)] {
    work();
    post([this] { finish_oldest(); });
  });
}

bool BackgroundThread::drain(Duration patience) {
  const MonoTime deadline = Instant::now().mono + patience;
  while (!waiting_.empty()) {
    if (!thread_.wait_until_idle(deadline - Instant::now().mono)) return false;
    finish_oldest();
  }
  return true;
}

void BackgroundThread::finish_oldest() {
  const Task finish = std::move(waiting_.front());
  waiting_.pop_front();
  finish();
}

}  // namespace rdmawatch
