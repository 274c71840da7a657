#include "rdmawatch/service/event_loop.hpp"

// Boost 1.74 forgets this header.
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <mutex>

namespace rdmawatch {

namespace asio = boost::asio;
using boost::system::error_code;

namespace {

class Input : public std::enable_shared_from_this<Input> {
 public:
  Input(asio::io_context& context, int descriptor, EventLoop::Task handle)
      : descriptor_(context, descriptor), handle_(std::move(handle)) {}
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input() { descriptor_.release(); }

  void await() {
    descriptor_.async_wait(asio::posix::descriptor_base::wait_read,
                           [weak = weak_from_this()](error_code cancelled) {
                             const auto self = weak.lock();
                             if (cancelled || !self) return;
                             self->handle_();
                             self->await();
                           });
  }

 private:
  asio::posix::stream_descriptor descriptor_;
  EventLoop::Task handle_;
};

}  // namespace

struct EventLoop::State {
  struct Mailbox {
    std::mutex mutex;
    asio::io_context* context = nullptr;
  };

  void await_signal(const std::function<void(int)>& handle) {
    signals.async_wait([this, handle](error_code cancelled, int number) {
      if (cancelled) return;
      handle(number);
      await_signal(handle);
    });
  }

  asio::io_context context{1};
  asio::signal_set signals{context};

  std::shared_ptr<Mailbox> mailbox = std::make_shared<Mailbox>();
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {
  state_->mailbox->context = &state_->context;
}

EventLoop::~EventLoop() {
  const std::scoped_lock lock(state_->mailbox->mutex);
  state_->mailbox->context = nullptr;
}

void EventLoop::run() {
  const auto stay_without_work = asio::make_work_guard(state_->context);
  state_->context.restart();
  state_->context.run();
}

void EventLoop::stop() {
  state_->context.stop();
}

EventLoop::Post EventLoop::poster() const {
  return [mailbox = state_->mailbox](Task task) {
    const std::scoped_lock lock(mailbox->mutex);
    if (mailbox->context != nullptr) asio::post(*mailbox->context, std::move(task));
  };
}

void EventLoop::on_signals(std::initializer_list<int> numbers, const std::function<void(int)>& handle) {
  for (const int number : numbers) state_->signals.add(number);
  state_->await_signal(handle);
}

EventLoop::Listener EventLoop::on_readable(int descriptor, Task handle) {
  const auto input = std::make_shared<Input>(state_->context, descriptor, std::move(handle));
  input->await();
  return input;
}

asio::io_context& EventLoop::context() {
  return state_->context;
}

struct Timer::State {
  asio::steady_timer timer;
  EventLoop::Task on_expiry;
  bool waiting = false;
};

Timer::Timer(EventLoop& loop, EventLoop::Task on_expiry)
    : state_(std::make_shared<State>(State{asio::steady_timer(loop.context()), std::move(on_expiry)})) {}

Timer::~Timer() = default;

void Timer::set(MonoTime expiry) {
  if (state_->waiting && state_->timer.expiry() == expiry) return;
  state_->waiting = true;
  state_->timer.expires_at(expiry);
  state_->timer.async_wait([weak = std::weak_ptr(state_), expiry](error_code cancelled) {
    const auto state = weak.lock();
    if (cancelled || !state || state->timer.expiry() != expiry) return;
    state->waiting = false;
    state->on_expiry();
  });
}

}  // namespace rdmawatch
