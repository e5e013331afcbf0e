#include "blame.hpp"

#include <fmt/format.h>

#include <optional>
#include <utility>
#include <vector>

#include "statements.hpp"

namespace troupe::postgres {
namespace {

// These bound the work of one inquiry. The next goes on with the witnesses that are left.
constexpr int witnesses_tried = 32;
constexpr int stored_rows_tried = 4;

// libpqxx keeps none of an error's fields, so the server reads them. It finds the columns of the constraint, index or
// domain that the statement {0} violates, and compares them with the sink's, {1}. Only a missing partition fails a
// check that has no name.
constexpr std::string_view read_violation = R"(
  DECLARE state text; space text; owner text; rule text; field text; kind text; relation oid;
  BEGIN
    EXECUTE {0};
  EXCEPTION WHEN integrity_constraint_violation THEN
    GET STACKED DIAGNOSTICS state = RETURNED_SQLSTATE, space = SCHEMA_NAME, owner = TABLE_NAME,
      rule = CONSTRAINT_NAME, field = COLUMN_NAME, kind = PG_DATATYPE_NAME;
    SELECT c.oid INTO relation FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
      WHERE nspname = space AND relname = owner;
    PERFORM set_config('troupe.violation', CASE
      WHEN state = '23514' AND rule = '' AND owner <> '' THEN 'partition'
      WHEN state = '23503' AND {2} THEN 'row'
      WHEN EXISTS (SELECT FROM pg_attribute WHERE attname = ANY (ARRAY[{1}]::name[]) AND (
        attrelid = to_regclass({3}) AND atttypid IN (SELECT oid FROM pg_type WHERE typname = kind)
        OR attrelid = relation AND (attname = field
          OR attnum IN (SELECT unnest(conkey) FROM pg_constraint WHERE conrelid = relation AND conname = rule)
          OR attnum IN (SELECT unnest(indkey) FROM pg_index JOIN pg_class c ON c.oid = indexrelid
                        WHERE indrelid = relation AND relname = rule)))) THEN 'row'
      END, true);
  END)";

constexpr const char* check_deferred = "SET CONSTRAINTS ALL IMMEDIATE;";

class inquiry {
 public:
  inquiry(session& database, const upsert_options& options, std::deque<change>& witnesses)
      : database_{database}, options_{options}, sql_{database, options}, witnesses_{witnesses} {}

  outcome judge(std::span<const change> batch, const std::string& why) {
    database_.begin("SAVEPOINT troupe_trial");
    const auto fails_without_rows = [&] { return failure_of([&] { database_.run(sql_.without_rows(batch)); }); };
    if (auto broken = fails_without_rows()) return unavailable(*std::move(broken));
    // The lock that this takes keeps the table as it is until the inquiry ends.
    database_.run(sql_.without_rows(batch) + "SAVEPOINT troupe_trial");
    if (witnesses_.empty()) witnesses_.assign(batch.rbegin(), batch.rend());
    if (auto unfit = failure_of([&] { database_.run(sql_.plan(batch)); })) {
      // A right may have been revoked meanwhile.
      return fails_without_rows() ? unavailable(*std::move(unfit)) : reject(*std::move(unfit));
    }
    if (!failure_to_apply(batch)) return unavailable(why);

    std::span<const change> suspects = batch;
    while (suspects.size() > 1) {
      const auto front = suspects.first(suspects.size() / 2);
      suspects = failure_to_apply(front) ? front : suspects.subspan(front.size());
    }
    const std::optional<std::string> alone = failure_to_apply(suspects);
    if (!alone) return batch.size() > 1 ? retry(why) : unavailable(why);  // Only together do they fail.

    const std::string violation = violated_by(suspects.front());
    if (violation == "row") return retry(*alone);
    if (violation != "partition" && another_goes_through(suspects.front()) && failure_to_apply(suspects)) {
      return retry(*alone);
    }
    // The status gives this for the batch's first record, so it says which item is meant.
    const std::string which = batch.size() == 1 ? "this item"
                                                : fmt::format("item {} of the {} in this batch",
                                                              suspects.data() - batch.data() + 1, batch.size());
    return unavailable(fmt::format("{} fails, and {}: {}", which,
                                   violation == "partition" ? "needs a partition of the table"
                                                            : "the table takes no other like it, so check the table",
                                   *alone));
  }

