// A PostgreSQL schema of one test's own.
#pragma once

#include <troupe/postgres.hpp>

#include "stores/sql_fixture.hpp"
#include "support/servers.hpp"

namespace troupe::test {

/// It stays until the server's data is deleted.
struct postgres_database {
  explicit postgres_database(const std::string& server = postgres_url())
      : url{fmt::format("{}?application_name={}&options=-csearch_path%3D{}", server, name, name)} {
    query(fmt::format("CREATE SCHEMA {}; {}", name, create_effects));
  }

  [[nodiscard]] troupe::inbox inbox(inbox_options options = {}) const {
    return postgres::inbox(url, std::move(options));
  }

  static void run(context& attempt, const std::string& sql) { postgres::transaction(attempt).exec(sql); }

  /// Runs `sql` on a connection of its own. Returns the first column, joined by spaces.
  std::string query(const std::string& sql) const {
    pqxx::connection connection{url};
    std::vector<std::string> values;
    for (const auto& found : pqxx::nontransaction{connection}.exec(sql)) values.emplace_back(found[0].c_str());
    return fmt::to_string(fmt::join(values, " "));
  }

  [[nodiscard]] std::string effects() const { return query("SELECT name FROM effects ORDER BY name"); }

  /// Whether one of this test's connections waits for a lock.
  [[nodiscard]] bool has_waiter() const {
    return !query("SELECT pid FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND application_name = '" + name +
                  "'")
                .empty();
  }

  static constexpr const char* two_days_ago = "now() - interval '2 days'";
  static constexpr const char* version_1 = "postgres-1.sql";

  std::string name = unique_name();
  std::string url;  ///< It ends in its `options`, so a test can append more.
};

}  // namespace troupe::test
