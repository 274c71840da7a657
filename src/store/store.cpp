#include "rdmawatch/store/store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cerrno>
#include <filesystem>

#include "tables.hpp"

namespace rdmawatch {

namespace fs = std::filesystem;
using sqlite::Database;

Store::Store(std::optional<std::string> directory) : directory_(std::move(directory)) {}

Store::~Store() = default;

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
  database_.reset();
  lock_ = FileDescriptor();
}

Status Store::open() {
  if (database_ && directory_ && database_->has_moved()) database_.reset();
  if (database_) return Done{};
  if (Status locked = lock(); !locked) return locked;
  auto database = std::make_unique<Database>(path());
  if (const Status prepared = tables::prepare_schema(*database); !prepared)
    return Error{path() + ": " + prepared.error().message};
  database_ = std::move(database);
  return Done{};
}

Status Store::set_aside(std::string_view reason) {
  database_.reset();
  if (!directory_) return Done{};
  std::error_code failure;
  std::string new_path;
  for (int number = 1; new_path.empty() || fs::exists(new_path, failure); ++number) {
    new_path = fmt::format("{}.set-aside-{}", path(), number);
  }
  fs::rename(path(), new_path, failure);
  if (failure)
    return system_error(fmt::format("{}: {}, and it cannot be set aside", path(), reason), failure.value());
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

Result<Recollection> Store::recall() {
  auto recalled = transact<Recollection>([](Database& database) {
    return Recollection{tables::read_memory(database),
                        tables::read_baseline(database, tables::read_setting(database, "active_baseline"))};
  });
  std::error_code no_file;
  const auto size = fs::file_size(path(), no_file);
  const bool nothing_to_lose = no_file ? no_file != std::errc::permission_denied : size == 0;
  if (!recalled && !nothing_to_lose)
    unread_ = Error{recalled.error().message + "; restart rdmawatch once that is mended"};
  return recalled;
}

Status Store::write(const StoreUpdate& update) {
  return transact<Done>([&](Database& database) {
    tables::write_memory(database, update.memory);
    if (!update.active_baseline.name.empty() && tables::read_setting(database, "active_baseline").empty()) {
      tables::write_baseline(database, update.active_baseline);
      tables::write_setting(database, "active_baseline", update.active_baseline.name);
    }
    return Done{};
  });
}

}  // namespace rdmawatch
