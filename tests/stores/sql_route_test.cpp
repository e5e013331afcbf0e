// Whole routes with an SQL inbox.
#include <atomic>
#include <troupe/testing.hpp>

#include "stores/postgres_fixture.hpp"
#include "stores/sqlite_fixture.hpp"
#include "support/catch.hpp"
#include "support/gate.hpp"
#include "support/scene.hpp"

namespace {

using namespace troupe::test;
using troupe::context;
using troupe::record;

troupe::output with_id(const std::string& id, const std::string& topic = "in") {
  return {.topic = topic, .key = id, .value = id, .headers = {{"message-id", id}}};
}

std::string keys(const std::vector<troupe::output>& records) {
  std::vector<std::string> all;
  for (const auto& each : records) all.push_back(each.key.value_or("null"));
  std::ranges::sort(all);
  return fmt::to_string(fmt::join(all, " "));
}

template <class Database>
void write_and_emit(const record& input, context& ctx) {
  Database::run(ctx, effect(input.value()));
  ctx.emit("out", input.key(), input.value());
}

}  // namespace

#define ON_BOTH(name) TEMPLATE_TEST_CASE(name, "", postgres_database, sqlite_database)

ON_BOTH("a route skips repeats, and dead-letters only the record that fails") {
  const TestType database;
  troupe::testing::harness app;
  app.route("in", &write_and_emit<TestType>, {.inbox = database.inbox()});
  for (const char* id : {"a", "b", "a", "bad", "c", "b"}) app.produce(with_id(id));
  REQUIRE(app.settle());
  CHECK(database.effects() == "a b c");
  CHECK(keys(app.records("in-dlt")) == "bad");
  CHECK(database.query("SELECT count(*) FROM troupe_inbox") == "3");
}

ON_BOTH("outputs that a crash lost are emitted from the outbox, which is then deleted") {
  const TestType database;
  troupe::testing::harness app;
  app.route("in", &write_and_emit<TestType>, {.inbox = database.inbox()});
  app.refuse_writes("out");
  app.produce(with_id("a"));
  app.advance(5s);
  REQUIRE(database.effects() == "a");
  REQUIRE(database.query("SELECT count(*) FROM troupe_outbox") == "1");

  app.crash();
  app.refuse_writes("out", false);
  REQUIRE(app.settle());
  app.advance(5s);
  CHECK(database.effects() == "a");
  CHECK(keys(app.records("out")) == "a");
  CHECK(database.query("SELECT count(*) FROM troupe_outbox") == "0");
}

ON_BOTH("a route prunes its old ids") {
  const TestType database;
  troupe::testing::harness app;
  app.route("in", &write_and_emit<TestType>, {.inbox = database.inbox({.retention = 24h})});
  app.produce(with_id("a"));
  REQUIRE(app.settle());
  database.query(fmt::format("UPDATE troupe_inbox SET seen = {}", TestType::two_days_ago));
  app.advance(3min);
  CHECK(database.query("SELECT count(*) FROM troupe_inbox") == "0");
}

TEST_CASE("a record with which SQLite rolls everything back costs the others no attempt") {
  const sqlite_database database;
  troupe::testing::harness app;
  const auto write = [](const record& input, context& ctx) {
    sqlite_database::run(ctx, fmt::format("INSERT OR ROLLBACK INTO effects VALUES ('{}')", input.value()));
  };
  app.route("in", write, {.retry = {.attempts = 1}, .inbox = database.inbox()});
  for (int number = 0; number < 100; ++number) app.produce(with_id(number == 70 ? "bad" : std::to_string(number)));
  REQUIRE(app.settle());
  CHECK(database.query("SELECT count(*) || '/' || count(DISTINCT name) FROM effects") == "99/99");
  CHECK(keys(app.records("in-dlt")) == "bad");
}

TEST_CASE("records wait through a crash of PostgreSQL, and use no attempts") {
  const own_server server{"postgres", 2};
  const postgres_database database{server.url()};
  troupe::testing::harness app;
  bool crashed = false;
  const auto write = [&](const record& input, context& ctx) {
    write_and_emit<postgres_database>(input, ctx);
    if (input.key() == "b" && !std::exchange(crashed, true)) server.kill();
  };
  app.route("in", write, {.retry = {.attempts = 1}, .inbox = database.inbox()});
  for (const char* id : {"a", "b", "c"}) app.produce(with_id(id));
  REQUIRE_FALSE(app.settle(1min));

  server.start();
  REQUIRE(app.settle());
  CHECK(database.effects() == "a b c");
  CHECK(keys(app.records("out")) == "a b c");
  CHECK(app.records("in-dlt").empty());
}

TEST_CASE("actors that share hot rows use no attempts") {
  const postgres_database database;
  database.query("CREATE TABLE counts AS SELECT id, 0 AS n FROM generate_series(0, 4) AS id");
  scene test{4};
  test.produce(600, 100, [](int number) { return std::to_string(number); });
  troupe::consumer app{test.member()};
  const auto count = [](const record& input, context& ctx) {
    postgres_database::run(ctx, fmt::format("UPDATE counts SET n = n + 1 WHERE id = {} % 5", input.value()));
  };
  app.route(test.name, count,
            {.concurrency = 4, .retry = {.attempts = 1}, .inbox = database.inbox({.id = troupe::id_coordinates{}})});
  app.start();
  REQUIRE(test.catches_up());
  CHECK(database.query("SELECT n FROM counts") == "120 120 120 120 120");
}

// The id is in two topics whose routes have one name, so that each of two members has it.
TEST_CASE("two members that run the same id at once have one effect") {
  const postgres_database database;
  scene test;
  const std::string twin = test.name + "-twin";
  test.cluster.create_topic(twin);
  gate door;
  const auto write = [&](const record& input, context& ctx) {
    postgres_database::run(ctx, effect(input.value()));
    door.pass(ctx.stop_token());
  };
  troupe::consumer first{test.member()};
  troupe::consumer second{test.member()};
  first.route(test.name, write, {.inbox = database.inbox({.name = "shared"})});
  second.route(twin, write, {.inbox = database.inbox({.name = "shared"})});
  first.start();
  second.start();
  test.cluster.produce(std::vector{with_id("a", test.name), with_id("a", twin)});
  REQUIRE(eventually([&] { return door.arrivals() == 1 && database.has_waiter(); }));
  door.open();

  CHECK(commits(test.cluster, test.name, {test.name, 0}, 1));
  CHECK(commits(test.cluster, test.name, {twin, 0}, 1));
  CHECK(database.effects() == "a");
  CHECK(door.arrivals() == 1);
}
