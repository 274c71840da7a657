#include "rdmawatch/service/background_thread.hpp"

#include <utility>

namespace rdmawatch {

void BackgroundThread::run(Task work, Task done) {
  waiting_.push_back(std::move(done));
  thread_.submit([this, post = post_, work = std::move(work)] {
    work();
    post([this] {
      const Task finish = std::move(waiting_.front());
      waiting_.pop_front();
      finish();
    });
  });
}

}  // namespace rdmawatch
