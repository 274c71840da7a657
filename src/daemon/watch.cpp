#include "rdmawatch/daemon/watch.hpp"

#include <algorithm>

#include "rdmawatch/base/log.hpp"

namespace rdmawatch {
namespace {

// Traffic and congestion totals move all the time, and a crash loses none of them unless the
// counters are reset as well. So they are written only once in this many readings.
constexpr int readings_per_routine_save = 20;

}  // namespace

Watch::Watch(Config config, const HostInfo& host, const Listing& devices, std::shared_ptr<Store> store,
             Instant now)
    : config_(std::move(config)),
      store_(std::move(store)),
      defer_([](const auto& work, const auto& done) {
        work();
        done();
      }),
      next_evaluation_(now.mono),
      last_save_(now.mono) {
  Recollection recalled = recall(host, devices);
  monitor_ = std::make_unique<Monitor>(config_.health, host, std::move(recalled.memory));
  if (recalled.active_baseline) monitor_->use_baseline(std::move(*recalled.active_baseline));
  if (const auto failure = std::exchange(store_failure_, std::nullopt); store_) {
    note_store(failure ? Status(*failure) : Status(Done{}), store_->take_notices(), now);
  }
  monitor_->apply(devices, now);
}

Recollection Watch::recall(const HostInfo& host, const Listing& devices) {
  if (!store_) return {};
  auto recalled = store_->recall();
  if (recalled && is_foreign(recalled->memory, host, devices)) {
    const Status moved =
        store_->set_aside(fmt::format("it was written on another machine ({})", recalled->memory.host.name));
    recalled = moved ? Result(Recollection{}) : moved.error();
  }
  if (recalled) return std::move(*recalled);
  store_failure_ = recalled.error();
  return {};
}

void Watch::apply(const Listing& listing, Instant at) {
  if (tap_.listing) tap_.listing(listing, at);
  monitor_->apply(listing, at);
  collect_events();
}

void Watch::apply(Reading reading) {
  if (tap_.reading) tap_.reading(reading);
  const Instant at = reading.at;
  monitor_->apply(std::move(reading));
  // What is served as ready has been judged.
  if (!judged_when_ready_ && monitor_->node().ready(at.mono)) evaluate(at);
  collect_events();
}

void Watch::apply(const Notice& notice) {
  monitor_->apply(notice);
  collect_events();
}

void Watch::evaluate(Instant now) {
  judged_when_ready_ = judged_when_ready_ || monitor_->node().ready(now.mono);
  if (store_ && monitor_->baseline().name.empty() && judged_when_ready_) {
    monitor_->use_baseline(take_baseline("initial", BaselineKind::Initial, monitor_->node(), now));
    must_save_ = true;
  }
  monitor_->evaluate(now);
  collect_events();
  totals_changed_ |= monitor_->take_changed();

  const auto& intervals = config_.intervals;
  const Duration since_save = now.mono - last_save_;
  const Duration routine = std::min<Duration>(readings_per_routine_save * intervals[Source::Counters], 5min);
  const bool prompt = (totals_changed_ || store_failure_) && since_save >= intervals[Source::Counters];
  if (saves_running_ == 0 && (must_save_ || prompt || since_save >= routine)) save(now);
  next_evaluation_ = now.mono + std::min({ready() ? Duration::max() : 500ms, intervals[Source::State],
                                          intervals[Source::Counters], intervals[Source::DriverCounters],
                                          intervals[Source::Ethtool]});
}

void Watch::tick(Instant now) {
  if (now.mono >= next_evaluation_) evaluate(now);
}

void Watch::save(Instant now) {
  if (!store_) return;
  last_save_ = now.mono;
  must_save_ = totals_changed_ = false;
  ++saves_running_;
  struct Job {
    StoreUpdate update;
    Status outcome = Done{};
    std::vector<std::string> notices{};
  };
  const auto job = std::make_shared<Job>(Job{{monitor_->memory(), monitor_->baseline()}});
  defer_(
      [job, store = store_] {
        job->outcome = store->write(job->update);
        job->notices = store->take_notices();
      },
      [this, job, now] {
        --saves_running_;
        note_store(job->outcome, job->notices, now);
      });
}

void Watch::release_store() {
  if (store_) defer_([store = store_] { store->release(); }, [] {});
}

void Watch::reconfigure(Config config) {
  config_ = std::move(config);
  monitor_->reconfigure(config_.health);
  next_evaluation_ = MonoTime::min();
}

void Watch::note_store(const Status& outcome, const std::vector<std::string>& notices, Instant now) {
  const auto say = [&](std::string message, bool worrying) {
    monitor_->note({.at = now.wall, .message = std::move(message), .worrying = worrying});
  };
  for (const std::string& notice : notices) say(notice, true);
  if (!outcome && !store_failure_)
    say("monitoring goes on without the store: " + outcome.error().message, true);
  if (outcome && store_failure_) say("the store works again", false);
  store_failure_ = outcome ? std::nullopt : std::optional(outcome.error());
}

void Watch::collect_events() {
  for (const Event& event : monitor_->take_events()) {
    must_save_ |= event.kind == EventKind::Alert;
    if (!logging_) continue;
    const std::string subject = event.device.empty() ? "" : unit_name(event.device, event.unit.port) + ": ";
    log::write(event.worrying ? log::Level::Warning : log::Level::Info, subject + event.message);
  }
}

}  // namespace rdmawatch
