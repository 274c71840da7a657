#include "rdmawatch/service/node/engine.hpp"

#include <algorithm>

#include "../service.hpp"
#include "rdmawatch/base/io/log.hpp"
#include "rdmawatch/base/version.hpp"

namespace rdmawatch {
namespace {

// Traffic and congestion totals move all the time, and a crash loses none of them unless the
// counters are reset as well. So they are written only once in this many readings.
constexpr int readings_per_routine_save = 20;
constexpr Duration store_patience = 1min;
constexpr Duration learning_interval = 6h;
constexpr Duration baseline_interval = 7 * 24h;
// What is held for a store that fails; the oldest goes first.
constexpr std::size_t most_unsaved_events = 1000;
constexpr std::size_t most_unsaved_rows = 200;

bool has_guids(const Listing& devices) {
  return std::ranges::any_of(devices, [](const DeviceEntry& entry) { return entry.guid.has_value(); });
}

std::string foreign_reason(const RememberedState& remembered) {
  return fmt::format("it was written on another machine ({})", remembered.host.name);
}

bool repeats_state(const Node& node, const Reading& reading) {
  const Device* device = node.find(reading.device);
  const auto* before =
      device != nullptr ? device->latest<PortStatuses>(Source::State, reading.at.mono) : nullptr;
  const auto* statuses = std::get_if<PortStatuses>(&reading.sample.payload);
  return before != nullptr && statuses != nullptr && *before == *statuses;
}

template <typename T>
void keep_newest(std::vector<T>& items, std::size_t count) {
  if (items.size() > count) items.erase(items.begin(), items.end() - static_cast<std::ptrdiff_t>(count));
}

template <typename T>
void prepend(std::vector<T>& items, std::vector<T> older) {
  std::ranges::move(items, std::back_inserter(older));
  items = std::move(older);
}

}  // namespace

NodeEngine::NodeEngine(Config config, const HostInfo& host, const Listing& devices,
                       std::shared_ptr<Store> store, Instant now)
    : config_(std::move(config)),
      store_(std::move(store)),
      defer_([](const auto& work, const auto& done) {
        work();
        done();
      }),
      next_evaluation_(now.mono),
      next_learning_(now.mono),
      last_save_(now.mono) {
  const auto loaded = store_ ? load(host, devices) : StoredState{};
  // A new "initial" would pass for the one in a store that could not be read.
  keeps_baselines_ = store_ && !store_->holds_unread_past();
  StoredState past = loaded.value_or({});
  if (!has_guids(devices) && !past.remembered.accepted.empty())
    unproven_ = RememberedState{.host = past.remembered.host, .accepted = past.remembered.accepted};
  const bool rebooted = !past.remembered.host.boot_id.empty() && past.remembered.host.boot_id != host.boot_id;
  health_ = std::make_unique<NodeHealth>(config_.health, host, now.mono, std::move(past.remembered));
  if (past.active_baseline) health_->use_baseline(std::move(*past.active_baseline));
  last_automatic_baseline_ = past.last_automatic_baseline;
  health_->note(
      {.at = now.wall,
       .message = fmt::format("rdmawatch {} started{}", version(), rebooted ? " after a reboot" : "")});
  if (store_) note_store(loaded ? Status(Done{}) : loaded.error(), store_->take_notices(), now);
  health_->apply(devices, now);
}

Result<StoredState> NodeEngine::load(const HostInfo& host, const Listing& devices) {
  auto loaded = store_->load();
  if (!loaded || !is_foreign(loaded->remembered, host, devices)) return loaded;
  const Status moved = store_->set_aside(foreign_reason(loaded->remembered));
  return moved ? Result(StoredState{}) : moved.error();
}

// The drivers may load after the daemon has started.
void NodeEngine::settle_origin(const Listing& devices, Instant now) {
  if (!unproven_ || !has_guids(devices)) return;
  const RememberedState loaded = *std::exchange(unproven_, std::nullopt);
  if (!is_foreign(loaded, health_->host(), devices)) return;
  defer([store = store_, reason = foreign_reason(loaded)] { static_cast<void>(store->set_aside(reason)); },
        [] {});
  health_ = std::make_unique<NodeHealth>(config_.health, HostInfo(health_->host()), now.mono);
  unsaved_ = {};
  judged_when_ready_ = false;
}

void NodeEngine::apply(const Listing& listing, Instant at) {
  settle_origin(listing, at);
  if (tap_.listing) tap_.listing(listing, at);
  health_->apply(listing, at);
  collect_events();
}

void NodeEngine::apply(Reading reading) {
  if (tap_.reading) tap_.reading(reading);
  const Instant at = reading.at;
  if (!repeats_state(health_->node(), reading)) judge_soon();
  health_->apply(std::move(reading));
  // What is served as ready has been judged.
  if (!judged_when_ready_ && health_->node().ready(at.mono)) evaluate(at);
  collect_events();
}

void NodeEngine::apply(const Notice& notice) {
  health_->apply(notice);
  judge_soon();
  collect_events();
}

void NodeEngine::tick(Instant now) {
  if (now.mono >= next_evaluation_) evaluate(now);
}

void NodeEngine::evaluate(Instant now) {
  judged_when_ready_ = judged_when_ready_ || health_->node().ready(now.mono);
  if (keeps_baselines_ && ready()) take_automatic_baselines(now);
  health_->evaluate(now);
  collect_events();
  std::ranges::move(health_->history().take_closed(now.wall), std::back_inserter(unsaved_.history));
  if (store_) {
    save_if_due(now);
    learn_if_due(now);
  } else {
    unsaved_ = {};
  }
  const auto& intervals = config_.intervals;
  const Duration counters =
      std::min({intervals[Source::Counters], intervals[Source::DriverCounters], intervals[Source::Ethtool]});
  const Duration spacing = std::min({ready() ? Duration::max() : 500ms, intervals[Source::State], counters});
  earliest_evaluation_ = now.mono + spacing;
  // While all is well, only news is worth judging, or its absence for longer than the counters take.
  const bool at_rest =
      ready() && health_->at_rest() && !must_save_ && !totals_changed_ && unsaved_.events.empty();
  next_evaluation_ = earliest_evaluation_ + (at_rest ? counters : Duration::zero());
}

void NodeEngine::take_automatic_baselines(Instant now) {
  if (health_->baseline().name.empty()) {
    health_->use_baseline(health_->take_baseline("initial", BaselineKind::Initial, now));
  } else if (!last_automatic_baseline_ ||
             std::chrono::abs(now.wall - *last_automatic_baseline_) >= baseline_interval) {
    unsaved_.weekly_baselines.push_back(
        health_->take_baseline("weekly-" + format_time(now.wall).substr(0, 10), BaselineKind::Weekly, now));
  } else {
    return;
  }
  last_automatic_baseline_ = now.wall;
  must_save_ = true;
}

void NodeEngine::save_if_due(Instant now) {
  totals_changed_ |= health_->take_changed();
  const Duration interval = config_.intervals[Source::Counters];
  const Duration since_save = now.mono - last_save_;
  if (saves_running_ > 0) {
    if (since_save > store_patience)
      note_store(Error{"the store has not answered for " + format_duration(store_patience)}, {}, now);
    return;
  }
  const bool prompt =
      (totals_changed_ || health_->store_failure() || !unsaved_.events.empty()) && since_save >= interval;
  if (must_save_ || prompt ||
      since_save >= std::min<Duration>(readings_per_routine_save * interval, history_step))
    save(now);
}

void NodeEngine::learn_if_due(Instant now) {
  if (now.mono < next_learning_) return;
  next_learning_ = now.mono + learning_interval;
  with_store<UsualRates>([now](Store& store) { return store.usual_rates(now.wall); },
                         [this](Result<UsualRates> usual) {
                           if (usual) health_->use_usual_rates(std::move(*usual));
                         });
}

void NodeEngine::defer(std::function<void()> work, std::function<void()> done) {
  ++waiting_for_store_;
  defer_(std::move(work), [this, done = std::move(done)] {
    --waiting_for_store_;
    done();
  });
}

void NodeEngine::save(Instant now, const std::function<void(const Status&)>& done) {
  if (!store_) return done ? done(Error{"there is no store"}) : void();
  collect_events();
  last_save_ = now.mono;
  must_save_ = totals_changed_ = false;
  ++saves_running_;
  struct Job {
    StoreUpdate update;
    Status outcome = Done{};
    std::vector<std::string> notices{};
  };
  const auto job = std::make_shared<Job>(Job{std::exchange(unsaved_, {})});
  job->update.remembered = health_->remembered();
  if (unproven_) job->update.remembered.host = unproven_->host;
  job->update.active_baseline = health_->baseline();
  job->update.forget_before = now.wall - config_.health.retention;
  defer(
      [job, store = store_] {
        job->outcome = store->write(job->update);
        job->notices = store->take_notices();
      },
      [this, job, now, done] {
        --saves_running_;
        if (!job->outcome) keep_unsaved(std::move(job->update));
        note_store(job->outcome, job->notices, now);
        if (done) done(job->outcome);
      });
}

void NodeEngine::keep_unsaved(StoreUpdate failed) {
  prepend(unsaved_.events, std::move(failed.events));
  prepend(unsaved_.history, std::move(failed.history));
  prepend(unsaved_.weekly_baselines, std::move(failed.weekly_baselines));
  keep_newest(unsaved_.history, most_unsaved_rows);
  keep_newest(unsaved_.weekly_baselines, 1);
}

void NodeEngine::close(Instant now) {
  if (!store_) return;
  health_->note({.at = now.wall, .message = "rdmawatch stopped"});
  std::ranges::move(health_->history().take_closed(std::nullopt), std::back_inserter(unsaved_.history));
  save(now);
  defer([store = store_] { store->release(); }, [] {});
}

void NodeEngine::reconfigure(Config config) {
  config_ = std::move(config);
  change_health().reconfigure(config_.health);
  next_evaluation_ = MonoTime::min();
}

void NodeEngine::note_store(const Status& outcome, const std::vector<std::string>& notices, Instant now) {
  const auto say = [&](std::string message, bool worrying) {
    health_->note({.at = now.wall, .message = std::move(message), .worrying = worrying});
  };
  for (const std::string& notice : notices) say(notice, true);
  if (!outcome && !health_->store_failure())
    say("monitoring goes on without the store: " + outcome.error().message, true);
  if (outcome && health_->store_failure()) say("the store works again", false);
  if (!outcome) judge_soon();
  health_->set_store_failure(outcome ? std::nullopt : std::optional(outcome.error()));
}

void NodeEngine::collect_events() {
  for (Event& event : health_->take_events()) {
    judge_soon();
    must_save_ |= event.kind == EventKind::Alert;
    if (logging_) log_event(event);
    unsaved_.events.push_back(std::move(event));
  }
  if (health_->store_failure()) keep_newest(unsaved_.events, most_unsaved_events);
}

}  // namespace rdmawatch
