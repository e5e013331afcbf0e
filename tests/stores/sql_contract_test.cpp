// What `inbox_store` promises, on both SQL stores, and on the fake database of the simulation and the test kit.
#include <fstream>
#include <future>
#include <latch>
#include <sstream>

#include "stores/postgres_fixture.hpp"
#include "stores/sqlite_fixture.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/scene.hpp"
#include "testing/cluster/fake_database.hpp"

namespace {

using namespace troupe::test;
using Catch::Matchers::ContainsSubstring;
using ids = std::vector<std::string>;

// It knows one statement, that of `effect`.
struct fake_sql_database {
  fake_sql_database() {
    database->clock = [] { return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()); };
  }

  [[nodiscard]] troupe::inbox inbox() const { return database->inbox(); }
  [[nodiscard]] std::string effects() const { return fmt::to_string(fmt::join(database->stored.rows, " ")); }
  static void run(troupe::context& ctx, const std::string& sql) {
    if (sql == effect("bad")) throw std::runtime_error{"it violates a constraint"};
    const std::size_t first = sql.find('\'') + 1;
    troupe::testing::fake_database::insert(ctx, sql.substr(first, sql.rfind('\'') - first));
  }

  std::unique_ptr<troupe::testing::fake_database> database = std::make_unique<troupe::testing::fake_database>();
};

ids numbered(int count) {
  ids made;
  for (int number = 0; number < count; ++number) made.push_back(std::to_string(number));
  return made;
}

void at_once(int threads, const std::function<void(int)>& work) {
  std::latch ready{threads};
  std::vector<std::future<void>> running;
  for (int number = 0; number < threads; ++number) {
    running.push_back(std::async(std::launch::async, [&, number] {
      ready.arrive_and_wait();
      work(number);
    }));
  }
  for (auto& each : running) each.get();
}

}  // namespace

#define ON_BOTH(name) TEMPLATE_TEST_CASE(name, "", postgres_database, sqlite_database)
#define ON_THE_FAKE_TOO(name) TEMPLATE_TEST_CASE(name, "", postgres_database, sqlite_database, fake_sql_database)

ON_BOTH("a missing table or column is not the record's fault") {
  const TestType database;
  owner writer{database};
  writer.claim({"a"});
  const std::string statement =
      GENERATE("DELETE FROM missing", "SELECT missing FROM effects", "INSERT INTO effects (missing) VALUES (1)");
  CHECK(writer.fault_of(statement) == "unavailable");
}

ON_THE_FAKE_TOO("one failure in a shared transaction leaves the others") {
  const TestType database;
  owner first{database};
  REQUIRE(first.claim({"a", "b", "c", "not run"}) == "granted granted granted granted");
  first.handle("a");
  first.run(effect("b"));
  CHECK(first.fault_of(effect("bad")) == "none");
  first->undo();
  first.handle("c");
  CHECK(database.effects().empty());
  first->commit();

  CHECK(database.effects() == "a c");
  CHECK(owner{database}.claim({"not run", "c", "b", "a"}) == "granted duplicate granted duplicate");
}

ON_THE_FAKE_TOO("a transaction that is rolled back or dropped leaves nothing") {
  const TestType database;
  {
    owner first{database};
    first->rollback();
    for (int round = 0; round < 2; ++round) {
      REQUIRE(first.claim({"a"}) == "granted");
      first.handle("a", "outputs");
      if (round == 0) first->rollback();
    }
  }
  owner second{database};
  CHECK(eventually([&] {
    second->rollback();
    return second.claim({"a"}) == "granted";
  }));
  CHECK(database.effects().empty());
}

ON_BOTH("owners that start and run the same records at once have one effect each") {
  const TestType database;
  at_once(4, [&](int number) {
    owner racer{database};
    ids left = numbered(200);
    std::shuffle(left.begin(), left.end(), std::mt19937{static_cast<unsigned>(number / 2)});
    while (!left.empty()) {
      const ids batch{left.end() - 5, left.end()};
      bool finished = false;
      const std::string fault = racer.fault_of([&] {
        const auto answers = racer->claim(batch);
        for (std::size_t at = 0; at < batch.size(); ++at) {
          if (answers[at].what == troupe::inbox_claim::kind::granted) racer.handle(batch[at]);
        }
        racer->commit();
        finished = std::ranges::count(answers, troupe::inbox_claim::kind::busy, &troupe::inbox_claim::what) == 0;
      });
      if (fault != "no exception" && fault != "conflict") throw std::runtime_error{fault};
      if (finished) left.resize(left.size() - 5);
      if (fault == "conflict") racer->rollback();
    }
  });
  CHECK(database.query("SELECT count(*) || '/' || count(DISTINCT name) FROM effects") == "200/200");
  CHECK(database.query("SELECT count(*) FROM troupe_inbox_scopes") == "1");
}

