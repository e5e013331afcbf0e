// A database in memory, with an inbox and one table of the handler's.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <troupe/context.hpp>
#include <troupe/inbox.hpp>
#include <vector>

#include "testing/cluster/store_faults.hpp"

namespace troupe::testing {

/// It serves one route. Like PostgreSQL with Troupe's settings, it locks the ids of an
/// open transaction, and ends one that outlasts the route's deadline by a second.
class fake_database : private detail::pinned {
 public:
  /// What a transaction keeps, or all have.
  struct contents {
    std::map<std::string, std::string> ids;  ///< With their outboxes.
    std::vector<std::string> rows;
  };

  /// `hook` is for the connections that this inbox opens, beside `on_call`.
  [[nodiscard]] troupe::inbox inbox(inbox_options options = {}, const store_hook& hook = nullptr);
  /// A handler's statement.
  static void insert(context& ctx, std::string_view row);

  contents stored;
  std::function<timestamp()> clock = [] { return timestamp{}; };
  store_hook on_call;
  /// Sees each transaction just before it commits, and may throw.
  std::function<void(const contents&)> on_commit;

 private:
  class connection;

  using lock_table = std::map<std::string, connection*>;

  std::shared_ptr<lock_table> locks_ =
      std::make_shared<lock_table>();  // A connection may be closed after the database has gone.
  std::multimap<timestamp, std::string> by_age_;
};

}  // namespace troupe::testing
