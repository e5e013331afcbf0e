// What only the SQLite inbox has to cope with.
#include "stores/sqlite_fixture.hpp"
#include "support/catch.hpp"

namespace {

using namespace troupe::test;
using Catch::Matchers::ContainsSubstring;

constexpr const char* roll_all_back = "INSERT OR ROLLBACK INTO effects VALUES ('bad')";

}  // namespace

TEST_CASE("SQLite commits durably to a write-ahead log") {
  const sqlite_database database;
  owner writer{database};
  CHECK(troupe::sqlite::transaction(writer).execAndGet("PRAGMA journal_mode").getString() == "wal");
  CHECK(troupe::sqlite::transaction(writer).execAndGet("PRAGMA synchronous").getInt() == 2);
}

TEST_CASE("a busy SQLite file is a conflict") {
  const sqlite_database database;
  owner first{database};
  owner second{database, {"group", "route", 24h, 400ms}};
  first.claim({"a"});
  CHECK(second.fault_of([&] { second.claim({"a"}); }) == "conflict");
  second->rollback();
  first.handle("a");
  first->commit();
  CHECK(second.claim({"a"}) == "duplicate");
}

TEST_CASE("records that SQLite rolled back by itself never count as committed") {
  const sqlite_database database;
  owner writer{database};
  writer.claim({"a", "b"});
  writer.handle("a");
  CHECK(writer.fault_of(roll_all_back) == "none");
  CHECK(writer.fault_of(effect("outside any transaction")) == "none");
  CHECK_THROWS_WITH(writer->keep("b", {}), ContainsSubstring("went on after its transaction was rolled back"));
  CHECK(writer.fault_of([&] { writer->undo(); }) == "conflict");
  writer->rollback();
  CHECK(database.effects().empty());

  // With nothing kept, only the guilty record is lost.
  CHECK(writer.claim({"b", "a"}) == "granted granted");
  CHECK(writer.fault_of(roll_all_back) == "none");
  writer->undo();
  writer.handle("a");
  writer->commit();
  CHECK(database.effects() == "a");
}

TEST_CASE("an id that is taken while SQLite's lock was lost is not handled twice") {
  const sqlite_database database;
  owner first{database};
  owner second{database};
  first.claim({"guilty", "a"});
  first.fault_of(roll_all_back);
  second.claim({"a"});
  second.handle("a");
  second->commit();

  first->undo();
  CHECK(first.fault_of([&] { first.handle("a"); }) == "conflict");
  first->undo();
  first->commit();
  CHECK(database.effects() == "a");
}

TEST_CASE("a full SQLite file is an outage") {
  const sqlite_database database;
  owner writer{database};
  writer.claim({"a"});
  writer.run("PRAGMA max_page_count = 1");
  CHECK(writer.fault_of("INSERT INTO effects VALUES (zeroblob(100000))") == "unavailable");
}

TEST_CASE("an endless SQLite statement is interrupted after the deadline") {
  const sqlite_database database;
  owner stuck{database, {"group", "route", 24h, 100ms}};
  stuck.claim({"a"});
  CHECK(stuck.fault_of("WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT count(*) FROM n") ==
        "unavailable");
  CHECK(owner{database}.claim({"a"}) == "granted");
}

TEST_CASE("an SQLite inbox needs a file that it can create") {
  const sqlite_database database;
  CHECK_THROWS_AS(troupe::sqlite::inbox(":memory:"), troupe::settings_error);
  CHECK_THROWS_AS(troupe::sqlite::inbox(""), troupe::settings_error);
  CHECK_THROWS_WITH(troupe::sqlite::inbox(database.path.parent_path() / "missing/inbox.db").open(usual_scope()),
                    ContainsSubstring("missing/inbox.db") && ContainsSubstring("directory must exist"));
}
