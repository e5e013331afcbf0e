// What only the PostgreSQL inbox has to cope with.
#include <csignal>
#include <future>

#include "stores/postgres_fixture.hpp"
#include "support/catch.hpp"
#include "support/scene.hpp"

namespace {

using namespace troupe::test;
using Catch::Matchers::ContainsSubstring;

constexpr const char* create_counts = "CREATE TABLE counts AS SELECT id, 0 AS n FROM generate_series(1, 2) AS id";

std::string increment(int id) { return fmt::format("UPDATE counts SET n = n + 1 WHERE id = {}", id); }

std::string shown(troupe::context& attempt, const std::string& sql) {
  return troupe::postgres::transaction(attempt).exec(sql)[0][0].c_str();
}

}  // namespace

TEST_CASE("only the ids in another open PostgreSQL transaction are busy") {
  const postgres_database database;
  owner old_owner{database};
  owner new_owner{database};
  old_owner.claim({"a", "c"});
  old_owner.handle("a", "outputs");
  REQUIRE(new_owner.claim({"a", "b", "c"}) == "busy granted busy");
  new_owner.handle("b");
  new_owner->commit();
  old_owner->commit();

  CHECK(new_owner.claim({"a", "b", "c"}) == "duplicate:outputs duplicate granted");
  CHECK(database.effects() == "a b");
}

TEST_CASE("a deadlock is a conflict") {
  const postgres_database database;
  database.query(create_counts);
  owner survivor{database};
  owner victim{database};
  survivor.claim({"a"});
  victim.claim({"b"});
  survivor.run("SET LOCAL deadlock_timeout = '1h';" + increment(1));
  victim.run("SET LOCAL deadlock_timeout = '1ms';" + increment(2));
  auto blocked = std::async(std::launch::async, [&] { survivor.run(increment(2)); });
  REQUIRE(eventually([&] { return database.has_waiter(); }));

  CHECK(victim.fault_of(increment(1)) == "conflict");
  victim->undo();
  victim->commit();
  blocked.get();
  survivor->keep("a", {});
  survivor->commit();
  CHECK(database.query("SELECT n FROM counts") == "1 1");
}

TEST_CASE("a serialization failure is a conflict") {
  postgres_database database;
  database.query(create_counts);
  database.url += "%20-cdefault_transaction_isolation%3Dserializable";
  owner late{database};
  late.claim({"a"});
  database.query(increment(1));
  CHECK(late.fault_of(increment(1)) == "conflict");
}

TEST_CASE("a transaction that has kept a record does not wait for a lock") {
  const postgres_database database;
  database.query(create_counts);
  owner holder{database};
  owner sharer{database};
  holder.claim({"held"});
  holder.run(increment(1));
  sharer.claim({"a", "b"});
  CHECK(shown(sharer, "SHOW lock_timeout") == "15s");
  sharer.handle("a");
  CHECK(sharer.fault_of(increment(1)) == "conflict");
  CHECK(sharer.fault_of([&] { sharer->keep("b", {}); }) == "conflict");  // Had the handler swallowed that.
  sharer->undo();
  sharer->commit();
  CHECK(database.effects() == "a");
}

TEST_CASE("waiting for a frozen owner's row is a conflict before it is a missed deadline") {
  const postgres_database database;
  database.query(create_counts);
  owner frozen{database};
  owner waiter{database, {"group", "route", 24h, 1s}};
  frozen.claim({"a"});
  frozen.run(increment(1));
  waiter.claim({"b"});
  CHECK(waiter.fault_of(increment(1)) == "conflict");
}

TEST_CASE("a failed statement that the handler swallowed is never kept") {
  const postgres_database database;
  owner writer{database};
  writer.claim({"a", "b"});
  writer.run(effect("a"));
  writer.fault_of(effect("bad"));
  CHECK(writer.fault_of([&] { writer->keep("a", {}); }) == "none");
  writer->undo();
  writer.handle("b");
  writer->commit();
  CHECK(database.effects() == "b");
  CHECK(writer.claim({"a", "b"}) == "granted duplicate");
}

TEST_CASE("a handler that calls commit on its transaction fails alone") {
  const postgres_database database;
  owner writer{database};
  writer.claim({"a", "b"});
  writer.handle("a");
  writer.run(effect("b"));
  troupe::postgres::transaction(writer).commit();
  CHECK(writer.fault_of([&] { writer->keep("b", {}); }) == "none");
  writer->undo();
  writer->commit();
  CHECK(database.effects() == "a");
}

TEST_CASE("the server is told to commit durably, and to end a frozen owner's transaction") {
  postgres_database database;
  database.url += "%20-csynchronous_commit%3Doff";
  owner writer{database};
  writer.claim({"a"});
  CHECK(shown(writer, "SHOW synchronous_commit") == "on");
  CHECK(shown(writer, "SHOW idle_in_transaction_session_timeout") == "61s");
  CHECK(shown(writer, "SHOW statement_timeout") == "61s");
}

