// An SQLite file of one test's own.
#pragma once

#include <filesystem>
#include <troupe/sqlite.hpp>

#include "stores/sql_fixture.hpp"

namespace troupe::test {

/// It is deleted with this object.
struct sqlite_database : detail::pinned {
  sqlite_database() {
    std::filesystem::create_directory(path.parent_path());
    query(create_effects);
  }
  ~sqlite_database() override { std::filesystem::remove_all(path.parent_path()); }

  [[nodiscard]] troupe::inbox inbox(inbox_options options = {}) const {
    return sqlite::inbox(path, std::move(options));
  }

  static void run(context& attempt, const std::string& sql) { sqlite::transaction(attempt).exec(sql); }

  /// Runs `sql` on a connection of its own. Of a SELECT, returns the first column, joined by spaces.
  std::string query(const std::string& sql) const {
    SQLite::Database database{path.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE, 60'000};
    std::vector<std::string> values;
    if (sql.starts_with("SELECT")) {
      for (SQLite::Statement rows{database, sql}; rows.executeStep();) values.push_back(rows.getColumn(0).getString());
    } else {
      database.exec(sql);
    }
    return fmt::to_string(fmt::join(values, " "));
  }

  [[nodiscard]] std::string effects() const { return query("SELECT name FROM effects ORDER BY name"); }

  static constexpr const char* two_days_ago = "strftime('%s', 'now', '-2 days') * 1000";
  static constexpr const char* version_1 = "sqlite-1.sql";

  std::filesystem::path path = std::filesystem::temp_directory_path() / unique_name() / "inbox.db";
};

}  // namespace troupe::test
