#pragma once

#include <functional>
#include <memory>

#include "rdmawatch/config/config.hpp"
#include "rdmawatch/node/node_health.hpp"
#include "rdmawatch/store/store.hpp"

namespace rdmawatch {

// A monitor and its store: when to judge, what to log and when to write. It is told the time.
class NodeEngine {
 public:
  // Runs `work` where it may block, one at a time and in order, and then `done` on the caller's thread.
  using Defer = std::function<void(std::function<void()> work, std::function<void()> done)>;

  // Without a store, nothing is remembered and there is no baseline.
  NodeEngine(Config config, const HostInfo& host, const Listing& devices, std::shared_ptr<Store> store,
             Instant now);

  void apply(const Listing& listing, Instant at);
  void note_excluded(Listing devices) { health_->note_excluded(std::move(devices)); }
  void apply(Reading reading);
  void apply(const Notice& notice);
  // Evaluates the rules and writes the store, if either is due.
  void tick(Instant now);
  MonoTime next_tick() const { return next_evaluation_; }
  void evaluate(Instant now);
  void reconfigure(Config config);

  // Writes the store now, whatever is due.
  void save(Instant now, const std::function<void(const Status&)>& done = {});
  // Writes all that is left, and lets go of the state folder.
  void close(Instant now);
  // Uses the store after the writes that came before. Fails at once if too much is waiting for it.
  template <typename T>
  void with_store(std::function<Result<T>(Store&)> work, std::function<void(Result<T>)> done) {
    const auto result = std::make_shared<Result<T>>(
        Error{store_ ? "the store is busy; try again" : "there is no store", EBUSY});
    if (!store_ || waiting_for_store_ >= most_waiting_for_store) return done(*result);
    defer([result, work = std::move(work), store = store_] { *result = work(*store); },
          [result, done = std::move(done)] { done(std::move(*result)); });
  }
  // What the store has not been given yet.
  const StoreUpdate& unsaved() const { return unsaved_; }

  // Until these are called, the store is used on the caller's thread and nothing is logged.
  void defer_with(Defer defer) { defer_ = std::move(defer); }
  void log_events() { logging_ = true; }

  // Sees everything that is applied, before it is.
  struct Tap {
    std::function<void(const Listing&, Instant)> listing;
    std::function<void(const Reading&)> reading;
  };
  void tap(Tap tap) { tap_ = std::move(tap); }

  // Whether the devices found at the start have been read, or are overdue, and judged.
  bool ready() const { return judged_when_ready_; }
  const Config& config() const { return config_; }
  const NodeHealth& health() const { return *health_; }
  NodeHealth& change_health() {
    judge_soon();
    return *health_;
  }

 private:
  static constexpr unsigned most_waiting_for_store = 16;

  Result<StoredState> load(const HostInfo& host, const Listing& devices);
  void settle_origin(const Listing& devices, Instant now);
  void defer(std::function<void()> work, std::function<void()> done);
  void take_automatic_baselines(Instant now);
  void save_if_due(Instant now);
  void learn_if_due(Instant now);
  void judge_soon() { next_evaluation_ = std::min(next_evaluation_, earliest_evaluation_); }
  void collect_events();
  void keep_unsaved(StoreUpdate failed);
  void note_store(const Status& outcome, const std::vector<std::string>& notices, Instant now);

  Config config_;
  std::shared_ptr<Store> store_;
  std::unique_ptr<NodeHealth> health_;
  Defer defer_;
  Tap tap_;
  // What was recalled while no GUID could yet show whether it is this machine's.
  std::optional<RememberedState> unproven_;
  StoreUpdate unsaved_;
  std::optional<WallTime> last_automatic_baseline_;
  MonoTime next_evaluation_;
  MonoTime earliest_evaluation_ = MonoTime::min();
  MonoTime next_learning_;
  MonoTime last_save_;

  unsigned saves_running_ = 0;
  unsigned waiting_for_store_ = 0;
  bool keeps_baselines_ = false;
  bool logging_ = false;
  bool judged_when_ready_ = false;
  bool totals_changed_ = false;
  bool must_save_ = false;
};

}  // namespace rdmawatch
