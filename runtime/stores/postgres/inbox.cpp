// The inbox: ids are inserted at the claim, and each record's work has a savepoint.
#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <stdexcept>
#include <troupe/postgres.hpp>
#include <troupe/settings.hpp>
#include <utility>

#include "../sql/format.hpp"
#include "address.hpp"
#include "session.hpp"
#include "tables.hpp"

namespace troupe::postgres {
namespace {

// A handler's own COMMIT would store the ids of records that have not run. This cursor is evaluated by any commit that
// does not close it first, and fails.
constexpr const char* start_work =
    "DECLARE troupe_guard CURSOR WITH HOLD FOR SELECT current_setting('a handler must not commit; Troupe does');"
    "SAVEPOINT troupe_record;";

// From the first kept record on, others may be waiting for its locks. Rather than wait in turn, perhaps for the second
// that it takes to find a deadlock, the transaction meets a conflict and commits what it has.
constexpr const char* keep_first = "RELEASE troupe_record; SET LOCAL lock_timeout = '2ms'; SAVEPOINT troupe_record";
constexpr const char* keep_next = "RELEASE troupe_record; SAVEPOINT troupe_record";

// Each record is a subtransaction. With more than these in one transaction, every snapshot on the server overflows.
constexpr std::size_t cached_subtransactions = 64;

constexpr std::string_view lock_timeout = "55P03";
constexpr std::string_view in_failed_transaction = "25P02";

// Bytes travel as hex literals, because a round trip with parameters can hold only one statement.
std::string literal(std::string_view bytes) {
  return fmt::format(R"(E'\\x{}')", absl::BytesToHexString({bytes.data(), bytes.size()}));
}

template <class Range>
std::string array_of(const Range& all) {
  const auto append = [](std::string* text, const std::string& each) { *text += literal(each); };
  return fmt::format("ARRAY[{}]::bytea[]", absl::StrJoin(all, ",", append));
}

std::string from_hex(const pqxx::field& hex) { return absl::HexStringToBytes(hex.c_str()); }

// A used-up sequence, an object that is not ready, or a missing schema, table, column or right fails good records too.
// So does a pooler that has a prepared statement on another connection.
// A security policy's refusal of one row has the SQLSTATE of a missing right, so only the message tells them apart.
bool is_schemas_fault(const std::exception_ptr& error) {
  constexpr std::array<std::string_view, 7> states{"2200H", "55000", "3F000", "42P01", "42703", "26000", "42P05"};
  try {
    std::rethrow_exception(error);
  } catch (const pqxx::insufficient_privilege& refused) {
    return std::string_view{refused.what()}.find("permission denied") != std::string_view::npos;
  } catch (const std::exception& other) {
    return std::ranges::find(states, sqlstate(other)) != states.end();
  } catch (...) {
    return false;
  }
}

class store final : public inbox_store {
 public:
  store(const std::string& address, const inbox_scope& scope, const connect_hook& on_connect)
      : database_{address, scope.deadline},
        scope_{prepare_tables(database_, scope, on_connect)},
        // Timestamps have a range, and "for ever" is outside it.
        retention_{std::min<std::chrono::milliseconds>(scope.retention, std::chrono::years{1'000})} {}

  [[nodiscard]] pqxx::transaction_base& transaction() { return database_.statements(); }

  std::vector<inbox_claim> claim(std::span<const std::string> ids) override {
    unkept_.clear();
    outboxes_.clear();
    kept_any_ = false;
    const std::set<std::string> busy = insert(ids);

    std::vector<std::string> duplicates;
    for (const std::string& id : ids) {
      if (!unkept_.contains(id) && !busy.contains(id)) duplicates.push_back(id);
    }
    std::map<std::string, std::string> stored;
    for (const auto& found : database_.run(database_.usual_lock_wait() + start_work + select_outboxes(duplicates))) {
      stored.emplace(from_hex(found[0]), from_hex(found[1]));
    }

    std::vector<inbox_claim> answers;
    for (const std::string& id : ids) {
      if (unkept_.contains(id)) {
        answers.push_back({inbox_claim::kind::granted});
      } else if (busy.contains(id)) {
        answers.push_back({inbox_claim::kind::busy});
      } else {
        answers.push_back({inbox_claim::kind::duplicate, std::move(stored[id])});
      }
    }
    return answers;
  }

  void keep(const std::string& id, std::string_view outbox) override {
    try {
      database_.run(kept_any_ ? keep_next : keep_first);
    } catch (const pqxx::sql_error& error) {
      if (sqlstate(error) != in_failed_transaction) throw;
      // What it caught may have been the short lock timeout. It is charged only if it fails without that.
      if (kept_any_) throw pqxx::transaction_rollback{"a statement failed in a shared transaction"};
      throw std::runtime_error{
          "the handler went on after a failed statement, so its work cannot commit; let the "
          "exception pass, or put a savepoint around the statement"};
    }
    kept_any_ = true;
    unkept_.erase(id);
    if (!outbox.empty()) outboxes_.push_back(fmt::format("({},{},{})", scope_, literal(id), literal(outbox)));
  }

  void undo() override {
    database_.renew_statements();
    database_.run("ROLLBACK TO troupe_record");
  }

  void commit() override {
    std::string sql = "ROLLBACK TO troupe_record; RELEASE troupe_record;" + database_.usual_lock_wait();
    if (!unkept_.empty()) sql += fmt::format("DELETE FROM troupe_inbox WHERE {};", among(unkept_));
    if (!outboxes_.empty()) {
      sql += fmt::format(
          "INSERT INTO troupe_outbox (scope, id, outputs) VALUES {} "
          "ON CONFLICT (scope, id) DO UPDATE SET outputs = excluded.outputs;",
          fmt::join(outboxes_, ","));
    }
    database_.commit(sql + "CLOSE troupe_guard");
  }

  void rollback() override { database_.rollback(); }

  void forget_outboxes(std::span<const std::string> ids) override {
    database_.run_alone("DELETE FROM troupe_outbox WHERE " + among(ids));
  }

  bool prune() override {
    const pqxx::result deleted = database_.run_alone(fmt::format(R"(
      WITH ids AS (
        DELETE FROM troupe_inbox WHERE scope = {0} AND id = ANY (ARRAY(
          SELECT id FROM troupe_inbox WHERE scope = {0} AND seen < now() - interval '1 millisecond' * {1}
          ORDER BY seen LIMIT {2} FOR UPDATE SKIP LOCKED))
        RETURNING id),
      outboxes AS (DELETE FROM troupe_outbox WHERE scope = {0} AND id = ANY (ARRAY(TABLE ids)))
      SELECT count(*) FROM ids)",
                                                                 scope_, retention_.count(), sql::prune_step));
    return deleted[0][0].as<int>() == sql::prune_step;
  }

  [[nodiscard]] store_fault diagnose(const std::exception_ptr& error) const override {
    return is_schemas_fault(error) ? store_fault::unavailable : database_.diagnose(error);
  }

 private:
  template <class Range>
  [[nodiscard]] std::string among(const Range& ids) const {
    return fmt::format("scope = {} AND id = ANY ({})", scope_, array_of(ids));
  }

  [[nodiscard]] std::string select_outboxes(const std::vector<std::string>& ids) const {
    if (ids.empty()) return {};
    return "SELECT encode(id, 'hex'), encode(outputs, 'hex') FROM troupe_outbox WHERE " + among(ids);
  }

  // Sorted, so that two claims cannot deadlock. It waits for any open transaction that has inserted one of the ids.
  [[nodiscard]] std::string insertion(std::span<const std::string> ids) const {
    return fmt::format(
        "INSERT INTO troupe_inbox (scope, id) SELECT {}, id FROM unnest({}) AS id ORDER BY id "
        "ON CONFLICT DO NOTHING RETURNING encode(id, 'hex')",
        scope_, array_of(ids));
  }

  // False if another transaction was in the way.
  template <class Statement>
  bool grant(Statement inserted) {
    try {
      for (const auto& each : inserted()) unkept_.insert(from_hex(each[0]));
      return true;
    } catch (const pqxx::sql_error& error) {
      if (sqlstate(error) != lock_timeout) throw;
      return false;
    }
  }

  // Begins the transaction, and returns the ids that are busy. A live owner commits within the first wait. Behind a
  // frozen one, the ids are tried one by one, so that only its own records wait.
  std::set<std::string> insert(std::span<const std::string> ids) {
    if (grant([&] { return database_.begin("SET LOCAL lock_timeout = '100ms';" + insertion(ids)); })) return {};
    database_.rollback();
    database_.begin("SET LOCAL lock_timeout = '1ms'");
    std::set<std::string> busy;
    for (const std::string& id : ids) {
      if (!grant([&] { return database_.run("SAVEPOINT troupe_id;" + insertion({&id, 1})); })) {
        database_.run("ROLLBACK TO troupe_id");
        busy.insert(id);
      }
      database_.run("RELEASE troupe_id");
    }
    return busy;
  }

  session database_;
  int scope_;
  std::chrono::milliseconds retention_;
  std::set<std::string> unkept_;       // Inserted by this transaction, and deleted again before it commits.
  std::vector<std::string> outboxes_;  // Rows for troupe_outbox, as SQL.
  bool kept_any_ = false;
};

}  // namespace

troupe::inbox inbox(std::string url, inbox_options options, connect_hook on_connect) {
  return {[address = connection_string(url), hook = std::move(on_connect)](const inbox_scope& scope) {
            return std::make_unique<store>(address, scope, hook);
          },
          std::move(options), cached_subtransactions};
}

pqxx::transaction_base& transaction(context& attempt) {
  auto* ours = dynamic_cast<store*>(&attempt.inbox());
  if (ours == nullptr) {
    throw settings_error{{"this route's inbox is not in PostgreSQL; make it with troupe::postgres::inbox"}};
  }
  return ours->transaction();
}

}  // namespace troupe::postgres
