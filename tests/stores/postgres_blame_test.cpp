// Whom PostgreSQL's errors are charged to: a row, or nobody.
#include <troupe/testing.hpp>

#include "stores/postgres_fixture.hpp"
#include "support/catch.hpp"

namespace {

using namespace troupe::test;
using Catch::Matchers::ContainsSubstring;
using troupe::postgres::row;

// A route that upserts each record's key and value, and dead-letters at the first charge.
struct upserting : postgres_database {
  explicit upserting(const std::string& setup, const std::string& server = postgres_url()) : postgres_database{server} {
    query(setup);
    const auto sink = app.sink<row>("t", troupe::postgres::upsert(url, {.table = "t", .key = {"k"}, .columns = {"v"}}));
    const auto send = [sink](const troupe::record& input, troupe::context& ctx) {
      ctx.send(sink, {std::string{input.key()}, std::string{input.value()}});
    };
    app.route("in", send, {.retry = {.attempts = 1}});
  }

  [[nodiscard]] std::string all() const { return query("SELECT concat(k, '=', v) FROM t ORDER BY k"); }

  [[nodiscard]] std::string dead() {
    std::vector<std::string> keys;
    for (const auto& each : app.records("in-dlt")) keys.push_back(each.key.value_or("null"));
    return fmt::to_string(fmt::join(keys, " "));
  }

  [[nodiscard]] std::string status() { return app.snapshot().partitions.at(0).waiting_for; }

  troupe::testing::harness app;
};

constexpr const char* plain = "CREATE TABLE t (k text PRIMARY KEY, v text);";

std::string raising(std::string_view state, std::string_view when, std::string_view event = "INSERT OR UPDATE") {
  return fmt::format(
      "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'refused' USING ERRCODE = '{}'; "
      "END$$; CREATE TRIGGER refuse AFTER {} ON t FOR EACH ROW WHEN ({}) EXECUTE FUNCTION refuse();",
      state, event, when);
}

// A database of one test's own. It stays until the server's data is deleted.
std::string latin1_server() {
  const postgres_database admin;
  admin.query("CREATE DATABASE " + admin.name + " ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0");
  return postgres_url().substr(0, postgres_url().rfind('/') + 1) + admin.name;
}

}  // namespace

TEST_CASE("good rows wait for a table that is at fault, and are written once it is mended") {
  const std::string drop = "DROP TRIGGER refuse ON t";
  const auto [fault, mend] = GENERATE_COPY(table<std::string, std::string>({
      {"CREATE SEQUENCE s MAXVALUE 2; ALTER TABLE t ADD n int DEFAULT nextval('s'); SELECT setval('s', 2)",
       "ALTER SEQUENCE s NO MAXVALUE"},
      {"ALTER TABLE t DROP CONSTRAINT t_pkey, ADD CONSTRAINT late UNIQUE (k) DEFERRABLE",
       "ALTER TABLE t DROP CONSTRAINT late, ADD UNIQUE (k)"},
      {"ALTER TABLE t ADD n int NOT NULL DEFAULT 0; ALTER TABLE t ALTER n DROP DEFAULT", "ALTER TABLE t DROP n"},
      {raising("53400", "true"), drop},
      {raising("08P01", "true"), drop},
      {raising("P0001", "true", "INSERT"), drop},
  }));
  const bool has_rows = GENERATE(false, true);
  CAPTURE(fault, has_rows);
  upserting test{std::string{plain} + (has_rows ? "INSERT INTO t VALUES ('a', '0');" : "") + fault};
  test.app.produce("in", "b", "1");
  CHECK_FALSE(test.app.settle(1s));
  test.app.produce("in", "a", "2");
  test.app.produce("in", "c", "3");
  CHECK_FALSE(test.app.settle(2s));
  CHECK(test.dead().empty());

  test.query(mend);
  REQUIRE(test.app.settle());
  CHECK(test.all() == "a=2 b=1 c=3");
}

TEST_CASE("rows wait when only updates fail, or their partition is missing") {
  const auto [setup, mend] = GENERATE(table<std::string, std::string>({
      {plain + raising("55000", "true", "UPDATE") + "INSERT INTO t VALUES ('b', '0')", "DROP TRIGGER refuse ON t"},
      {"CREATE TABLE t (k text PRIMARY KEY, v text) PARTITION BY LIST (k);"
       "CREATE TABLE a PARTITION OF t FOR VALUES IN ('a')",
       "CREATE TABLE b PARTITION OF t DEFAULT"},
  }));
  CAPTURE(setup);
  upserting test{setup};
  test.app.produce("in", "a", "1");
  test.app.produce("in", "b", "2");
  CHECK_FALSE(test.app.settle(1s));
  CHECK_THAT(test.status(), ContainsSubstring("item 2 of the 2 in this batch"));

  test.query(mend);
  REQUIRE(test.app.settle());
  CHECK(test.all() == "a=1 b=2");
}