TEST_CASE("a lost connection is an outage, and no statement runs on a new one") {
  const postgres_database database;
  owner writer{database};
  writer.claim({"a"});
  database.query(fmt::format("SELECT pg_terminate_backend({}, 60000)", shown(writer, "SELECT pg_backend_pid()")));
  for (int tries = 0; tries < 3; ++tries) CHECK(writer.fault_of(effect("a")) == "unavailable");
  CHECK(writer.fault_of([&] { writer->keep("a", {}); }) == "unavailable");
  CHECK_NOTHROW(writer->rollback());
  CHECK(database.effects().empty());
}

TEST_CASE("a PostgreSQL that stops answering is an outage after the deadline") {
  const own_server server{"postgres", 1};
  const postgres_database database{server.url()};
  owner writer{database, {"group", "route", 24h, 500ms}};
  writer.claim({"a"});
  const int backend = std::stoi(shown(writer, "SELECT pg_backend_pid()"));
  REQUIRE(kill(backend, SIGSTOP) == 0);
  CHECK(writer.fault_of(effect("a")) == "unavailable");
  kill(backend, SIGCONT);
}

TEST_CASE("with the tables there, a user needs no right to create any") {
  postgres_database database;
  const owner creator{database};
  database.query(
      fmt::format("CREATE ROLE {0} LOGIN; GRANT USAGE ON SCHEMA {0} TO {0};"
                  "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {0} TO {0}",
                  database.name));
  database.url += "&user=" + database.name;
  owner limited{database, {"another group", "route", 24h, 60s}};
  limited.claim({"a"});
  CHECK(shown(limited, "SELECT current_user") == database.name);
  limited.handle("a", "outputs");
  limited->commit();
  CHECK_FALSE(limited->prune());
  CHECK(database.effects() == "a");
}

TEST_CASE("what the connect hook prepares serves every handler") {
  const postgres_database database;
  struct hooked : postgres_database {
    [[nodiscard]] troupe::inbox inbox() const {
      return troupe::postgres::inbox(url, {}, [](pqxx::transaction_base& fresh) {
        fresh.conn().prepare("effect", "INSERT INTO effects VALUES ($1)");
      });
    }
  };
  owner writer{hooked{database}};
  writer.claim({"bad", "a"});
  CHECK_THROWS_AS(troupe::postgres::transaction(writer).exec_prepared("effect", "bad"), pqxx::check_violation);
  writer->undo();
  troupe::postgres::transaction(writer).exec_prepared("effect", "a");
  writer->keep("a", {});
  writer->commit();
  CHECK(database.effects() == "a");
}

TEST_CASE("a parameter with a zero byte is refused as text, and kept as bytea") {
  const postgres_database database;
  database.query("CREATE TABLE names (name bytea PRIMARY KEY)");
  owner writer{database};
  writer.claim({"a"});
  pqxx::transaction_base& work = troupe::postgres::transaction(writer);
  const std::string key{"a\0b", 3};
  CHECK(writer.fault_of([&] { work.exec_params("INSERT INTO effects VALUES ($1)", troupe::postgres::text(key)); }) ==
        "none");
  work.exec_params("INSERT INTO effects VALUES ($1)", troupe::postgres::text("whole"));
  work.exec_params("INSERT INTO names VALUES ($1)", troupe::postgres::bytea(key));
  writer->keep("a", {});
  writer->commit();
  troupe::postgres::upserter sink{database.url, {.table = "names", .key = {"name"}}};
  CHECK(sink.write(std::vector{troupe::postgres::put({troupe::postgres::bytea({"a\0c", 3})})}).why.empty());
  CHECK(database.effects() == "whole");
  CHECK(database.query("SELECT encode(name, 'hex') FROM names ORDER BY name") == "610062 610063");
}

TEST_CASE("no error quotes a PostgreSQL password") {
  const std::string server = postgres_url().substr(postgres_url().find('@'));
  for (const char* password : {"hush%zz", "a@hush", "hush/a"}) {
    CHECK_THROWS_WITH(troupe::postgres::inbox("postgresql://troupe:" + (password + server)),
                      ContainsSubstring("URL is not valid") && !ContainsSubstring("hush"));
  }
  CHECK_THROWS_WITH(troupe::postgres::inbox("password=a hush"), !ContainsSubstring("hush"));
  CHECK_THROWS_WITH(troupe::postgres::inbox("postgresql://stranger:a'%20hush%5C" + server).open(usual_scope()),
                    ContainsSubstring("\"stranger\" does not exist") && !ContainsSubstring("hush"));
}
