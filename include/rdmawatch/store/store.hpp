#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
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

struct EventQuery {
  WallTime since;
  std::optional<EventKind> kind;
  // A device matches by this glob on its name at the time, or by being one of `devices`.
  std::optional<std::string> name;
  std::vector<DeviceId> devices;
  std::optional<PortNumber> port;
  std::size_t limit = 1000;  // the newest are kept

  bool matches(const Event& event) const;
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
  static constexpr std::size_t most_manual_baselines = 200;

  // With no folder, the store lives in memory.
  explicit Store(std::optional<std::string> directory);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  // Fails only if another process holds the folder; other troubles show when the store is used.
  Status claim();
  // Gives the folder up, so that a successor can start while a hung read keeps this process alive.
  void release();

  // If this fails, an existing file is never written: it may hold more than we know.
  Result<StoredState> load();
  bool holds_unread_past() const { return unread_.has_value(); }
  Status write(const StoreUpdate& update);
  // Renames the file, and starts an empty one.
  Status set_aside(std::string_view reason);

  // Oldest first.
  Result<std::vector<Event>> events(const EventQuery& query);
  // All that have history, each with its device's last name.
  Result<UnitNames> history_units();
  // Calls `visit` for each series of each row that `wanted` accepts.
  using HistoryVisitor =
      std::function<void(WallTime start, bool alerting, const std::string& series, const Movement&)>;
  Status history(const UnitId& unit, WallTime since, const std::function<bool(const std::string&)>& wanted,
                 const HistoryVisitor& visit);
  Result<UsualRates> usual_rates(WallTime now);

  Result<std::vector<BaselineSummary>> baselines();
  Result<Baseline> baseline(const std::string& name);
  Status add_baseline(const Baseline& baseline, bool replace);
  Result<Baseline> activate_baseline(const std::string& name);
  Status delete_baseline(const std::string& name);

  // What the operator should hear of, such as a file that was set aside.
  std::vector<std::string> take_notices() { return std::exchange(notices_, {}); }

 private:
  template <typename T, typename Work>
  Result<T> transact(Work work);
  Status lock();
  Status open();
  std::string path() const;

  std::optional<std::string> directory_;
  FileDescriptor lock_;
  std::unique_ptr<sqlite::Database> database_;
  std::optional<Error> unread_;  // why the file that was there at the start could not be read
  bool checked_ = false;         // its integrity, which takes reading all of it
  std::vector<std::string> notices_;
};

}  // namespace rdmawatch
