// An inbox in an SQLite file. Link `troupe::sqlite`. docs/guide/inbox.md is the manual.
#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <filesystem>
#include <functional>
#include <troupe/context.hpp>
#include <troupe/inbox.hpp>

namespace troupe::sqlite {

/// Runs in a transaction on each new connection, one at a time for the whole file: the place to create tables. While it
/// throws, records wait.
using connect_hook = std::function<void(SQLite::Database&)>;

/// An inbox in the file at `path`, which is created once records arrive. Actors and processes on one machine may share
/// it, and write in turn. Throws `settings_error` if `path` names no file.
[[nodiscard]] troupe::inbox inbox(std::filesystem::path path, inbox_options options = {}, connect_hook on_connect = {});

/// The connection, inside the transaction that the record's id goes into. Use it and its statements only during this
/// attempt, and leave it to Troupe to end it. Throws `settings_error` unless the route has an SQLite inbox.
[[nodiscard]] SQLite::Database& transaction(context& attempt);

}  // namespace troupe::sqlite