TEST_CASE("a bad value is dead-lettered alone, even as the first row of an empty table") {
  const auto [type, bad] = GENERATE(table<std::string, std::string>({{"public.ltree", "a..b"},
                                                                     {"tsvector", "'open"},
                                                                     {"varchar(4)", "too long"},
                                                                     {"text CHECK (v <> 'bad')", "bad"},
                                                                     {"short", "too long"}}));
  CAPTURE(type);
  upserting test{fmt::format(
      "CREATE EXTENSION IF NOT EXISTS ltree SCHEMA public; CREATE DOMAIN short AS text CHECK (length(VALUE) < 5);"
      "CREATE TABLE t (k text PRIMARY KEY, v {})",
      type)};
  test.app.produce("in", "lone", bad);
  REQUIRE(test.app.settle(5s));
  for (const std::string key : {"a", "b", "among", "c"}) test.app.produce("in", key, key == "among" ? bad : "good");
  REQUIRE(test.app.settle(5s));
  CHECK(test.dead() == "lone among");
  CHECK(test.query("SELECT k FROM t ORDER BY k") == "a b c");
}

TEST_CASE("a row that a trigger refuses is dead-lettered once another goes through, whatever the SQLSTATE") {
  const std::string state = GENERATE("P0001", "42601", "53400", "08P01");
  CAPTURE(state);
  upserting test{plain + raising(state, "NEW.v = 'bad'")};
  test.app.produce("in", "first", "bad");
  CHECK_FALSE(test.app.settle(1s));
  test.app.produce("in", "a", "1");
  REQUIRE(test.app.settle(1min));

  // On a quiet topic, the table's own rows are the evidence.
  for (const char* key : {"new", "a"}) {
    test.app.produce("in", key, "bad");
    REQUIRE(test.app.settle(5s));
  }
  CHECK(test.dead() == "first new a");
  CHECK(test.all() == "a=1");
}

TEST_CASE("a stored row is evidence for a sink that has written none, and stays as it was") {
  upserting test{plain + raising("P0001", "NEW.v = 'bad'") +
                 "INSERT INTO t VALUES ('a', '1'); CREATE TABLE child (k text REFERENCES t ON DELETE CASCADE);"
                 "INSERT INTO child VALUES ('a')"};
  test.app.produce("in", "b", "bad");
  REQUIRE(test.app.settle(5s));
  CHECK(test.dead() == "b");
  CHECK(test.all() == "a=1");
  CHECK(test.query("TABLE child") == "a");
}

TEST_CASE("two spellings of one key in a batch are written in order") {
  upserting test{"CREATE TABLE t (k int PRIMARY KEY, v text)"};
  test.app.produce("in", "1", "old");
  test.app.produce("in", "01", "new");
  REQUIRE(test.app.settle(5s));
  CHECK(test.all() == "1=new");
}

TEST_CASE("text keeps its meaning in a database that is not UTF-8") {
  const std::string server = latin1_server();
  upserting test{plain, server};
  test.app.produce("in", "a", "é");
  test.app.produce("in", "b", "日本");
  REQUIRE(test.app.settle(5s));
  CHECK(test.query("SELECT concat(k, '=', length(v), '/', ascii(v)) FROM t") == "a=1/233");
  CHECK(test.dead() == "b");

  // Without client_encoding, the first release stored the bytes of a scope's names as they were.
  const postgres_database& database = test;
  postgres_database released = database;
  released.url = server + "?client_encoding=LATIN1&" + test.url.substr(server.size() + 1);
  const troupe::inbox_scope scope{"café", "日本", 24h, 60s};
  owner before{released, scope};
  before.claim({"a"});
  before.handle("a");
  before->commit();

  owner after{database, scope};
  CHECK(after.claim({"a", "b"}) == "duplicate granted");
  after.handle("b");
  CHECK(troupe::postgres::transaction(after).exec("SELECT length('é')")[0][0].as<int>() == 1);
}

TEST_CASE("a handler's statement is not charged for a used-up sequence or a missing right") {
  const postgres_database database;
  database.query("CREATE SEQUENCE s MAXVALUE 2; SELECT setval('s', 2); CREATE SEQUENCE unused");
  const auto [statement, fault] = GENERATE(table<std::string, std::string>({
      {"SELECT nextval('s')", "unavailable"},
      {"SELECT currval('unused')", "unavailable"},
      {"SET LOCAL ROLE pg_monitor; SELECT FROM pg_authid", "unavailable"},
      {"SELECT '''open'::tsvector", "none"},
  }));
  CAPTURE(statement);
  owner writer{database};
  writer.claim({"a"});
  CHECK(writer.fault_of(statement) == fault);
}
