// The inbox: the file's write lock is the claim, and each record's work and id have a savepoint.
#include <sqlite3.h>

#include <cstdint>
#include <stdexcept>
#include <troupe/settings.hpp>
#include <troupe/sqlite.hpp>
#include <utility>

#include "../sql/format.hpp"
#include "session.hpp"

namespace troupe::sqlite {
namespace {

// PRAGMA user_version is left to the application, whose tables share the file.
constexpr const char* version_1 = R"(
  CREATE TABLE troupe_inbox_version (version INTEGER PRIMARY KEY);
  INSERT INTO troupe_inbox_version VALUES (1);
  CREATE TABLE troupe_inbox_scopes (
    scope INTEGER PRIMARY KEY, group_id TEXT NOT NULL, route TEXT NOT NULL, UNIQUE (group_id, route));
  CREATE TABLE troupe_inbox (scope INTEGER, id BLOB, seen INTEGER NOT NULL, PRIMARY KEY (scope, id)) WITHOUT ROWID;
  CREATE INDEX troupe_inbox_by_age ON troupe_inbox (scope, seen);
  CREATE TABLE troupe_outbox (scope INTEGER, id BLOB, outputs BLOB NOT NULL, PRIMARY KEY (scope, id)))";

// Returns the number that stands for `scope` in the tables.
std::int64_t prepare_tables(session& file, const inbox_scope& scope, const connect_hook& on_connect) {
  SQLite::Database& database = file.database();
  file.begin();
  if (!database.tableExists("troupe_inbox_version")) database.exec(version_1);
  sql::check_version(database.execAndGet("SELECT max(version) FROM troupe_inbox_version").getInt());
  SQLite::Statement named{database,
                          "INSERT INTO troupe_inbox_scopes (group_id, route) VALUES (?, ?) "
                          "ON CONFLICT DO UPDATE SET route = route RETURNING scope"};
  named.bind(1, scope.group);
  named.bind(2, scope.route);
  named.executeStep();
  const std::int64_t number = named.getColumn(0).getInt64();
  named.reset();
  if (on_connect) on_connect(database);
  file.commit();
  return number;
}

std::int64_t now_ms() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()).time_since_epoch().count();
}

void bind_bytes(SQLite::Statement& statement, int index, std::string_view bytes) {
  statement.bind(index, static_cast<const void*>(bytes.data()), static_cast<int>(bytes.size()));
}

SQLite::Exception conflict(const char* why) { return SQLite::Exception{why, SQLITE_BUSY}; }

class store final : public inbox_store {
 public:
  store(const std::filesystem::path& path, const inbox_scope& scope, const connect_hook& on_connect)
      : file_{path, scope.deadline}, scope_{prepare_tables(file_, scope, on_connect)}, retention_{scope.retention} {}

  [[nodiscard]] SQLite::Database& database() { return file_.database(); }

  std::vector<inbox_claim> claim(std::span<const std::string> ids) override {
    kept_any_ = false;
    begin();
    std::vector<inbox_claim> answers(ids.size());
    for (std::size_t at = 0; at < ids.size(); ++at) {
      if (!about(ids[at], find_).executeStep()) continue;
      answers[at] = {inbox_claim::kind::duplicate, find_.getColumn(0).getString()};
      find_.reset();
    }
    return answers;
  }

  void keep(const std::string& id, std::string_view outbox) override {
    if (!file_.intact()) {
      throw std::runtime_error{
          "the handler went on after its transaction was rolled back; let SQLite's exceptions "
          "pass, and leave COMMIT and ROLLBACK to Troupe"};
    }
    about(id, insert_id_).bind(3, now_ms());
    if (insert_id_.exec() == 0) throw conflict("another connection has handled this record meanwhile");
    if (!outbox.empty()) {
      bind_bytes(about(id, insert_outbox_), 3, outbox);
      insert_outbox_.exec();
    }
    database().exec("RELEASE troupe_record; SAVEPOINT troupe_record");
    kept_any_ = true;
  }

  void undo() override {
    if (file_.intact()) {
      database().exec("ROLLBACK TO troupe_record");
    } else if (kept_any_) {
      throw conflict("SQLite rolled back the whole of a shared transaction");
    } else {
      // Only the guilty record's work is gone. The lock was free for a moment, so `keep` may find an id taken.
      file_.rollback();
      begin();
    }
  }

  void commit() override {
    undo();
    file_.commit();
  }

  void rollback() override { file_.rollback(); }

  void forget_outboxes(std::span<const std::string> ids) override {
    alone([&] {
      for (const std::string& id : ids) about(id, delete_outbox_).exec();
    });
  }

  bool prune() override {
    int deleted = 0;
    alone([&] {
      SQLite::Statement oldest{database(),
                               "DELETE FROM troupe_inbox WHERE scope = ?1 AND id IN (SELECT id FROM troupe_inbox "
                               "WHERE scope = ?1 AND seen < ?2 ORDER BY seen LIMIT ?3) RETURNING id"};
      oldest.bind(1, scope_);
      oldest.bind(2, now_ms() - retention_.count());
      oldest.bind(3, sql::prune_step);
      for (; oldest.executeStep(); ++deleted) about(oldest.getColumn(0).getString(), delete_outbox_).exec();
    });
    return deleted == sql::prune_step;
  }

  [[nodiscard]] store_fault diagnose(const std::exception_ptr& error) const override { return file_.diagnose(error); }

 private:
  void begin() {
    file_.begin();
    database().exec("SAVEPOINT troupe_record");
  }

  template <class Work>
  void alone(Work work) {
    try {
      file_.begin();
      work();
      file_.commit();
    } catch (...) {
      file_.rollback();
      throw;
    }
  }

  // Readies a statement whose first parameters are a scope and an id.
  SQLite::Statement& about(const std::string& id, SQLite::Statement& statement) const {
    statement.tryReset();
    statement.bind(1, scope_);
    bind_bytes(statement, 2, id);
    return statement;
  }

  session file_;
  std::int64_t scope_;
  std::chrono::milliseconds retention_;
  SQLite::Statement find_{
      database(),
      "SELECT outputs FROM troupe_inbox LEFT JOIN troupe_outbox USING (scope, id) WHERE scope = ? AND id = ?"};
  SQLite::Statement insert_id_{database(), "INSERT OR IGNORE INTO troupe_inbox (scope, id, seen) VALUES (?, ?, ?)"};
  SQLite::Statement insert_outbox_{database(), "REPLACE INTO troupe_outbox (scope, id, outputs) VALUES (?, ?, ?)"};
  SQLite::Statement delete_outbox_{database(), "DELETE FROM troupe_outbox WHERE scope = ? AND id = ?"};
  bool kept_any_ = false;
};

}  // namespace

troupe::inbox inbox(std::filesystem::path path, inbox_options options, connect_hook on_connect) {
  if (path.empty() || path == ":memory:") {
    throw settings_error{
        {"an SQLite inbox needs the path of a file: in memory, each actor would have its own ids, and lose them"}};
  }
  return {[file = std::filesystem::absolute(path), hook = std::move(on_connect)](const inbox_scope& scope) {
            return std::make_unique<store>(file, scope, hook);
          },
          std::move(options)};
}

SQLite::Database& transaction(context& attempt) {
  auto* ours = dynamic_cast<store*>(&attempt.inbox());
  if (ours == nullptr)
    throw settings_error{{"this route's inbox is not in SQLite; make it with troupe::sqlite::inbox"}};
  return ours->database();
}

}  // namespace troupe::sqlite