 private:
  // Runs `trial` and undoes it.
  template <class Trial>
  std::optional<std::string> failure_of(Trial trial) {
    std::optional<std::string> failure;
    try {
      trial();
    } catch (const std::exception& error) {
      if (is_outage(database_, error)) throw;
      failure = error.what();
    }
    database_.run("ROLLBACK TO troupe_trial");
    return failure;
  }

  std::optional<std::string> failure_to_apply(std::span<const change> items) {
    return failure_of([&] { database_.run(sql_.apply(items) + check_deferred); });
  }

  // "row" if `suspect` violates a constraint on its own values, "partition" if it has none, and otherwise nothing.
  std::string violated_by(const change& suspect) {
    const auto quoted = [&](const std::string& text) { return database_.statements().quote(text); };
    std::vector<std::string> columns;
    for (const auto* names : {&options_.key, &options_.columns}) {
      for (const std::string& name : *names) columns.push_back(quoted(name));
    }
    const std::string block = fmt::format(read_violation, quoted(sql_.apply({&suspect, 1}) + check_deferred),
                                          fmt::join(columns, ","), suspect.deletes, quoted(sql_.table()));
    std::string found;
    failure_of([&] {
      found = database_.run("DO " + quoted(block) + ";SELECT current_setting('troupe.violation', true)")[0][0].c_str();
    });
    return found;
  }

  bool another_goes_through(const change& suspect) {
    bool stored = false;
    if (failure_of([&] { stored = is_stored(suspect); })) return false;
    for (int tries = 0; tries < witnesses_tried && !witnesses_.empty(); ++tries, witnesses_.pop_front()) {
      if (goes_through(witnesses_.front(), suspect.deletes, stored)) return true;
    }
    pqxx::result rows;
    failure_of([&] { rows = database_.run(sql_.sample(stored_rows_tried)); });
    for (const auto& each : rows) {
      change witness;
      for (const auto& value : each) {
        witness.values.push_back(value.is_null() ? std::nullopt : std::optional<std::string>{value.c_str()});
      }
      if (goes_through(witness, suspect.deletes, stored)) return true;
    }
    return false;
  }

  // Inserts, updates and deletions meet different triggers and policies, so a witness must do what the suspect does.
  // Its key is first made as present, or as absent, as the suspect's.
  bool goes_through(const change& witness, bool deletes, bool stored) {
    if (witness.deletes && !deletes) return false;
    const change removal = erase({witness.values.begin(), witness.values.begin() + std::ssize(options_.key)});
    bool alike = false;
    const auto trial = [&] {
      alike = is_stored(witness) == stored;
      if (!alike) {
        database_.run(sql_.apply({stored ? &witness : &removal, 1}));
        alike = is_stored(witness) == stored;
      }
      database_.run(sql_.apply({deletes ? &removal : &witness, 1}) + check_deferred);
    };
    return !failure_of(trial) && alike;
  }

  bool is_stored(const change& item) { return !database_.run(sql_.find(item)).empty(); }

  session& database_;
  const upsert_options& options_;
  statements sql_;
  std::deque<change>& witnesses_;
};

}  // namespace

bool is_outage(const session& database, const std::exception& error) {
  const std::string_view state = sqlstate(error);
  if (database.lost() || state == "57014") return true;
  // One row can exceed a configured limit, or raise class 08 on a connection that still works. libpqxx reports all of
  // that class as a broken connection.
  if (state == "53400" || dynamic_cast<const pqxx::broken_connection*>(&error) != nullptr) return false;
  return database.diagnose(std::current_exception()) != store_fault::none;
}

outcome assign_blame(session& database, const upsert_options& options, std::span<const change> batch,
                     const std::string& why, std::deque<change>& witnesses) {
  outcome answer = inquiry{database, options, witnesses}.judge(batch, why);
  database.rollback();
  return answer;
}

}  // namespace troupe::postgres
