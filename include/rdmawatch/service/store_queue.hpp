#pragma once

#include <functional>
#include <memory>

#include "rdmawatch/store/store.hpp"

namespace rdmawatch {

// The way to the store: one piece of work at a time, in order.
class StoreQueue {
 public:
  // Runs `work` where it may block, and then `done` on the caller's thread.
  using Defer = std::function<void(std::function<void()> work, std::function<void()> done)>;
  template <typename T>
  using Work = std::function<Result<T>(Store&)>;
  template <typename T>
  using Then = std::function<void(Result<T>)>;

  // `on_loss` is told of each file that any work finds lost or sets aside. Without a store, all work fails.
  StoreQueue(std::shared_ptr<Store> store, std::function<void(const std::string&)> on_loss)
      : store_(std::move(store)), on_loss_(std::move(on_loss)) {}

  bool has_store() const { return store_ != nullptr; }
  // Until this is called, the store is used on the caller's thread.
  void defer_with(Defer defer) { defer_ = std::move(defer); }

  template <typename T>
  void run(Work<T> work, Then<T> then) {
    if (!store_) return then(Error{"there is no store", EBUSY});
    const auto outcome = std::make_shared<std::pair<std::optional<Result<T>>, std::vector<std::string>>>();
    ++waiting_;
    defer_(
        [outcome, work = std::move(work), store = store_] {
          outcome->first = work(*store);
          outcome->second = store->take_notices();
        },
        [this, outcome, then = std::move(then)] {
          --waiting_;
          for (const std::string& notice : outcome->second) on_loss_(notice);
          then(std::move(*outcome->first));
        });
  }

  // For what a client asks: fails at once if too much is waiting.
  template <typename T>
  void run_if_idle(Work<T> work, Then<T> then) {
    constexpr unsigned most_waiting = 16;
    waiting_ < most_waiting ? run(std::move(work), std::move(then))
                            : then(Error{"the store is busy; try again", EBUSY});
  }

 private:
  std::shared_ptr<Store> store_;
  std::function<void(const std::string&)> on_loss_;
  Defer defer_ = [](const auto& work, const auto& done) {
    work();
    done();
  };
  unsigned waiting_ = 0;
};

}  // namespace rdmawatch
