#include "statements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace troupe::postgres {
namespace {

// The planner's time grows faster than the length of an OR.
constexpr std::size_t keys_per_delete = 200;

}  // namespace

statements::statements(session& database, const upsert_options& options) : database_{database} {
  const auto quoted = [&](const std::string& name) { return database.statements().quote_name(name); };
  table_ = (options.schema.empty() ? "" : quoted(options.schema) + ".") + quoted(options.table);
  for (const std::string& name : options.key) key_.push_back(quoted(name));
  all_ = key_;
  for (const std::string& name : options.columns) all_.push_back(quoted(name));
}

std::string statements::apply(std::span<const change> batch) const {
  return fmt::to_string(fmt::join(in_order(batch), ""));
}

std::string statements::plan(std::span<const change> batch) const {
  return fmt::format("EXPLAIN {}", fmt::join(in_order(batch), "EXPLAIN "));
}

std::string statements::without_rows(std::span<const change> batch) const {
  std::string sql;
  if (!std::ranges::all_of(batch, &change::deletes)) {
    sql =
        insertion(fmt::format("SELECT {} WHERE false", fmt::join(std::vector<std::string>(all_.size(), "NULL"), ",")));
  }
  if (std::ranges::any_of(batch, &change::deletes)) {
    sql += fmt::format("DELETE FROM {} WHERE {} = NULL;", table_, fmt::join(key_, " = NULL AND "));
  }
  return sql;
}

std::string statements::find(const change& one) const {
  return fmt::format("SELECT FROM {} WHERE {};", table_, keys_of({&one, 1}));
}

std::string statements::sample(int count) const {
  return fmt::format("SELECT {} FROM {} LIMIT {};", fmt::join(all_, ","), table_, count);
}

// Nothing moves across a deletion: it may cascade, or free a unique value, and only the server knows which keys are
// equal.
std::vector<std::string> statements::in_order(std::span<const change> batch) const {
  std::vector<std::string> sql;
  while (!batch.empty()) {
    const bool deletes = batch.front().deletes;
    auto length = static_cast<std::size_t>(std::ranges::find(batch, !deletes, &change::deletes) - batch.begin());
    if (deletes) length = std::min(length, keys_per_delete);
    const std::span<const change> run = batch.first(length);
    sql.push_back(deletes ? fmt::format("DELETE FROM {} WHERE {};", table_, keys_of(run)) : insertion(values_of(run)));
    batch = batch.subspan(length);
  }
  return sql;
}

std::string statements::insertion(const std::string& source) const {
  std::vector<std::string> updates;
  for (const std::string& name : std::span{all_}.subspan(key_.size())) {
    updates.push_back(fmt::format("{0} = excluded.{0}", name));
  }
  return fmt::format("INSERT INTO {} ({}) {} ON CONFLICT ({}) DO {}{};", table_, fmt::join(all_, ","), source,
                     fmt::join(key_, ","), updates.empty() ? "NOTHING" : "UPDATE SET ", fmt::join(updates, ","));
}

// One statement cannot change a row twice. Sorting by key also keeps two writers from deadlocking.
std::string statements::values_of(std::span<const change> run) const {
  std::map<row, const change*> latest;
  for (const change& each : run) {
    latest[row{each.values.begin(), each.values.begin() + std::ssize(key_)}] = &each;
  }
  std::vector<std::string> tuples;
  for (const auto& [key, last] : latest) {
    std::vector<std::string> literals;
    for (const auto& value : last->values) literals.push_back(value ? database_.statements().quote(*value) : "NULL");
    tuples.push_back(fmt::format("({})", fmt::join(literals, ",")));
  }
  return fmt::format("VALUES {}", fmt::join(tuples, ","));
}

// Each literal takes its column's type, which those in a VALUES list would not.
std::string statements::keys_of(std::span<const change> run) const {
  std::vector<std::string> matches;
  for (const change& each : run) {
    std::vector<std::string> parts;
    for (std::size_t at = 0; at < key_.size(); ++at) {
      const auto& value = each.values[at];
      parts.push_back(fmt::format("{} = {}", key_[at], value ? database_.statements().quote(*value) : "NULL"));
    }
    matches.push_back(fmt::to_string(fmt::join(parts, " AND ")));
  }
  return fmt::to_string(fmt::join(matches, " OR "));
}

}  // namespace troupe::postgres
