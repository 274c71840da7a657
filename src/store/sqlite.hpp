#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "rdmawatch/base/time.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace rdmawatch::sqlite {

// Thrown inside this module only; Store turns it into an Error.
struct Failure : std::runtime_error {
  Failure(const std::string& message, bool is_corrupt) : std::runtime_error(message), corrupt(is_corrupt) {}
  bool corrupt;
};

using Blob = std::span<const std::uint8_t>;

// A running statement. Integers are stored by their bits, and times in milliseconds.
class Query {
 public:
  explicit Query(sqlite3_stmt* statement) : statement_(statement) {}
  Query(Query&& other) noexcept
      : statement_(std::exchange(other.statement_, nullptr)), bound_(other.bound_) {}
  ~Query();

  void bind(std::string_view text);
  void bind(Blob blob);
  void bind(double number);
  void bind(WallTime time);
  void bind(std::nullopt_t);
  template <typename T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  void bind(T number) {
    bind_integer(static_cast<std::int64_t>(number));
  }
  template <typename T>
  void bind(const std::optional<T>& value) {
    value ? bind(*value) : bind(std::nullopt);
  }

  bool next();
  std::string text(int column) const;
  Blob blob(int column) const;
  double real(int column) const;
  WallTime time(int column) const;
  bool is_null(int column) const;
  template <typename T = std::int64_t>
  T integer(int column) const {
    return static_cast<T>(read_integer(column));
  }
  template <typename T>
  std::optional<T> optional_integer(int column) const {
    return is_null(column) ? std::nullopt : std::optional(integer<T>(column));
  }

 private:
  void bind_integer(std::int64_t number);
  std::int64_t read_integer(int column) const;

  sqlite3_stmt* statement_;
  int bound_ = 0;
};

class Database {
 public:
  explicit Database(const std::string& path);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  void script(const char* statements);
  // Replaces the content with that of a file, which is only read.
  void copy_from(const std::string& path);

  // `sql` must outlive the database, as a literal does: its prepared form is kept.
  template <typename... Values>
  Query query(const char* sql, const Values&... values) {
    Query running(prepared(sql));
    (running.bind(values), ...);
    return running;
  }
  template <typename... Values>
  void run(const char* sql, const Values&... values) {
    query(sql, values...).next();
  }
  template <typename... Values>
  std::int64_t integer(const char* sql, const Values&... values) {
    Query running = query(sql, values...);
    return running.next() ? running.integer(0) : 0;
  }

  void roll_back() noexcept;
  // Whether the file was deleted or replaced while open.
  bool has_moved();

 private:
  sqlite3_stmt* prepared(const char* sql);

  sqlite3* handle_ = nullptr;
  std::map<const char*, sqlite3_stmt*> statements_;
};

}  // namespace rdmawatch::sqlite