ON_THE_FAKE_TOO("ids and outboxes may have any bytes, and an outbox stays until it is forgotten") {
  const TestType database;
  std::string noise;
  for (std::mt19937 random; noise.size() < troupe::longest_id;) noise += static_cast<char>(random());
  const ids odd{noise, std::string{"a\0b", 3}, std::string{"a\0c", 3}, "a", "'; \\x\xff"};
  owner first{database};
  REQUIRE(first.claim(odd) == "granted granted granted granted granted");
  for (const std::string& id : odd) first->keep(id, id == "a" ? "" : id);
  first->commit();

  owner second{database};
  second->forget_outboxes(ids{odd[1], "unknown"});
  CHECK(second.claim(odd) ==
        fmt::format("duplicate:{} duplicate duplicate:{} duplicate duplicate:{}", noise, odd[2], odd[4]));
}

ON_BOTH("each group and route has its own ids") {
  const TestType database;
  for (const auto& [group, route] : {std::pair{"a", "b"}, {"a", "c'"}, {"c'", "b"}, {"b", "a"}}) {
    owner each{database, {group, route, 24h, 60s}};
    REQUIRE(each.claim({"id"}) == "granted");
    each.handle("id", "outputs");
    each->commit();
    each->forget_outboxes(ids{group == std::string{"b"} ? "id" : "none"});
  }
  CHECK(database.query("SELECT count(*) FROM troupe_outbox") == "3");
}

ON_BOTH("pruning deletes a scope's old ids and their outboxes, in steps") {
  const TestType database;
  owner ours{database};
  owner theirs{database, {"other", "route", std::chrono::milliseconds::max(), std::chrono::milliseconds::max()}};
  const auto store = [](auto& into, const ids& all) {
    into.claim(all);
    for (const std::string& id : all) into->keep(id, "outputs");
    into->commit();
  };
  store(ours, numbered(1'200));
  store(theirs, {"0"});
  database.query(fmt::format("UPDATE troupe_inbox SET seen = {}", TestType::two_days_ago));
  store(ours, {"young"});

  CHECK_FALSE(theirs->prune());
  CHECK(ours->prune());
  CHECK(database.query("SELECT count(*) FROM troupe_inbox") == "202");
  CHECK_FALSE(ours->prune());
  CHECK(database.query("SELECT count(*) FROM troupe_outbox") == "2");
  CHECK(ours.claim({"0", "young"}) == "granted duplicate:outputs");
}

ON_BOTH("stored tables of version 1 open, and a newer version is refused") {
  const TestType database;
  std::ostringstream stored;
  stored << std::ifstream{source_dir() / "tests/stores/formats" / TestType::version_1}.rdbuf();
  database.query(stored.str());
  owner reader{database};
  CHECK(reader.claim({"old", "unsent", "new"}) == "duplicate duplicate:outputs granted");
  reader.handle("new", "outputs");
  reader->commit();
  CHECK_FALSE(reader->prune());
  CHECK(reader.claim({"old", "new"}) == "granted duplicate:outputs");
  reader->rollback();

  database.query("UPDATE troupe_inbox_version SET version = 2");
  CHECK_THROWS_WITH(owner{database}, ContainsSubstring("have version 2, and this Troupe knows only version 1"));
}

ON_BOTH("a handler that ends the transaction itself stores no id") {
  const TestType database;
  owner careless{database};
  careless.claim({"a", "b", "c"});
  careless.handle("a");
  careless.run(effect("b"));
  careless.fault_of(std::string{GENERATE("COMMIT", "ROLLBACK; BEGIN")});
  CHECK_THROWS(careless->keep("b", {}));
  CHECK_THROWS(careless->commit());
  careless->rollback();
  CHECK(database.effects().empty());
  CHECK(careless.claim({"a", "b", "c"}) == "granted granted granted");
}

ON_BOTH("a deferred constraint fails the commit, and the connection goes on") {
  const TestType database;
  database.query("CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES child DEFERRABLE INITIALLY DEFERRED)");
  owner writer{database};
  writer.claim({"a"});
  writer.run("INSERT INTO child VALUES (1, 2)");
  writer.handle("a");
  CHECK(writer.fault_of([&] { writer->commit(); }) == "none");
  writer->rollback();
  CHECK(writer.claim({"a"}) == "granted");
}

ON_THE_FAKE_TOO("a stuck owner loses its claim after the deadline, and cannot commit") {
  const TestType database;
  owner successor{database, {"group", "route", 24h, 1s}};
  owner stuck{database, {"group", "route", 24h, 500ms}};
  stuck.claim({"a"});
  stuck.handle("a");
  // One that keeps running statements never looks idle to the database.
  const bool spins = GENERATE(false, true);
  REQUIRE(eventually([&] {
    if (spins) stuck.fault_of(effect("late"));
    successor->rollback();
    std::string answer;
    successor.fault_of([&] { answer = successor.claim({"a"}); });
    return answer == "granted";
  }));
  successor.handle("a");
  successor->commit();

  CHECK(stuck.fault_of(effect("late")) == "unavailable");
  CHECK(stuck.fault_of([&] { stuck->commit(); }) == "unavailable");
  CHECK(database.effects() == "a");
}

TEST_CASE("asking for the other database's transaction is a clear mistake") {
  const sqlite_database file;
  owner in_sqlite{file};
  owner in_postgres{postgres_database{}};
  CHECK_THROWS_WITH(troupe::postgres::transaction(in_sqlite), ContainsSubstring("not in PostgreSQL"));
  CHECK_THROWS_WITH(troupe::sqlite::transaction(in_postgres), ContainsSubstring("not in SQLite"));
}
