#pragma once

#include <functional>
#include <initializer_list>
#include <memory>

#include "rdmawatch/base/time.hpp"

namespace boost::asio {
class io_context;
}

namespace rdmawatch {

// The one thread that owns timers, sockets and all mutable state. This keeps Asio's headers to one file.
class EventLoop {
 public:
  using Task = std::function<void()>;
  // Hands a task to the loop from any thread. It may outlive the loop, and then does nothing.
  using Post = std::function<void(Task)>;

  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  void run();
  void stop();
  Post poster() const;
  void on_signals(std::initializer_list<int> numbers, const std::function<void(int)>& handle);
  // Listens while the result lives. The descriptor stays the caller's, and must outlive it.
  using Listener = std::shared_ptr<void>;
  [[nodiscard]] Listener on_readable(int descriptor, Task handle);
  boost::asio::io_context& context();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

class Timer {
 public:
  Timer(EventLoop& loop, EventLoop::Task on_expiry);
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer();

  // Replaces any earlier setting.
  void set(MonoTime expiry);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace rdmawatch
