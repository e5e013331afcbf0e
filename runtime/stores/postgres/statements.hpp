// The SQL of an upsert sink.
#pragma once

#include <span>
#include <string>
#include <troupe/postgres.hpp>
#include <vector>

#include "session.hpp"

namespace troupe::postgres {

/// Writes statements for one table. Each ends in a semicolon. Throws `pqxx::argument_error` for text that is not in the
/// connection's encoding.
class statements {
 public:
  /// Both must outlive it.
  statements(session& database, const upsert_options& options);

  /// The table's name, quoted.
  [[nodiscard]] const std::string& table() const { return table_; }

  /// Applies `batch` in order, with a statement for each run of rows and of deletions.
  [[nodiscard]] std::string apply(std::span<const change> batch) const;
  /// Parses and plans what `apply` would run, which converts each value to its column's type, and runs nothing.
  [[nodiscard]] std::string plan(std::span<const change> batch) const;
  /// Runs the kinds of statement that `batch` needs, on no row.
  [[nodiscard]] std::string without_rows(std::span<const change> batch) const;
  /// Selects a row if the table has the key of `one`.
  [[nodiscard]] std::string find(const change& one) const;
  /// Selects any `count` of the table's rows, as the sink would be given them.
  [[nodiscard]] std::string sample(int count) const;

 private:
  [[nodiscard]] std::vector<std::string> in_order(std::span<const change> batch) const;
  [[nodiscard]] std::string insertion(const std::string& source) const;
  [[nodiscard]] std::string values_of(std::span<const change> run) const;
  [[nodiscard]] std::string keys_of(std::span<const change> run) const;

  session& database_;
  std::string table_;
  std::vector<std::string> key_;
  std::vector<std::string> all_;  // The key's columns, then the others.
};

}  // namespace troupe::postgres
