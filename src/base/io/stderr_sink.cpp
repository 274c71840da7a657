#include "stderr_sink.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "rdmawatch/base/time.hpp"

namespace rdmawatch::log {
namespace {

constexpr std::size_t most_waiting_bytes = std::size_t{1} << 20U;
constexpr Duration flush_patience = 500ms;

bool write_whole(std::string_view line) {
  while (!line.empty()) {
    const ssize_t written = ::write(STDERR_FILENO, line.data(), line.size());
    if (written >= 0) {
      line.remove_prefix(written);
    } else if (pollfd stream{STDERR_FILENO, POLLOUT}; errno == EAGAIN) {
      poll(&stream, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace

void StderrSink::sink_it_(const spdlog::details::log_msg& message) {
  if (!std::exchange(started_, true))
    std::thread([self = shared_from_this()] { self->write_lines(); }).detach();
  if (waiting_bytes_ < most_waiting_bytes) return enqueue(message);
  ++dropped_;
  ++untold_;
}

void StderrSink::enqueue(const spdlog::details::log_msg& message) {
  spdlog::memory_buf_t line;
  formatter_->format(message, line);
  waiting_bytes_ += line.size();
  waiting_.emplace_back(line.data(), line.size());
  changed_.notify_all();
}

// The base class holds the mutex.
void StderrSink::flush_() {
  changed_.wait_for(mutex_, flush_patience, [this] { return waiting_.empty(); });
}

void StderrSink::write_lines() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [this] { return !waiting_.empty(); });
    const std::string line = waiting_.front();
    lock.unlock();
    if (!write_whole(line)) ++dropped_;
    lock.lock();
    waiting_.pop_front();
    waiting_bytes_ -= line.size();
    if (waiting_.empty() && untold_ > 0) {
      enqueue(
          {"", spdlog::level::warn,
           fmt::format("{} log lines were dropped while their reader stalled", std::exchange(untold_, 0))});
    }
    changed_.notify_all();
  }
}

}  // namespace rdmawatch::log
