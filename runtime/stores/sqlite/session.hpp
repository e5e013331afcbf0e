// One connection to an SQLite file, on which only Troupe commits.
#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <atomic>
#include <chrono>
#include <exception>
#include <filesystem>
#include <troupe/detail/pinned.hpp>
#include <troupe/inbox.hpp>

#include "../sql/watchdog.hpp"

namespace troupe::sqlite {

/// After some errors SQLite rolls back the whole transaction, and would commit each later statement by itself. A
/// session notices the one, and refuses the other.
class session final : private detail::pinned {
 public:
  /// Opens or creates the file. A transaction that makes no progress within `deadline` is rolled back.
  session(const std::filesystem::path& path, std::chrono::milliseconds deadline);
  ~session() override;

  /// Takes the file's one write lock. Throws a conflict if it is not free soon.
  void begin();
  /// Whether the transaction is still the one that `begin` began. Asking counts as progress.
  [[nodiscard]] bool intact();
  /// Returns once the transaction is on disk. Throws unless it is intact.
  void commit();
  /// Ends the transaction, if there is one.
  void rollback();

  /// For statements.
  [[nodiscard]] SQLite::Database& database() { return database_; }
  /// What `error` says about the database.
  [[nodiscard]] store_fault diagnose(const std::exception_ptr& error) const;

 private:
  void use_write_ahead_log();
  void install_hooks();
  [[nodiscard]] bool wait_for_lock(int tries);

  SQLite::Database database_;
  std::chrono::milliseconds longest_wait_;
  std::chrono::steady_clock::time_point waiting_since_;
  bool committing_ = false;
  std::atomic<bool> rolled_back_ = false;
  sql::watchdog watchdog_;
};

}  // namespace troupe::sqlite
