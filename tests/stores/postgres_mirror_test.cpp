// The upsert sink with deletions.
#include <map>
#include <random>
#include <troupe/testing.hpp>

#include "stores/postgres_fixture.hpp"
#include "support/catch.hpp"
#include "support/scene.hpp"

namespace {

using namespace troupe::test;
using troupe::postgres::change;
using troupe::postgres::erase;
using troupe::postgres::put;
using troupe::postgres::upserter;
using kind = troupe::outcome::kind;
using changes = std::vector<change>;

struct stock : postgres_database {
  stock() { query("CREATE TABLE stock (shop int, sku text, n int, note text, PRIMARY KEY (shop, sku))"); }

  [[nodiscard]] std::string all() const {
    return query("SELECT concat(shop, sku, '=', n, note) FROM stock ORDER BY shop, sku COLLATE \"C\"");
  }

  // A record's key is a digit for the shop, then the SKU. A tombstone deletes.
  void mirror(troupe::supervision_tree& app, const std::string& topic) const {
    const auto sink = app.sink<change>("stock", troupe::postgres::upsert(url, table), {.batch = 50});
    app.route(topic, [sink](const troupe::record& input, troupe::context& ctx) {
      const std::string shop{input.key().substr(0, 1)};
      const std::string sku{input.key().substr(1)};
      ctx.send(sink, input.has_value() ? put({shop, sku, std::string{input.value()}}) : erase({shop, sku}));
    });
  }

  troupe::postgres::upsert_options table{.table = "stock", .key = {"shop", "sku"}, .columns = {"n"}};
};

}  // namespace

TEST_CASE("rows and deletions of one batch take effect in order") {
  const stock database;
  database.query("INSERT INTO stock VALUES (1, 'a', 0, 'old'), (1, 'b', 0, 'old'), (2, 'a', 0, 'old')");
  upserter sink{database.url, database.table};
  const changes batch{erase({"1", "a"}),     put({"1", "a", "1"}), put({"1", "b", "2"}), put({"2", "b", "3"}),
                      put({"03", "c", "4"}), erase({"2", "b"}),    erase({"3", "c"}),    erase({"9", "it's absent"})};
  REQUIRE(sink.write(batch).what == kind::done);
  CHECK(database.all() == "1a=1 1b=2old 2a=0old");
}

TEST_CASE("a long run of deletions is written whole") {
  const stock database;
  database.query("INSERT INTO stock SELECT shop, 'a', 0 FROM generate_series(0, 1000) AS shop");
  changes batch;
  for (int shop = 0; shop < 1'000; ++shop) batch.push_back(erase({std::to_string(shop), "a"}));
  REQUIRE(upserter{database.url, database.table}.write(batch).what == kind::done);
  CHECK(database.all() == "1000a=0");
}

TEST_CASE("a bad deletion fails its batch, which writes nothing") {
  const stock database;
  database.query(
      "INSERT INTO stock VALUES (1, 'a', 0), (1, 'held', 0);"
      "CREATE TABLE holds (at int, item text, FOREIGN KEY (at, item) REFERENCES stock DEFERRABLE INITIALLY DEFERRED);"
      "INSERT INTO holds VALUES (1, 'held')");
  upserter sink{database.url, database.table};
  for (const change& bad : {erase({"1"}), erase({"1", "a", "0"}), erase({"one", "a"}), erase({"1", std::nullopt}),
                            erase({"1", std::string{"a\0b", 3}})}) {
    CHECK(sink.write(changes{erase({"1", "a"}), bad}).what == kind::reject);
  }
  CHECK(sink.write(changes{erase({"1", "a"}), erase({"1", "held"})}).what == kind::retry);
  CHECK(database.all() == "1a=0 1held=0");
}

TEST_CASE("deletions wait for the right to delete") {
  const stock database;
  database.query(
      fmt::format("CREATE ROLE {0} LOGIN; GRANT USAGE ON SCHEMA {0} TO {0};"
                  "GRANT SELECT, INSERT, UPDATE ON stock TO {0}",
                  database.name));
  upserter sink{database.url + "&user=" + database.name, database.table};
  CHECK(sink.write(changes{put({"1", "a", "many"})}).what == kind::reject);
  CHECK(sink.write(changes{put({"1", "a", "1"})}).what == kind::done);
  CHECK(sink.write(changes{erase({"1", "a"})}).what == kind::unavailable);
}

TEST_CASE("a table mirrors its topic, though bad rows split the batches") {
  const stock database;
  scene test{3};
  std::mt19937 random{7};  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run has the same records.
  std::map<std::string, std::string> expected;
  std::vector<troupe::output> records;
  for (int number = 0; number < 1'500; ++number) {
    const std::string key = fmt::format("{}k{}", random() % 3, random() % 20);
    std::optional<std::string> value;
    if (number % 200 == 100) {
      value = "many";
    } else if (random() % 3 == 0) {
      expected.erase(key);
    } else {
      value = expected[key] = std::to_string(number);
    }
    records.push_back({.topic = test.name, .key = key, .value = value});
  }
  test.cluster.produce(records);

  troupe::consumer app{test.member()};
  database.mirror(app, test.name);
  app.start();
  REQUIRE(test.catches_up());
  std::vector<std::string> rows;
  for (const auto& [key, value] : expected) rows.push_back(fmt::format("{}={}", key, value));
  CHECK(database.all() == fmt::to_string(fmt::join(rows, " ")));
}

TEST_CASE("a key's later changes wait behind a deletion that is tried again") {
  const stock database;
  database.query(
      "INSERT INTO stock VALUES (1, 'a', 0, 'old');"
      "CREATE TABLE holds (at int, item text, FOREIGN KEY (at, item) REFERENCES stock);"
      "INSERT INTO holds VALUES (1, 'a')");
  troupe::testing::harness app;
  database.mirror(app, "in");
  app.produce({.topic = "in", .key = "1a"});
  app.produce("in", "1a", "1");
  app.produce("in", "1b", "2");
  app.advance(120ms);
  REQUIRE(database.all() == "1a=0old 1b=2");

  database.query("DELETE FROM holds");
  REQUIRE(app.settle());
  CHECK(database.all() == "1a=1 1b=2");
}
