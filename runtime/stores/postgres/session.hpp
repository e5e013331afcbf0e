// One connection to PostgreSQL, on which nothing waits for ever.
#pragma once

#include <chrono>
#include <exception>
#include <optional>
#include <pqxx/pqxx>
#include <string>
#include <string_view>
#include <troupe/inbox.hpp>

#include "../sql/watchdog.hpp"

namespace troupe::postgres {

/// The SQLSTATE of `error`, or nothing if libpqxx kept none.
[[nodiscard]] std::string_view sqlstate(const std::exception& error);

/// A second handle on a socket, which stays valid when libpq closes its own.
class socket_handle {
 public:
  explicit socket_handle(int socket);
  socket_handle(const socket_handle&) = delete;
  socket_handle& operator=(const socket_handle&) = delete;
  socket_handle(socket_handle&&) = delete;
  socket_handle& operator=(socket_handle&&) = delete;
  ~socket_handle();

  /// Wakes whoever waits on the socket, and tells the peer that it is closed.
  void cut() const noexcept;

 private:
  int descriptor_;
};

/// Never reconnects. Transactions are plain SQL, since libpqxx 6 ends one of its own at the first failed statement.
/// Settings are local to each, so they work through a pooler.
class session {
 public:
  /// Connects. Both ends give up a transaction that makes no progress within `deadline`.
  session(const std::string& connection_string, std::chrono::milliseconds deadline);

  /// Begins a transaction, and runs `sql` in the same round trip.
  pqxx::result begin(const std::string& sql);
  /// Runs `sql` in the transaction, which counts as progress. Of several statements, the last gives the result.
  pqxx::result run(const std::string& sql);
  /// Runs `sql` and commits. It must hold a statement: that fails in a failed transaction, where COMMIT would not.
  void commit(const std::string& sql);
  /// Ends the transaction, if there is one.
  void rollback();
  /// Runs `sql` as a whole transaction, in one round trip.
  pqxx::result run_alone(const std::string& sql);

  /// The statement that restores a transaction's usual wait for a lock. That ends well within the deadline, so the
  /// locks of a frozen process cause conflicts, which cost no attempts.
  [[nodiscard]] const std::string& usual_lock_wait() const { return usual_lock_wait_; }

  /// For users' statements.
  [[nodiscard]] pqxx::transaction_base& statements() { return *statements_; }
  /// Replaces `statements()`, which a user may have closed.
  void renew_statements() { statements_.emplace(connection_); }

  /// Breaks the connection. Any thread may call it.
  void cut() const noexcept { socket_.cut(); }
  /// Whether the connection is known to be closed.
  [[nodiscard]] bool lost() const { return !connection_.is_open() || watchdog_.fired(); }
  /// What `error` says about the database.
  [[nodiscard]] store_fault diagnose(const std::exception_ptr& error) const;

 private:
  pqxx::connection connection_;
  std::optional<pqxx::nontransaction> statements_;
  std::string usual_lock_wait_;
  std::string limits_;
  socket_handle socket_;
  sql::watchdog watchdog_;
};

}  // namespace troupe::postgres
