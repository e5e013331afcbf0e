// PostgreSQL as an inbox, and as a sink. Link `troupe::postgres`. docs/guide/inbox.md is the manual.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <pqxx/pqxx>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <troupe/context.hpp>
#include <troupe/inbox.hpp>
#include <troupe/outcome.hpp>
#include <troupe/spawn.hpp>
#include <utility>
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

/// `value` as a statement's parameter. Throws `std::invalid_argument` if it has a zero byte, which PostgreSQL's text
/// cannot hold, and at which libpq would silently cut it.
[[nodiscard]] std::string text(std::string_view value);

/// `value` as a parameter, or a value in a `row`, for a `bytea` column. It keeps every byte.
[[nodiscard]] std::string bytea(std::string_view value);

/// An item of an upsert sink: the values of `key`, then of `columns`, in PostgreSQL's text form, or null.
using row = std::vector<std::optional<std::string>>;

/// An item of an upsert sink that deletes too. Make one with `put` or `erase`.
struct change {
  row values{};          ///< A whole row, or only the values of `key` if it deletes.
  bool deletes = false;  ///< Whether the row is to go.
};

/// Inserts `values`, or updates the row that has their key.
[[nodiscard]] inline change put(row values) { return {std::move(values), false}; }

/// Deletes the row that has `key`, if there is one.
[[nodiscard]] inline change erase(row key) { return {std::move(key), true}; }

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

  /// Writes all of `batch` or nothing. The last row of each key wins. A failure is `unavailable` unless there is
  /// evidence against a row, which it seeks in a transaction that is rolled back.
  outcome write(std::span<const row> batch, const std::stop_token& stop = {});
  /// Likewise, with rows and deletions taking effect in the order of `batch`.
  outcome write(std::span<const change> batch, const std::stop_token& stop = {});

 private:
  struct state;
  std::unique_ptr<state> state_;
};

/// For `sink<row>`: inserts rows, or updates those whose key exists. For `sink<change>`: deletes too. Throws as
/// `upserter`'s constructor does.
[[nodiscard]] spawner<upserter> upsert(std::string url, upsert_options options);

}  // namespace troupe::postgres
