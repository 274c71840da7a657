#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rdmawatch/base/file.hpp"
#include "rdmawatch/health/memory.hpp"

namespace rdmawatch {

namespace sqlite {
class Database;
}

struct Recollection {
  Memory memory;
  std::optional<Baseline> active_baseline;
};

// What one transaction writes.
struct StoreUpdate {
  Memory memory;
  Baseline active_baseline;  // written if the store lacks it
};

// The SQLite file in the state folder. It may be used by one thread at a time.
class Store {
 public:
  // With no folder, the store lives in memory.
  explicit Store(std::optional<std::string> directory);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  // Fails only if another process holds the folder; other troubles show when the store is used.
  Status claim();
  // Gives the folder up, so that a successor can start while a hung read keeps this process alive.
  void release();

  // Until this has succeeded, an existing file is never written: it may hold more than we know.
  Result<Recollection> recall();
  Status write(const StoreUpdate& update);
  // Renames the file, and starts an empty one.
  Status set_aside(std::string_view reason);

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
  std::vector<std::string> notices_;
};

}  // namespace rdmawatch
