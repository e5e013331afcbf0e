// Creates the inbox's tables and checks their version.
#pragma once

#include <troupe/postgres.hpp>

#include "session.hpp"

namespace troupe::postgres {

/// Creates what is missing, runs `on_connect`, and returns the number that stands for `scope` in the tables. Any number
/// of processes may call it at once. With the tables there, it needs no right to create any.
[[nodiscard]] int prepare_tables(session& database, const inbox_scope& scope, const connect_hook& on_connect);

}  // namespace troupe::postgres
