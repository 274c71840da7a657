#include "rdmawatch/service/state_writer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rdmawatch {
namespace {

// Traffic and congestion totals move all the time, and a crash loses none of them unless the
// counters are reset as well. So they are written only once in this many readings.
constexpr int readings_per_routine_save = 20;
constexpr Duration store_patience = 1min;
// What is held for a store that fails; the oldest goes first.
constexpr std::size_t most_unsaved_events = 1000;
constexpr std::size_t most_unsaved_rows = 200;

template <typename T>
void prepend(std::vector<T>& items, std::vector<T> older) {
  std::ranges::move(items, std::back_inserter(older));
  items = std::move(older);
}

}  // namespace

StateWriter::StateWriter(StateOwner& owner, std::shared_ptr<Store> store, Instant now)
    : owner_(owner),
      queue_(std::move(store), [this](const std::string& notice) { note_loss(notice); }),
      now_(now),
      last_save_(now.mono),
      last_use_(now.mono) {}

void StateWriter::load(Instant now, const std::function<void(const Status&)>& done) {
  if (!queue_.has_store()) return;
  struct Attempt {
    Result<StoredState> past;
    bool unread;
  };
  ++running_;
  loading_ = true;
  queue_.run<Attempt>(
      [](Store& store) {
        auto past = store.load();
        return Attempt{std::move(past), store.holds_unread_past()};
      },
      [this, now, done](Result<Attempt> attempt) {
        --running_;
        loading_ = false;
        const Status outcome = attempt->past ? Status(Done{}) : attempt->past.error();
        // A store that could not even be made has no past to wait for.
        if (!attempt->unread && !std::exchange(loaded_, true)) {
          StoredState past = attempt->past ? std::move(*attempt->past) : StoredState{};
          documents_ = past.documents;
          unsaved_.documents.clear();
          owner_.restore(std::move(past), now);
        }
        if (!outcome) note_outcome(outcome);
        if (done) done(outcome);
      });
}

void StateWriter::set_aside(const std::string& reason, Instant now) {
  now_ = now;
  queue_.run<Done>([reason](Store& store) { return store.set_aside(reason); },
                   [this](const Status& moved) {
                     if (!moved) note_outcome(moved);
                   });
}

void StateWriter::add(Event event) {
  if (!queue_.has_store()) return;
  urgent_ |= event.kind == EventKind::Alert;
  unsaved_.events.push_back(std::move(event));
  drop_excess();
}

void StateWriter::add(HistoryRow row) {
  if (!queue_.has_store()) return;
  unsaved_.history.push_back(std::move(row));
  drop_excess();
}

void StateWriter::add_weekly(Baseline baseline) {
  unsaved_.weekly_baselines = {std::move(baseline)};
  urgent_ = true;
}

void StateWriter::set_document(const std::string& name, std::string text) {
  unsaved_.documents[name] = documents_[name] = std::move(text);
  urgent_ = true;
}

void StateWriter::save_if_due(Instant now, Duration interval) {
  now_ = now;
  if (!queue_.has_store()) {
    urgent_ = changed_ = false;
    return;
  }
  if (running_ > 0) {
    if (now.mono - last_use_ > store_patience)
      note_outcome(Error{"the store has not answered for " + format_duration(store_patience)});
    return;
  }
  const Duration since_save = now.mono - last_save_;
  if (urgent_ || ((has_news() || failing_) && since_save >= interval) ||
      since_save >= std::min<Duration>(readings_per_routine_save * interval, history_step))
    return save(now);
  if (failing_ || now.mono - last_use_ < interval) return;
  // So that a lost file does not wait for the next write to be noticed.
  last_use_ = now.mono;
  ++running_;
  queue_.run<Done>(&Store::verify, [this](const Status& /*outcome*/) { --running_; });
}

