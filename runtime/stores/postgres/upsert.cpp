// The upsert sink: one transaction for each batch.
#include <fmt/format.h>

#include <deque>
#include <set>
#include <troupe/postgres.hpp>
#include <troupe/settings.hpp>
#include <utility>

#include "address.hpp"
#include "blame.hpp"
#include "session.hpp"
#include "statements.hpp"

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
std::optional<std::string> flaw_of(const change& item, const upsert_options& options) {
  const row& values = item.values;
  const std::size_t width = options.key.size() + (item.deletes ? 0 : options.columns.size());
  if (values.size() != width) {
    return fmt::format("a {} for {:?} has {} values, and needs {}", item.deletes ? "deletion" : "row", options.table,
                       values.size(), width);
  }
  for (std::size_t at = 0; at < width; ++at) {
    const bool in_key = at < options.key.size();
    const std::string& column = in_key ? options.key[at] : options.columns[at - options.key.size()];
    if (in_key && !values[at]) return fmt::format("the key column {:?} is null", column);
    if (values[at] && values[at]->find('\0') != std::string::npos) {
      return fmt::format("the value for {:?} has a zero byte; use a bytea column and troupe::postgres::bytea", column);
    }
  }
  return std::nullopt;
}

}  // namespace

struct upserter::state {
  std::string address;
  upsert_options options;
  std::optional<session> database;
  std::deque<change> witnesses;

  // Leaves no transaction open, unless it throws.
  outcome write(std::span<const change> batch, const std::stop_token& stop) {
    if (!database) database.emplace(address, options.timeout);
    session& connected = *database;
    const std::stop_callback give_up{stop, [&] { connected.cut(); }};
    try {
      // The commit is sent apart, so that a write that was given up cannot land later, over newer rows.
      connected.begin(statements{connected, options}.apply(batch));
      connected.commit("SELECT");
      return done;
    } catch (const std::exception& error) {
      if (is_outage(connected, error)) throw;
      connected.rollback();
      return assign_blame(connected, options, batch, error.what(), witnesses);
    }
  }
};

upserter::upserter(const std::string& url, upsert_options options) : state_{std::make_unique<state>()} {
  check(options);
  state_->address = connection_string(url);
  state_->options = std::move(options);
}

upserter::~upserter() = default;

outcome upserter::write(std::span<const row> batch, const std::stop_token& stop) {
  std::vector<change> changes;
  changes.reserve(batch.size());
  for (const row& each : batch) changes.push_back(put(each));
  return write(changes, stop);
}

outcome upserter::write(std::span<const change> batch, const std::stop_token& stop) {
  if (batch.empty()) return done;
  for (const change& each : batch) {
    if (auto flaw = flaw_of(each, state_->options)) return reject(*std::move(flaw));
  }
  try {
    return state_->write(batch, stop);
  } catch (const std::exception& error) {
    state_->database.reset();
    return unavailable(error.what());
  }
}

spawner<upserter> upsert(std::string url, upsert_options options) {
  const upserter checked{url, options};
  return spawn<upserter>(std::move(url), std::move(options));
}

}  // namespace troupe::postgres
