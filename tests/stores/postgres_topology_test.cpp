// PostgreSQL behind a pooler, and beside a standby.
#include <unistd.h>

#include <fstream>
#include <troupe/testing.hpp>

#include "stores/postgres_fixture.hpp"
#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/scene.hpp"

namespace troupe::test {
namespace {

// PgBouncer in transaction mode, which resets the server's connection after each transaction.
class pooler {
 public:
  pooler(const scene& test, const postgres_database& database)
      : url{fmt::format("host={} dbname=postgres user=troupe port=6432", test.directory.string())},
        server_{command(test.directory, database.name), test.directory / "log"} {
    REQUIRE(eventually([&] { return server_.printed().find("process up") != std::string::npos; }));
  }

  const std::string url;

 private:
  static std::vector<std::string> command(const std::filesystem::path& directory, const std::string& schema) {
    std::filesystem::permissions(directory, std::filesystem::perms::all);
    std::ofstream{directory / "settings"} << fmt::format(
        "[databases]\npostgres = host=127.0.0.1 port={} user=troupe connect_query='SET search_path = {}'\n"
        "[pgbouncer]\nunix_socket_dir = {}\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 2\n"
        "server_reset_query = DEALLOCATE ALL\nserver_reset_query_always = 1\n",
        environment_or("TEST_POSTGRES_PORT", "15432"), schema, directory.string());
    std::vector<std::string> words{"/usr/sbin/pgbouncer", directory / "settings"};
    if (geteuid() == 0) words.insert(words.begin(), {"setpriv", "--reuid", "nobody", "--pdeathsig", "KILL"});
    return words;
  }

  process server_;
};

}  // namespace

TEST_CASE("the inbox and the upsert sink work through PgBouncer in transaction mode") {
  scene test{3};
  const postgres_database database;
  database.query("CREATE TABLE copies (name text PRIMARY KEY CHECK (name <> '7'))");
  const pooler pool{test, database};
  const std::string other = test.name + "-other";
  test.cluster.create_topic(other);
  for (int number = 0; number < 300; ++number) {
    const std::string id = std::to_string(number % 200);
    const std::vector<header> headers{{"message-id", id}};
    test.cluster.produce(std::vector<output>{{test.name, id, id, headers}, {other, id, id}});
  }
  consumer app{test.member()};
  const auto insert = [](const record& given, context& ctx) {
    postgres::transaction(ctx).exec_params("INSERT INTO effects VALUES ($1)", postgres::text(given.value()));
  };
  app.route(test.name, insert, {.concurrency = 6, .inbox = postgres::inbox(pool.url)});
  const auto copies =
      app.sink<postgres::row>("copies", postgres::upsert(pool.url, {.table = "copies", .key = {"name"}}));
  app.route(other, [copies](const record& given, context& ctx) { ctx.send(copies, {std::string{given.value()}}); });
  app.start();
  REQUIRE(test.catches_up());
  REQUIRE(commits(test.cluster, test.name, {other, 0}, 300));
  CHECK(database.query("SELECT concat(count(*), ' ', count(DISTINCT name)) FROM effects") == "200 200");
  CHECK(database.query("SELECT count(*) FROM copies") == "199");
  CHECK(test.cluster.read_topic(other + "-dlt").size() == 2);
}

TEST_CASE("a prepared statement that a pooler has lost costs no record an attempt") {
  const scene test;
  const postgres_database database;
  const pooler pool{test, database};
  const auto prepare = [](pqxx::transaction_base& db) { db.exec("PREPARE add AS " + effect("a")); };
  testing::harness app;
  app.route("in", [](const record&, context& ctx) { postgres_database::run(ctx, "EXECUTE add"); },
            {.breaker = {.patience = 0s}, .inbox = postgres::inbox(pool.url, {}, prepare)});
  app.produce({.topic = "in", .headers = {{"message-id", "1"}}});
  app.advance(10s);
  CHECK(app.records("in-dlt").empty());
  CHECK_THAT(app.snapshot().partitions.at(0).waiting_for, Catch::Matchers::ContainsSubstring("prepared statement"));
}

TEST_CASE("of several hosts, one that is read-only is passed over") {
  const own_server demoted{"postgres", 3};
  const postgres_database old{demoted.url()};
  old.query("ALTER DATABASE postgres SET default_transaction_read_only = on");
  postgres_database database;
  const std::string first = demoted.url().substr(0, demoted.url().rfind('/'));
  database.url = first + "," + database.url.substr(database.url.find('@') + 1);
  testing::harness app;
  app.route("in", [](const record&, context& ctx) { postgres_database::run(ctx, effect("a")); },
            {.inbox = database.inbox()});
  app.produce({.topic = "in", .headers = {{"message-id", "1"}}});
  CHECK(app.settle(10s));
}

}  // namespace troupe::test
