#pragma once

#include <spdlog/sinks/base_sink.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>

namespace rdmawatch::log {

// Hands lines to a thread of its own, so that a reader who stalls costs lines and never the caller's time.
// spdlog's own asynchronous logger will not do: it joins its thread at exit, even one that is stuck in a
// write.
class StderrSink final : public spdlog::sinks::base_sink<std::mutex>,
                         public std::enable_shared_from_this<StderrSink> {
 public:
  std::uint64_t dropped() const { return dropped_; }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override;
  void flush_() override;
  void enqueue(const spdlog::details::log_msg& message);
  [[noreturn]] void write_lines();

  std::condition_variable_any changed_;
  std::deque<std::string> waiting_;  // the first is being written
  std::size_t waiting_bytes_ = 0;
  std::uint64_t untold_ = 0;  // dropped, and not yet mentioned in the log
  std::atomic<std::uint64_t> dropped_ = 0;
  bool started_ = false;
};

}  // namespace rdmawatch::log
