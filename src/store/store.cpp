#include "rdmawatch/store/store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "tables.hpp"

namespace rdmawatch {

namespace fs = std::filesystem;
using sqlite::Database;

namespace {

Result<Baseline> find_baseline(Database& database, const std::string& name) {
  if (auto baseline = tables::read_baseline(database, name)) return std::move(*baseline);
  return Error{fmt::format("there is no baseline named '{}'", name), ENOENT};
}

// An earlier release refuses a later format. By a rename, so that a copy which is there is whole.
Status keep_for_rollback(const std::string& file, std::int64_t format) {
  const std::string copy = fmt::format("{}.format-{}", file, format);
  std::error_code failure;
  if (fs::copy_file(file, copy + ".new", fs::copy_options::overwrite_existing, failure))
    fs::rename(copy + ".new", copy, failure);
  if (!failure) return Done{};
  const Error error =
      system_error("it is not migrated, since the copy for a rollback failed: " + copy, failure.value());
  fs::remove(copy + ".new", failure);
  return error;
}

}  // namespace

Store::Store(std::optional<std::string> directory) : directory_(std::move(directory)) {}

Store::~Store() = default;

Result<std::shared_ptr<Store>> Store::copy_of(const std::string& directory, WallTime now) {
  const std::string file = Store(directory).path();
  if (access(file.c_str(), R_OK) != 0) return system_error(file, errno);
  auto copy = std::make_shared<Store>(std::nullopt);
  try {
    copy->database_ = std::make_unique<Database>(copy->path());
    copy->database_->copy_from(file);
    if (const Status prepared = tables::prepare_schema(*copy->database_, false); !prepared)
      return Error{file + ": " + prepared.error().message};
    copy->database_->run(
        "DELETE FROM alerts WHERE lasting_until IS NULL AND coalesce((SELECT max(seen) FROM totals), 0) < ?",
        now - 1h);
  } catch (const sqlite::Failure& failure) {
    return Error{fmt::format("{}: {}", file, failure.what()), EIO};
  }
  return copy;
}

std::string Store::path() const {
  return directory_ ? *directory_ + "/rdmawatch.db" : ":memory:";
}

Status Store::lock() {
  if (!directory_) return Done{};
  std::error_code failure;
  if (fs::create_directories(*directory_, failure)) lock_ = FileDescriptor();
  if (failure) return system_error(*directory_, failure.value());
  if (lock_) return Done{};
  // The folder itself is the lock, which works on a full or read-only disk too.
  FileDescriptor folder(::open(directory_->c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder) return system_error(*directory_, errno);
  if (flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return Error{
        fmt::format("another rdmawatch is using the state folder {}; stop it or pass another --state-dir",
                    *directory_),
        EWOULDBLOCK};
  }
  lock_ = std::move(folder);
  return Done{};
}

Status Store::claim() {
  Status locked = lock();
  if (!locked && locked.error().code == EWOULDBLOCK) return locked;
  return Done{};
}

void Store::release() {
  if (directory_) database_.reset();
  lock_ = FileDescriptor();
}

void Store::note_loss(bool replaced) {
  std::error_code no_file;
  const auto size = fs::file_size(path(), no_file);
  const bool deleted = expect_ == Expect::OurFile && no_file == std::errc::no_such_file_or_directory;
  const bool emptied = expect_ != Expect::NewFile && !no_file && size == 0;
  if (deleted || emptied || replaced) {
    notices_.push_back(
        fmt::format("{} was {}, and the baselines, history and events in it are lost; what is still in "
                    "memory is written anew",
                    path(),
                    deleted   ? "deleted"
                    : emptied ? "emptied"
                              : "replaced"));
    checked_ = false;
  }
  if (no_file == std::errc::no_such_file_or_directory || emptied) expect_ = Expect::NewFile;
}

Status Store::open() {
  const bool moved = database_ && directory_ && database_->has_moved();
  if (moved || (database_ && database_->integer("PRAGMA user_version") == 0)) database_.reset();
  if (database_) return Done{};
  if (directory_) note_loss(moved);
  if (Status locked = lock(); !locked) return locked;
  auto database = std::make_unique<Database>(path());
  if (const Status prepared =
          tables::prepare_schema(*database, !checked_, std::bind_front(keep_for_rollback, path()));
      !prepared)
    return Error{path() + ": " + prepared.error().message};
  checked_ = true;
  expect_ = Expect::OurFile;
  database_ = std::move(database);
  return Done{};
}

Status Store::set_aside(std::string_view reason) {
  database_.reset();
  if (!directory_) {
    notices_.push_back(fmt::format("the store was begun anew: {}", reason));
    return Done{};
  }
  std::error_code failure;
  std::string new_path;
  for (int number = 1; new_path.empty() || fs::exists(new_path, failure); ++number) {
    new_path = fmt::format("{}.set-aside-{}", path(), number);
  }
  fs::rename(path(), new_path, failure);
  if (failure)
    return system_error(fmt::format("{}: {}, and it cannot be set aside", path(), reason), failure.value());
  expect_ = Expect::NewFile;
  fs::rename(path() + "-journal", new_path + "-journal", failure);
  notices_.push_back(fmt::format("{} was set aside as {}: {}", path(), new_path, reason));
  return Done{};
}

// Runs `work` in one transaction. A corrupt file is set aside, and the work is done on a new one.
template <typename T, typename Work>
Result<T> Store::transact(Work work) {
  if (unread_) return *unread_;
  for (bool first_try = true;; first_try = false) {
    try {
      if (const Status opened = open(); !opened) return opened.error();
      database_->script("BEGIN");
      Result<T> result = work(*database_);
      database_->script(result ? "COMMIT" : "ROLLBACK");
      return result;
    } catch (const sqlite::Failure& failure) {
      if (database_) database_->roll_back();
      if (!failure.corrupt || !first_try) {
        // Opened anew, a file that has become writable is seen to be so.
        if (directory_) database_.reset();
        return Error{fmt::format("{}: {}", path(), failure.what()), EIO};
      }
      if (const Status moved = set_aside(fmt::format("it is corrupt ({})", failure.what())); !moved)
        return moved.error();
    }
  }
}

Result<StoredState> Store::load() {
  unread_.reset();
  auto loaded = transact<StoredState>([](Database& database) {
    StoredState past{tables::read_remembered(database),
                     tables::read_baseline(database, tables::read_setting(database, "active_baseline"))};
    for (const BaselineSummary& baseline : tables::list_baselines(database)) {
      if (baseline.kind != BaselineKind::Manual) past.last_automatic_baseline = baseline.taken;
    }
    for (tables::Query row = database.query("SELECT * FROM documents"); row.next();)
      past.documents[row.text(0)] = row.text(1);
    return past;
  });
  std::error_code no_file;
  const auto size = fs::file_size(path(), no_file);
  const bool nothing_to_lose = no_file ? no_file != std::errc::permission_denied : size == 0;
  if (loaded || nothing_to_lose) return loaded;
  unread_ = loaded.error();
  return *unread_;
}

Status Store::write(const StoreUpdate& update) {
  return transact<Done>([&](Database& database) {
    tables::write_remembered(database, update.remembered);
    if (!update.active_baseline.name.empty() && tables::read_setting(database, "active_baseline").empty()) {
      tables::write_baseline(database, update.active_baseline);
      tables::write_setting(database, "active_baseline", update.active_baseline.name);
    }
    for (const Baseline& weekly : update.weekly_baselines) {
      if (!tables::read_baseline(database, weekly.name)) tables::write_baseline(database, weekly);
    }
    tables::write_events(database, update.events);
    for (const HistoryRow& row : update.history) tables::write_history(database, row);
    for (const auto& [name, text] : update.documents)
      database.run("REPLACE INTO documents VALUES(?, ?)", name, text);
    if (!update.history.empty() || !update.documents.empty())
      tables::forget_history(database, update.forget_before);
    return Done{};
  });
}

Status Store::verify() {
  return transact<Done>([](Database& /*database*/) { return Done{}; });
}

Result<std::vector<Event>> Store::events(const EventQuery& query) {
  auto cursor = find_events(query);
  return cursor ? next_events(query, *cursor, query.limit) : cursor.error();
}

Result<EventCursor> Store::find_events(const EventQuery& query) {
  return transact<EventCursor>([&](Database& database) { return tables::find_events(database, query); });
}

Result<std::vector<Event>> Store::next_events(const EventQuery& query, EventCursor& cursor,
                                              std::size_t most) {
  return transact<std::vector<Event>>(
      [&](Database& database) { return tables::read_events(database, query, cursor, most); });
}

Result<RowNumber> Store::last_history_row() {
  return transact<RowNumber>(
      [](Database& database) { return RowNumber{database.integer("SELECT max(rowid) FROM history")}; });
}

Result<UnitNames> Store::history_units() {
  return transact<UnitNames>(tables::list_history_units);
}

Status Store::history(const HistoryQuery& query, const std::function<bool(const std::string&)>& wanted,
                      const HistoryVisitor& visit) {
  return transact<Done>([&](Database& database) {
    tables::read_history(database, query, wanted, visit);
    return Done{};
  });
}

Result<UsualRates> Store::usual_rates(WallTime now) {
  return transact<UsualRates>([&](Database& database) { return tables::learn_usual_rates(database, now); });
}

Result<std::vector<BaselineSummary>> Store::baselines() {
  return transact<std::vector<BaselineSummary>>(tables::list_baselines);
}

Result<Baseline> Store::baseline(const std::string& name) {
  return transact<Baseline>([&](Database& database) { return find_baseline(database, name); });
}

Status Store::add_baseline(const Baseline& baseline, bool replace) {
  return transact<Done>([&](Database& database) -> Status {
    const auto existing = tables::list_baselines(database);
    const bool exists = std::ranges::count(existing, baseline.name, &BaselineSummary::name) > 0;
    if (exists && !replace)
      return Error{fmt::format("a baseline named '{}' exists; pass --replace to overwrite it", baseline.name),
                   EEXIST};
    if (!exists &&
        std::cmp_greater_equal(std::ranges::count(existing, BaselineKind::Manual, &BaselineSummary::kind),
                               most_manual_baselines)) {
      return Error{fmt::format("there are {} saved baselines, which is the limit; delete one first",
                               most_manual_baselines),
                   EEXIST};
    }
    tables::write_baseline(database, baseline);
    return Done{};
  });
}

Result<Baseline> Store::activate_baseline(const std::string& name) {
  return transact<Baseline>([&](Database& database) {
    auto found = find_baseline(database, name);
    if (found) tables::write_setting(database, "active_baseline", name);
    return found;
  });
}

Status Store::delete_baseline(const std::string& name) {
  return transact<Done>([&](Database& database) -> Status {
    if (const auto found = find_baseline(database, name); !found) return found.error();
    if (tables::read_setting(database, "active_baseline") == name)
      return Error{fmt::format("'{}' is the active baseline; choose another with 'baseline use' first", name),
                   EEXIST};
    tables::delete_baseline(database, name);
    return Done{};
  });
}

}  // namespace rdmawatch
