#pragma once

#include "rdmawatch/service/store_queue.hpp"

namespace rdmawatch {

// Whose state is written.
class StateOwner {
 public:
  virtual ~StateOwner() = default;

  // Called once, with what an earlier run stored: at the start, or as soon as the store can be read.
  virtual void restore(StoredState past, Instant now) = 0;
  // Fills in what is written whole each time.
  virtual void describe_state(StoreUpdate& update, Instant now) const = 0;
  virtual void set_store_failure(std::optional<Error> failure) = 0;
  virtual void note(Event event) = 0;
};

// Decides when to write, and holds what the store has not taken yet. It is told the time.
class StateWriter {
 public:
  StateWriter(StateOwner& owner, std::shared_ptr<Store> store, Instant now);

  // If this fails, each later save tries again first.
  void load(Instant now, const std::function<void(const Status&)>& done = {});
  bool loaded() const { return loaded_; }
  // For a store that is another machine's.
  void set_aside(const std::string& reason, Instant now);
  void forget_unsaved() { unsaved_ = {}; }

  void add(Event event);
  void add(HistoryRow row);
  void add_weekly(Baseline baseline);
  void set_document(const std::string& name, std::string text);
  void save_soon() { changed_ = true; }
  void save_at_once() { urgent_ = true; }

  // `interval` is how often there can be news. Changes are written that often, and all else far less.
  void save_if_due(Instant now, Duration interval);
  void save(Instant now, const std::function<void(const Status&)>& done = {});
  // Writes all that is left, and lets go of the state folder.
  void close(Instant now);

  bool has_news() const { return urgent_ || changed_ || !unsaved_.events.empty(); }
  const StoreUpdate& unsaved() const { return unsaved_; }
  StoreQueue& queue() { return queue_; }

 private:
  // What did not fit into memory while the store failed.
  struct Dropped {
    std::size_t count = 0;
    WallTime first = WallTime::max();
    WallTime last;
  };

  void write(Instant now, const std::function<void(const Status&)>& done);
  void release(const Status& last_write);
  void keep_unsaved(StoreUpdate failed);
  void drop_excess();
  void note_outcome(const Status& outcome);
  void note_loss(const std::string& notice);
  void say(std::string message, bool worrying);

  StateOwner& owner_;
  StoreQueue queue_;
  StoreUpdate unsaved_;
  std::map<std::string, std::string> documents_;  // all of them, for a new store
  Dropped dropped_events_;
  Dropped dropped_rows_;
  Instant now_;
  MonoTime last_save_;
  MonoTime last_use_;
  unsigned running_ = 0;
  bool loading_ = false;
  bool loaded_ = false;
  bool failing_ = false;
  bool changed_ = false;
  bool urgent_ = false;
};

}  // namespace rdmawatch
