#include "session.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <stdexcept>
#include <string_view>
#include <thread>

namespace troupe::sqlite {
namespace {

using namespace std::chrono_literals;

SQLite::Database open(const std::filesystem::path& path) {
  try {
    // The watchdog's thread uses the connection too.
    return SQLite::Database{path.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE | SQLite::OPEN_FULLMUTEX};
  } catch (const SQLite::Exception& error) {
    throw std::runtime_error{
        fmt::format("cannot open {:?}: {}; its directory must exist and be writable", path.string(), error.what())};
  }
}

store_fault fault_of(int code) {
  switch (code & 0xff) {
    case SQLITE_BUSY:
    case SQLITE_PROTOCOL:
      return store_fault::conflict;
    case SQLITE_CANTOPEN:
    case SQLITE_CORRUPT:
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_NOMEM:
    case SQLITE_NOTADB:
    case SQLITE_READONLY:
      return store_fault::unavailable;
    default:
      return store_fault::none;
  }
}

// A missing table or column fails good records too. Its code is that of any error, so only the message shows it.
bool is_schemas_fault(const SQLite::Exception& error) {
  const std::string_view message = error.what();
  return error.getErrorCode() == SQLITE_ERROR &&
         (message.starts_with("no such table: ") || message.starts_with("no such column: ") ||
          (message.starts_with("table ") && message.find(" has no column named ") != std::string_view::npos));
}

}  // namespace

session::session(const std::filesystem::path& path, std::chrono::milliseconds deadline)
    : database_{open(path)},
      longest_wait_{std::min<std::chrono::milliseconds>(deadline / 4, 2s)},
      watchdog_{sql::time_limit_for(deadline), [this] { database_.tryExec("ROLLBACK"); }} {
  use_write_ahead_log();
  database_.exec("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
  install_hooks();
}

session::~session() {
  watchdog_.disarm();
  sqlite3_rollback_hook(database_.getHandle(), nullptr, nullptr);
}

// SQLite's own handler soon sleeps for 100 ms at a time, and would miss the gaps between a busy actor's transactions.
bool session::wait_for_lock(int tries) {
  if (tries == 0) waiting_since_ = std::chrono::steady_clock::now();
  std::this_thread::sleep_for(1ms);
  return std::chrono::steady_clock::now() - waiting_since_ < longest_wait_;
}

// Two connections that switch a new file at once can fail without a call to the busy handler.
void session::use_write_ahead_log() {
  for (int tries = 0;; ++tries) {
    try {
      if (database_.execAndGet("PRAGMA journal_mode = WAL").getString() == "wal") return;
      throw std::runtime_error{
          fmt::format("{:?} cannot have a write-ahead log; use a file on a local disk", database_.getFilename())};
    } catch (const SQLite::Exception& error) {
      if (fault_of(error.getErrorCode()) != store_fault::conflict || !wait_for_lock(tries)) throw;
    }
  }
}

void session::install_hooks() {
  sqlite3* handle = database_.getHandle();
  sqlite3_busy_handler(
      handle, [](void* self, int tries) { return static_cast<session*>(self)->wait_for_lock(tries) ? 1 : 0; }, this);
  sqlite3_commit_hook(
      handle, [](void* self) { return static_cast<session*>(self)->committing_ ? 0 : 1; }, this);
  sqlite3_rollback_hook(
      handle, [](void* self) { static_cast<session*>(self)->rolled_back_ = true; }, this);
  // Interrupts a long statement, which the watchdog's ROLLBACK would have to wait for.
  sqlite3_progress_handler(
      handle, 10'000, [](void* self) { return static_cast<session*>(self)->watchdog_.fired() ? 1 : 0; }, this);
}

void session::begin() {
  database_.exec("BEGIN IMMEDIATE");
  rolled_back_ = false;
  watchdog_.arm();
}

bool session::intact() {
  watchdog_.arm();
  if (watchdog_.fired()) throw std::runtime_error{"the transaction passed the route's deadline, and was rolled back"};
  return !rolled_back_;
}

void session::commit() {
  if (!intact()) throw std::runtime_error{"SQLite has rolled the transaction back"};
  watchdog_.disarm();
  committing_ = true;
  const int result = database_.tryExec("COMMIT");
  committing_ = false;
  database_.check(result);
}

void session::rollback() {
  watchdog_.disarm();
  if (sqlite3_get_autocommit(database_.getHandle()) == 0) database_.exec("ROLLBACK");
}

store_fault session::diagnose(const std::exception_ptr& error) const {
  if (watchdog_.fired()) return store_fault::unavailable;
  try {
    std::rethrow_exception(error);
  } catch (const SQLite::Exception& failed) {
    return is_schemas_fault(failed) ? store_fault::unavailable : fault_of(failed.getErrorCode());
  } catch (...) {
    return store_fault::none;
  }
}

}  // namespace troupe::sqlite
