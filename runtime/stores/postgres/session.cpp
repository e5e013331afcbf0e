#include "session.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

namespace troupe::postgres {
namespace {

// libpqxx 6 would reconnect by itself, and run the rest of a transaction's statements outside it.
void forbid_reconnecting([[maybe_unused]] pqxx::connection& connection) {
#if PQXX_VERSION_MAJOR < 7
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  connection.inhibit_reactivation(true);
#pragma GCC diagnostic pop
#endif
}

store_fault fault_of(std::string_view state) {
  // A lost connection, a standby, an idle transaction that was ended, no resources, a shutdown, an I/O error, and
  // damaged files.
  constexpr std::array outages{"08", "25006", "25P03", "53", "57P", "58", "XX001", "XX002"};
  if (std::ranges::any_of(outages, [&](const char* each) { return state.starts_with(each); })) {
    return store_fault::unavailable;
  }
  return state.starts_with("40") || state == "55P03" ? store_fault::conflict : store_fault::none;
}

}  // namespace

std::string_view sqlstate(const std::exception& error) {
  const auto* failed = dynamic_cast<const pqxx::sql_error*>(&error);
  return failed != nullptr ? std::string_view{failed->sqlstate()} : std::string_view{};
}

socket_handle::socket_handle(int socket) : descriptor_{fcntl(socket, F_DUPFD_CLOEXEC, 0)} {
  if (descriptor_ < 0) throw std::system_error{errno, std::generic_category(), "cannot watch PostgreSQL's socket"};
}

socket_handle::~socket_handle() { close(descriptor_); }

void socket_handle::cut() const noexcept { shutdown(descriptor_, SHUT_RDWR); }

session::session(const std::string& connection_string, std::chrono::milliseconds deadline)
    : connection_{connection_string},
      usual_lock_wait_{fmt::format("SET LOCAL lock_timeout = {};", std::clamp<long>(deadline.count() / 4, 1, 60'000))},
      socket_{connection_.sock()},
      watchdog_{sql::time_limit_for(deadline), [this] { cut(); }} {
  forbid_reconnecting(connection_);
  renew_statements();
  const std::chrono::milliseconds time_limit = sql::time_limit_for(deadline);
  limits_ = fmt::format("{}SET LOCAL idle_in_transaction_session_timeout = {};", usual_lock_wait_, time_limit.count());
  const pqxx::result usual = run_alone(
      "SELECT current_setting('synchronous_commit') = 'off', setting FROM pg_settings WHERE name = "
      "'statement_timeout'");
  // Kafka's offsets move on after a commit, so it must be on disk.
  if (usual[0][0].as<bool>()) limits_ += "SET LOCAL synchronous_commit = on;";
  if (const auto timeout = usual[0][1].as<long>(); timeout == 0 || timeout > time_limit.count()) {
    limits_ += fmt::format("SET LOCAL statement_timeout = {};", time_limit.count());
  }
}

pqxx::result session::begin(const std::string& sql) { return run("BEGIN;" + limits_ + sql); }

pqxx::result session::run(const std::string& sql) {
  watchdog_.arm();
  return statements_->exec(sql);
}

void session::commit(const std::string& sql) {
  run(sql + ";COMMIT");
  watchdog_.disarm();
}

void session::rollback() {
  renew_statements();
  if (connection_.is_open()) run("ROLLBACK");
  watchdog_.disarm();
}

pqxx::result session::run_alone(const std::string& sql) {
  try {
    pqxx::result rows = run("SET TRANSACTION ISOLATION LEVEL READ COMMITTED;" + limits_ + sql);
    watchdog_.disarm();
    return rows;
  } catch (...) {
    watchdog_.disarm();
    throw;
  }
}

store_fault session::diagnose(const std::exception_ptr& error) const {
  if (lost()) return store_fault::unavailable;
  try {
    std::rethrow_exception(error);
  } catch (const pqxx::broken_connection&) {
    return store_fault::unavailable;
  } catch (const pqxx::transaction_rollback&) {  // In libpqxx 6 it has no SQLSTATE.
    return store_fault::conflict;
  } catch (const std::exception& other) {
    return fault_of(sqlstate(other));
  } catch (...) {
    return store_fault::none;
  }
}

}  // namespace troupe::postgres
