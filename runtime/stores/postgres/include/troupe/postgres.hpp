// PostgreSQL as an inbox, and as a sink. Link `troupe::postgres`. docs/inbox.md is the manual.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <pqxx/pqxx>
#include <span>
#include <stop_token>
#include <string>
#include <troupe/context.hpp>
#include <troupe/inbox.hpp>
#include <troupe/outcome.hpp>
#include <troupe/spawn.hpp>
#include <vector>

namespace troupe::postgres {

/// Runs in a transaction on each new connection, one at a time in the whole database: the place to create tables and
/// to prepare statements. While it throws, records wait.
using connect_hook = std::function<void(pqxx::transaction_base&)>;

/// An inbox in the database at `url`, which is anything that libpq takes. It connects only once records arrive.
/// Throws `settings_error` if `url` cannot be parsed.
[[nodiscard]] troupe::inbox inbox(std::string url, inbox_options options = {}, connect_hook on_connect = {});

/// The transaction that the record's id is in. Use it only during this attempt, and leave it to Troupe to end it.
/// Throws `settings_error` unless the route has a PostgreSQL inbox.
[[nodiscard]] pqxx::transaction_base& transaction(context& attempt);

/// An item of an upsert sink: the values of `key`, then of `columns`, in PostgreSQL's text form, or null.
using row = std::vector<std::optional<std::string>>;

/// Where an upsert sink writes. Names are quoted, so their case matters. New fields are only ever added at the end.
struct upsert_options {
  std::string table{};                 ///< It must exist.
  std::vector<std::string> key{};      ///< The columns of one of its unique indexes.
  std::vector<std::string> columns{};  ///< The others to write. With none, a row that exists is left alone.
  std::string schema{};                ///< Left empty, the search path decides.
  /// A write that takes longer is given up, and tried again.
  std::chrono::milliseconds timeout = std::chrono::minutes{1};
};

/// The sink actor that `upsert` spawns.
class upserter {
 public:
  /// Connects at the first write. Throws `settings_error` for a mistake in either argument.
  upserter(const std::string& url, upsert_options options);
  upserter(const upserter&) = delete;
  upserter& operator=(const upserter&) = delete;
  upserter(upserter&&) = delete;
  upserter& operator=(upserter&&) = delete;
  ~upserter();

  /// Writes all of `batch` or nothing. The last row of each key wins. What no row is to blame for is `unavailable`.
  outcome write(std::span<const row> batch, const std::stop_token& stop = {});

 private:
  struct state;
  std::unique_ptr<state> state_;
};

/// For `sink<row>`: inserts rows, or updates those whose key exists. Throws as `upserter`'s constructor does.
[[nodiscard]] spawner<upserter> upsert(std::string url, upsert_options options);

}  // namespace troupe::postgres
