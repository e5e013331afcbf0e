// The upsert sink: one INSERT ... ON CONFLICT for each batch.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <troupe/postgres.hpp>
#include <troupe/settings.hpp>
#include <utility>

#include "address.hpp"
#include "session.hpp"

namespace troupe::postgres {
namespace {

void check(const upsert_options& options) {
  std::vector<std::string> problems;
  if (options.table.empty()) problems.emplace_back("an upsert sink needs a table");
  if (options.key.empty()) problems.emplace_back("an upsert sink needs a key: the columns of a unique index");
  if (options.timeout.count() <= 0) {
    problems.push_back(fmt::format("an upsert sink's timeout ({} ms) must be above 0", options.timeout.count()));
  }
  std::set<std::string> seen;
  for (const auto* names : {&options.key, &options.columns}) {
    for (const std::string& name : *names) {
      if (seen.insert(name).second) continue;
      problems.push_back(fmt::format("an upsert sink names the column {:?} twice; put it in key or in columns", name));
    }
  }
  if (!problems.empty()) throw settings_error{std::move(problems)};
}

// What PostgreSQL would not notice: a null key conflicts with nothing, and libpq cuts a text at a zero byte.
std::optional<std::string> flaw_of(const row& values, const upsert_options& options) {
  const std::size_t width = options.key.size() + options.columns.size();
  if (values.size() != width) {
    return fmt::format("a row for {:?} has {} values, and needs {}", options.table, values.size(), width);
  }
  for (std::size_t at = 0; at < width; ++at) {
    const bool in_key = at < options.key.size();
    const std::string& column = in_key ? options.key[at] : options.columns[at - options.key.size()];
    if (in_key && !values[at]) return fmt::format("the key column {:?} is null", column);
    if (values[at] && values[at]->find('\0') != std::string::npos) {
      return fmt::format("the value for {:?} has a zero byte; write bytes as \\x and hex", column);
    }
  }
  return std::nullopt;
}

// One statement cannot change a row twice. Sorting by key also keeps two writers from deadlocking.
std::string values_of(std::span<const row> batch, std::size_t key_width, pqxx::transaction_base& quoter) {
  std::map<row, const row*> latest;
  for (const row& each : batch)
    latest[row{each.begin(), each.begin() + static_cast<std::ptrdiff_t>(key_width)}] = &each;
  std::vector<std::string> tuples;
  for (const auto& [key, values] : latest) {
    std::vector<std::string> literals;
    for (const auto& value : *values) literals.push_back(value ? quoter.quote(*value) : "NULL");
    tuples.push_back(fmt::format("({})", fmt::join(literals, ",")));
  }
  return fmt::to_string(fmt::join(tuples, ","));
}

std::string statement(std::span<const row> batch, const upsert_options& options, pqxx::transaction_base& quoter) {
  std::vector<std::string> key;
  for (const std::string& name : options.key) key.push_back(quoter.quote_name(name));
  std::vector<std::string> all = key;
  std::vector<std::string> updates;
  for (const std::string& name : options.columns) {
    all.push_back(quoter.quote_name(name));
    updates.push_back(fmt::format("{0} = excluded.{0}", all.back()));
  }
  return fmt::format("INSERT INTO {}{} ({}) VALUES {} ON CONFLICT ({}) DO {}{}",
                     options.schema.empty() ? "" : quoter.quote_name(options.schema) + ".",
                     quoter.quote_name(options.table), fmt::join(all, ","), values_of(batch, key.size(), quoter),
                     fmt::join(key, ","), updates.empty() ? "NOTHING" : "UPDATE SET ", fmt::join(updates, ","));
}

// A missing table, column, index or right, or a timeout, is the same for every row, so none is charged for it.
bool blames_no_row(const std::exception& error) {
  const std::string_view state = sqlstate(error);
  return state.starts_with("42") || state.starts_with("3F") || state == "57014" ||
         dynamic_cast<const pqxx::insufficient_privilege*>(&error) != nullptr;
}

}  // namespace

struct upserter::state {
  std::string address;
  upsert_options options;
  std::optional<session> database;

  // Leaves no transaction open.
  outcome judge(const std::exception& error) {
    const store_fault fault = database ? database->diagnose(std::current_exception()) : store_fault::unavailable;
    try {
      if (fault != store_fault::unavailable) database->rollback();
    } catch (const std::exception& lost) {
      database.reset();
      return unavailable(lost.what());
    }
    if (fault == store_fault::unavailable) database.reset();
    if (fault != store_fault::none || blames_no_row(error)) return unavailable(error.what());
    // A constraint may be met later, but a value will never fit its type.
    const bool hopeless =
        sqlstate(error).starts_with("22") || dynamic_cast<const pqxx::argument_error*>(&error) != nullptr;
    return hopeless ? reject(error.what()) : retry(error.what());
  }
};

upserter::upserter(const std::string& url, upsert_options options) : state_{std::make_unique<state>()} {
  check(options);
  state_->address = connection_string(url);
  state_->options = std::move(options);
}

upserter::~upserter() = default;

outcome upserter::write(std::span<const row> batch, const std::stop_token& stop) {
  if (batch.empty()) return done;
  for (const row& each : batch) {
    if (auto flaw = flaw_of(each, state_->options)) return reject(*std::move(flaw));
  }
  try {
    if (!state_->database) state_->database.emplace(state_->address, state_->options.timeout);
    session& database = *state_->database;
    const std::stop_callback give_up{stop, [&] { database.cut(); }};
    // The commit is sent apart, so that a write that was given up cannot land later, over newer rows.
    database.begin(statement(batch, state_->options, database.statements()));
    database.commit("SELECT");
    return done;
  } catch (const std::exception& error) {
    return state_->judge(error);
  }
}

spawner<upserter> upsert(std::string url, upsert_options options) {
  const upserter checked{url, options};
  return spawn<upserter>(std::move(url), std::move(options));
}

}  // namespace troupe::postgres
