#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/node/history.hpp"
#include "rdmawatch/node/remembered.hpp"

namespace rdmawatch {

namespace sqlite {
class Database;
}

struct StoredState {
  RememberedState remembered;
  std::optional<Baseline> active_baseline;
  std::optional<WallTime> last_automatic_baseline;
  std::map<std::string, std::string> documents{};
};

// What one transaction writes.
struct StoreUpdate {
  RememberedState remembered;
  Baseline active_baseline;  // written if the store has none
  std::vector<Baseline> weekly_baselines;
  std::vector<Event> events;
  std::vector<HistoryRow> history;
  std::map<std::string, std::string> documents;  // texts that only their writer understands, by name
  WallTime forget_before;
};

// Rows are numbered in the order in which they were written.
enum class RowNumber : std::int64_t {};

struct EventQuery {
  WallTime since;
  std::optional<EventKind> kind;
  // A device matches by its name at the time, or by the one that it has now.
  Selector which;
  std::map<DeviceId, std::string> present_names;
  std::size_t limit = 1000;    // the newest are kept
  std::set<UnitId> related{};  // these match too
  WallTime until = WallTime::max();
  bool with_workloads = false;  // whose events are the whole node's

  bool matches(const Event& event) const;
};

// The stored events that a query has found, and that have yet to be read.
struct EventCursor {
  RowNumber next{1};
  RowNumber last{};

  bool done() const { return next > last; }
};

struct HistoryQuery {
  UnitId unit;
  WallTime since;
  WallTime until = WallTime::max();  // exclusive
  RowNumber last_row{INT64_MAX};     // later ones are left out
};

struct BaselineSummary {
  std::string name;
  BaselineKind kind = BaselineKind::Manual;
  WallTime taken;
};

using UnitNames = std::map<UnitId, std::string>;

// The SQLite file in the state folder. It may be used by one thread at a time.
class Store {
 public:
  static constexpr std::size_t most_events = 20'000;
  static constexpr std::size_t most_workload_events = 5'000;  // among those
  static constexpr std::size_t most_manual_baselines = 200;

  // With no folder, the store lives in memory.
  explicit Store(std::optional<std::string> directory);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  // A copy in memory of the store in `directory`, for a command that runs while no daemon does. Alerts that
  // have not been judged for an hour are left out. ENOENT if there is none.
  static Result<std::shared_ptr<Store>> copy_of(const std::string& directory, WallTime now);

  // Fails only if another process holds the folder; other troubles show when the store is used.
  Status claim();
  // Gives the folder up, so that a successor can start while a hung read keeps this process alive.
  void release();

  // Until this succeeds, an existing file is never written: it may hold more than we know.
  Result<StoredState> load();
  bool holds_unread_past() const { return unread_.has_value(); }
  Status write(const StoreUpdate& update);
  // Notices a file that was deleted, emptied or overwritten, as every other use does too.
  Status verify();
  // Renames the file, and starts an empty one.
  Status set_aside(std::string_view reason);

  // Oldest first.
  Result<std::vector<Event>> events(const EventQuery& query);
  // The same, a few at a time.
  Result<EventCursor> find_events(const EventQuery& query);
  Result<std::vector<Event>> next_events(const EventQuery& query, EventCursor& cursor, std::size_t most);
  Result<RowNumber> last_history_row();
  // All that have history, each with its device's last name.
  Result<UnitNames> history_units();
  // Calls `visit` for each series of each row that `wanted` accepts.
  using HistoryVisitor =
      std::function<void(WallTime start, bool alerting, const std::string& series, const Movement&)>;
  Status history(const HistoryQuery& query, const std::function<bool(const std::string&)>& wanted,
                 const HistoryVisitor& visit);
  Result<UsualRates> usual_rates(WallTime now);

  Result<std::vector<BaselineSummary>> baselines();
  Result<Baseline> baseline(const std::string& name);
  Status add_baseline(const Baseline& baseline, bool replace);
  Result<Baseline> activate_baseline(const std::string& name);
  Status delete_baseline(const std::string& name);

  // Each tells of a file that was lost or set aside, so that a new one holds nothing of the past.
  std::vector<std::string> take_notices() { return std::exchange(notices_, {}); }

 private:
  template <typename T, typename Work>
  Result<T> transact(Work work);
  Status lock();
  Status open();
  void note_loss(bool replaced);
  std::string path() const;

  std::optional<std::string> directory_;
  FileDescriptor lock_;
  std::unique_ptr<sqlite::Database> database_;
  std::optional<Error> unread_;  // why the file that was there at the start could not be read
  bool checked_ = false;         // its integrity, which takes reading all of it
  enum class Expect { Anything, OurFile, NewFile } expect_ = Expect::Anything;
  std::vector<std::string> notices_;
};

}  // namespace rdmawatch
