// Finds out by experiment whether a row or the table made an upsert fail. One SQLSTATE can mean either.
#pragma once

#include <deque>
#include <exception>
#include <span>
#include <string>
#include <troupe/postgres.hpp>

#include "session.hpp"

namespace troupe::postgres {

/// Whether `error`, which is being handled, comes and goes with the server's state, so that no experiment is evidence.
[[nodiscard]] bool is_outage(const session& database, const std::exception& error);

/// The answer for a `batch` that failed with `why`. Its experiments run in a transaction that it rolls back.
/// `witnesses` carries items to compare with from one call to the next, since a batch that is split loses sight of its
/// other halves. Throws if an outage intervenes; close the connection then.
[[nodiscard]] outcome assign_blame(session& database, const upsert_options& options, std::span<const change> batch,
                                   const std::string& why, std::deque<change>& witnesses);

}  // namespace troupe::postgres