void StateWriter::save(Instant now, const std::function<void(const Status&)>& done) {
  if (!queue_.has_store()) return done ? done(Error{"there is no store"}) : void();
  now_ = now;
  last_save_ = last_use_ = now.mono;
  urgent_ = changed_ = false;
  if (loaded_) return write(now, done);
  // A second load that failed would undo the first, so this waits for its turn.
  if (loading_)
    return queue_.run<Done>(&Store::verify, [this, now, done](const Status& /*any*/) { save(now, done); });
  load(now, [this, now, done](const Status& outcome) {
    if (loaded_) return write(now, done);
    if (done) done(outcome);
  });
}

void StateWriter::write(Instant now, const std::function<void(const Status&)>& done) {
  const auto update = std::make_shared<StoreUpdate>(std::exchange(unsaved_, {}));
  owner_.describe_state(*update, now);
  ++running_;
  queue_.run<Done>([update](Store& store) { return store.write(*update); },
                   [this, update, done](const Status& outcome) {
                     --running_;
                     if (!outcome) keep_unsaved(std::move(*update));
                     note_outcome(outcome);
                     if (done) done(outcome);
                   });
}

void StateWriter::close(Instant now) {
  if (!queue_.has_store()) return;
  save(now, [this, now](const Status& outcome) {
    // That write may have found the file lost, or working again.
    if (outcome && has_news()) return save(now, std::bind_front(&StateWriter::release, this));
    release(outcome);
  });
}

void StateWriter::release(const Status& last_write) {
  if (!last_write) {
    say(fmt::format("{} events and {} rows of history are lost, since the store did not take them: {}",
                    unsaved_.events.size() + dropped_events_.count,
                    unsaved_.history.size() + dropped_rows_.count, last_write.error().message),
        true);
  }
  queue_.run<Done>(
      [](Store& store) {
        store.release();
        return Done{};
      },
      [](const Status& /*released*/) {});
}

void StateWriter::keep_unsaved(StoreUpdate failed) {
  prepend(unsaved_.events, std::move(failed.events));
  prepend(unsaved_.history, std::move(failed.history));
  if (unsaved_.weekly_baselines.empty()) unsaved_.weekly_baselines = std::move(failed.weekly_baselines);
  unsaved_.documents.merge(failed.documents);
}

void StateWriter::drop_excess() {
  if (!failing_) return;
  const auto keep_newest = [](auto& items, std::size_t most, Dropped& dropped, auto time) {
    const auto end = items.end() - static_cast<std::ptrdiff_t>(std::min(most, items.size()));
    for (auto item = items.begin(); item != end; ++item)
      dropped = {dropped.count + 1, std::min(dropped.first, (*item).*time),
                 std::max(dropped.last, (*item).*time)};
    items.erase(items.begin(), end);
  };
  keep_newest(unsaved_.events, most_unsaved_events, dropped_events_, &Event::at);
  keep_newest(unsaved_.history, most_unsaved_rows, dropped_rows_, &HistoryRow::start);
}

void StateWriter::note_outcome(const Status& outcome) {
  const bool failed_before = std::exchange(failing_, !outcome);
  if (failing_ || failed_before)
    owner_.set_store_failure(outcome ? std::nullopt : std::optional(outcome.error()));
  drop_excess();
  if (failing_ && !failed_before)
    say("monitoring goes on without the store: " + outcome.error().message, true);
  if (failing_ || !failed_before) return;
  say("the store works again", false);
  if (const Dropped rows = std::exchange(dropped_rows_, {}); rows.count > 0) {
    say(fmt::format("history from {} to {} was dropped while the store failed", format_dated(rows.first),
                    format_dated(rows.last + history_step)),
        true);
  }
  if (const Dropped events = std::exchange(dropped_events_, {}); events.count > 0) {
    say(fmt::format("{} events from {} to {} were dropped while the store failed", events.count,
                    format_dated(events.first), format_dated(events.last)),
        true);
  }
}

void StateWriter::note_loss(const std::string& notice) {
  unsaved_.documents = documents_;
  urgent_ = true;
  say(notice, true);
}

void StateWriter::say(std::string message, bool worrying) {
  owner_.note({.at = now_.wall, .message = std::move(message), .worrying = worrying});
}

}  // namespace rdmawatch
