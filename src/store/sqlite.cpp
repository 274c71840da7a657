#include "sqlite.hpp"

#include <sqlite3.h>

#include <algorithm>

namespace rdmawatch::sqlite {
namespace {

Failure failure_of(sqlite3* handle) {
  const int code = sqlite3_errcode(handle) & 0xff;
  return {sqlite3_errmsg(handle), code == SQLITE_CORRUPT || code == SQLITE_NOTADB};
}

void check(sqlite3_stmt* statement, int outcome) {
  if (outcome != SQLITE_OK) throw failure_of(sqlite3_db_handle(statement));
}

}  // namespace

Query::~Query() {
  sqlite3_reset(statement_);
}

void Query::bind(std::string_view text) {
  check(statement_, sqlite3_bind_text64(statement_, ++bound_, text.empty() ? "" : text.data(), text.size(),
                                        SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Query::bind(Blob blob) {
  const void* bytes = blob.empty() ? static_cast<const void*>("") : blob.data();
  check(statement_, sqlite3_bind_blob64(statement_, ++bound_, bytes, blob.size(), SQLITE_TRANSIENT));
}

void Query::bind(double number) {
  check(statement_, sqlite3_bind_double(statement_, ++bound_, number));
}

void Query::bind(WallTime time) {
  bind_integer(std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()).count());
}

void Query::bind(std::nullopt_t) {
  check(statement_, sqlite3_bind_null(statement_, ++bound_));
}

void Query::bind_integer(std::int64_t number) {
  check(statement_, sqlite3_bind_int64(statement_, ++bound_, number));
}

bool Query::next() {
  const int outcome = sqlite3_step(statement_);
  if (outcome != SQLITE_ROW && outcome != SQLITE_DONE) throw failure_of(sqlite3_db_handle(statement_));
  return outcome == SQLITE_ROW;
}

std::string Query::text(int column) const {
  const Blob bytes = blob(column);
  return {bytes.begin(), bytes.end()};
}

Blob Query::blob(int column) const {
  const auto* bytes = static_cast<const std::uint8_t*>(sqlite3_column_blob(statement_, column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

double Query::real(int column) const {
  return sqlite3_column_double(statement_, column);
}

WallTime Query::time(int column) const {
  constexpr std::int64_t latest = std::chrono::floor<std::chrono::milliseconds>(Duration::max()).count();
  return WallTime(std::chrono::milliseconds(std::clamp<std::int64_t>(read_integer(column), 0, latest)));
}

bool Query::is_null(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL;
}

std::int64_t Query::read_integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}

Database::Database(const std::string& path) {
  if (sqlite3_open(path.c_str(), &handle_) != SQLITE_OK) {
    const std::string message = sqlite3_errmsg(handle_);
    sqlite3_close(handle_);
    throw Failure(message, false);
  }
  // Someone looking at the file with the sqlite3 shell holds a lock for a moment.
  sqlite3_busy_timeout(handle_, 5000);
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(handle_);
}

void Database::copy_from(const std::string& path) {
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READONLY, nullptr);
  const std::unique_ptr<sqlite3, decltype(&sqlite3_close)> source(opened, sqlite3_close);
  if (status != SQLITE_OK) throw Failure(sqlite3_errstr(status), false);
  sqlite3_busy_timeout(opened, 500);
  sqlite3_backup* copying = sqlite3_backup_init(handle_, "main", opened, "main");
  const int copied = copying != nullptr ? sqlite3_backup_step(copying, -1) : sqlite3_errcode(handle_);
  sqlite3_backup_finish(copying);
  if (copied != SQLITE_DONE) throw Failure(sqlite3_errstr(copied), false);
}

void Database::script(const char* statements) {
  if (sqlite3_exec(handle_, statements, nullptr, nullptr, nullptr) != SQLITE_OK) throw failure_of(handle_);
}

void Database::roll_back() noexcept {
  if (sqlite3_get_autocommit(handle_) == 0) sqlite3_exec(handle_, "ROLLBACK", nullptr, nullptr, nullptr);
}

bool Database::has_moved() {
  int moved = 0;
  sqlite3_file_control(handle_, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved != 0;
}

sqlite3_stmt* Database::prepared(const char* sql) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr && sqlite3_prepare_v2(handle_, sql, -1, &statement, nullptr) != SQLITE_OK)
    throw failure_of(handle_);
  return statement;
}

}  // namespace rdmawatch::sqlite
