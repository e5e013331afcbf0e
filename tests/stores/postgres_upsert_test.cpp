// The upsert sink.
#include <future>
#include <troupe/testing.hpp>

#include "stores/postgres_fixture.hpp"
#include "support/catch.hpp"
#include "support/scene.hpp"

namespace {

using namespace troupe::test;
using Catch::Matchers::ContainsSubstring;
using troupe::postgres::row;
using troupe::postgres::upserter;
using kind = troupe::outcome::kind;
using rows = std::vector<row>;

struct prices : postgres_database {
  prices() { query("CREATE TABLE prices (sku text UNIQUE, cents int CHECK (cents >= 0))"); }
  [[nodiscard]] std::string all() const { return query("SELECT concat(sku, '=', cents) FROM prices ORDER BY sku"); }

  troupe::postgres::upsert_options table{.table = "prices", .key = {"sku"}, .columns = {"cents"}};
};

}  // namespace

TEST_CASE("an upsert inserts or updates, and the last row of a key wins") {
  const prices database;
  upserter sink{database.url, database.table};
  REQUIRE(sink.write(rows{{"a", "1"}, {"b", "2"}, {"a", "3"}, {"c", "4"}}).what == kind::done);
  REQUIRE(sink.write(rows{{"b", "5"}, {"c", std::nullopt}}).what == kind::done);
  CHECK(database.all() == "a=3 b=5 c=");
}

TEST_CASE("an upsert quotes names and values") {
  const postgres_database database;
  database.query(R"(CREATE TABLE "Odd ""one" ("select" text, "a b" int, PRIMARY KEY ("select", "a b")))");
  upserter sink{postgres_url(), {.table = "Odd \"one", .key = {"select", "a b"}, .schema = database.name}};
  for (int round = 0; round < 2; ++round) REQUIRE(sink.write(rows{{"it's \\ ); --", "1"}}).what == kind::done);
  CHECK(database.query(R"(SELECT "select" FROM "Odd ""one")") == "it's \\ ); --");
}

TEST_CASE("a bad row fails its upsert, which writes nothing") {
  const prices database;
  upserter sink{database.url, database.table};
  for (const row& bad : rows{{"b", "many"}, {"b"}, {std::nullopt, "1"}, {std::string{"b\0c", 3}, "1"}, {"\xff", "1"}}) {
    CHECK(sink.write(rows{{"a", "1"}, bad}).what == kind::reject);
  }
  CHECK(sink.write(rows{{"a", "1"}, {"b", "-1"}}).what == kind::retry);
  CHECK(sink.write(rows{{"c", "1"}}).what == kind::done);
  CHECK(database.all() == "c=1");
}

TEST_CASE("a lost connection or a missing table makes an upsert wait") {
  const prices database;
  upserter sink{database.url, database.table};
  database.query("ALTER TABLE prices RENAME TO away");
  CHECK(sink.write(rows{{"a", "1"}}).what == kind::unavailable);
  database.query("ALTER TABLE away RENAME TO prices");
  database.query(
      "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity "
      "WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid()");
  CHECK(sink.write(rows{{"a", "1"}}).what == kind::unavailable);
  CHECK(sink.write(rows{{"a", "2"}}).what == kind::done);
  CHECK(database.all() == "a=2");
}

TEST_CASE("an upsert that is asked to stop returns, and does not land later") {
  const prices database;
  pqxx::connection other{database.url};
  pqxx::work holder{other};
  holder.exec("LOCK prices");
  upserter sink{database.url, database.table};
  std::stop_source stop;
  auto blocked = std::async(std::launch::async, [&] { return sink.write(rows{{"a", "1"}}, stop.get_token()); });
  REQUIRE(eventually([&] { return database.has_waiter(); }));
  stop.request_stop();
  CHECK(blocked.get().what == kind::unavailable);
  holder.commit();
  database.query("BEGIN; LOCK prices; COMMIT");  // Waits for the write that was given up.
  CHECK(database.all().empty());
}

TEST_CASE("only the record of a bad row is dead-lettered") {
  const prices database;
  troupe::testing::harness app;
  const auto sink = app.sink<row>("prices", troupe::postgres::upsert(database.url, database.table));
  app.route("prices", [sink](const troupe::record& price, troupe::context& ctx) {
    ctx.send(sink, {std::string{price.key()}, std::string{price.value()}});
  });
  app.produce("prices", "a", "1");
  app.produce("prices", "b", "many");
  app.produce("prices", "a", "3");
  REQUIRE(app.settle());
  CHECK(database.all() == "a=3");
  REQUIRE(app.records("prices-dlt").size() == 1);
  CHECK(app.records("prices-dlt")[0].key == "b");
}

TEST_CASE("mistakes in an upsert sink are reported together, where it is declared") {
  CHECK_THROWS_WITH(troupe::postgres::upsert(postgres_url(), {.columns = {"a", "a"}, .timeout = 0s}),
                    ContainsSubstring("needs a table") && ContainsSubstring("needs a key") &&
                        ContainsSubstring("\"a\" twice") && ContainsSubstring("above 0"));
}
