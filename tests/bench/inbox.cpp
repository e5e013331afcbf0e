// A ratio within one run: a route with the PostgreSQL inbox, against a plain loop with one transaction per record.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <troupe/postgres.hpp>

#include "support/ratios.hpp"
#include "support/scene.hpp"
#include "support/servers.hpp"

namespace {

using troupe::test::scene;
using clock_type = std::chrono::steady_clock;

struct workload {
  const char* name;
  int connections;
  int accounts;
  int statements;
};

// A schema of one round's own, so that no round inherits another's dead rows.
class bank {
 public:
  explicit bank(const std::string& schema) : url{troupe::test::postgres_url() + "?options=-csearch_path%3D" + schema} {
    admin_.exec(
        fmt::format("DROP SCHEMA IF EXISTS {0} CASCADE; CREATE SCHEMA {0}; CREATE TABLE accounts (id int PRIMARY KEY, "
                    "cents bigint);"
                    "CREATE TABLE seen (id bytea PRIMARY KEY, at timestamptz DEFAULT now()); CREATE INDEX ON seen (at)",
                    schema));
  }

  [[nodiscard]] std::int64_t total() {
    return admin_.exec("SELECT coalesce(sum(cents), 0) FROM accounts")[0][0].as<std::int64_t>();
  }

  const std::string url;

 private:
  pqxx::connection connection_{url};
  pqxx::nontransaction admin_{connection_};
};

void prepare(pqxx::transaction_base& fresh) {
  fresh.conn().prepare("add",
                       "INSERT INTO accounts VALUES ($1, 1) ON CONFLICT (id) DO UPDATE SET cents = accounts.cents + 1");
}

// What both sides do for a record. Accounts are locked in order, so the loop cannot deadlock.
void work(pqxx::transaction_base& transaction, const workload& load, int number) {
  std::vector<int> accounts;
  for (int each = 0; each < load.statements; ++each) accounts.push_back((number + each * 7) % load.accounts);
  std::ranges::sort(accounts);
  for (const int account : accounts) transaction.exec_prepared("add", account);
}

double rate(bank& books, const workload& load, int records, clock_type::time_point began) {
  const std::chrono::duration<double> took = clock_type::now() - began;
  if (books.total() != std::int64_t{records} * load.statements) throw std::runtime_error{"the balances are wrong"};
  return records / took.count();
}

// It reads nothing from Kafka, which is in its favour.
double plain_loop(const scene& test, const workload& load, int records) {
  bank books{test.name};
  std::atomic<int> next = 0;
  const auto loop = [&] {
    pqxx::connection connection{books.url};
    connection.prepare("claim", "INSERT INTO seen VALUES ($1) ON CONFLICT DO NOTHING");
    pqxx::nontransaction fresh{connection};
    prepare(fresh);
    fresh.commit();
    for (int number = next++; number < records; number = next++) {
      pqxx::work transaction{connection};
      if (transaction.exec_prepared("claim", std::to_string(number)).affected_rows() == 1)
        work(transaction, load, number);
      transaction.commit();
    }
  };
  const auto began = clock_type::now();
  std::vector<std::future<void>> loops;
  for (int each = 0; each < load.connections; ++each) loops.push_back(std::async(std::launch::async, loop));
  for (auto& each : loops) each.get();
  return rate(books, load, records, began);
}

// From the first call, so joining the group is left out, until the database shows every record's work.
double route(const scene& test, const workload& load, int records) {
  static int runs = 0;
  bank books{test.name};
  troupe::settings config;
  config.set("bootstrap.servers", kafka_bootstrap())
      .set("group.id", fmt::format("{}-{}", test.name, ++runs))
      .set("troupe.log.level", "warning");
  troupe::consumer app{config};
  std::atomic<int> calls = 0;
  clock_type::time_point began;
  std::promise<void> nearly_done;
  const auto handle = [&](const troupe::record& each, troupe::context& ctx) {
    const int call = ++calls;
    if (call == 1) began = clock_type::now();
    if (call == records) nearly_done.set_value();
    work(troupe::postgres::transaction(ctx), load, std::stoi(std::string{each.value()}));
  };
  const troupe::id_function value = [](const troupe::record& each) { return std::string{each.value()}; };
  app.route(test.name, handle,
            {.concurrency = load.connections, .inbox = troupe::postgres::inbox(books.url, {.id = value}, prepare)});
  app.start();
  nearly_done.get_future().wait();
  while (books.total() < std::int64_t{records} * load.statements)
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  return rate(books, load, records, began);
}

}  // namespace

int main(int argc, char** argv) {
  int records = 20'000;
  int rounds = 5;
  CLI::App flags{"Measures the PostgreSQL inbox against a loop with one transaction per record"};
  flags.add_option("--records", records)->check(CLI::Range(100, 10'000'000));
  flags.add_option("--rounds", rounds)->check(CLI::PositiveNumber);
  CLI11_PARSE(flags, argc, argv);

  scene test{4};
  test.produce(records, 10'000, [](int number) { return std::to_string(number); });
  for (const workload& load : {workload{"one statement, one connection", 1, 10'000, 1},
                               workload{"two statements, one connection", 1, 10'000, 2},
                               workload{"one statement, four connections", 4, 10'000, 1},
                               workload{"two statements on 20 hot rows, four connections", 4, 20, 2}}) {
    fmt::print("{} records: {}\n", records, load.name);
    std::vector<double> ratios;
    for (int round = 0; round < rounds; ++round) {
      const double loop = plain_loop(test, load, records);
      const double ours = route(test, load, records);
      ratios.push_back(ours / loop);
      fmt::print("  loop: {:6.0f}/s | inbox: {:6.0f}/s | {:.2f}x\n", loop, ours, ratios.back());
    }
    troupe::test::print_median(ratios);
  }
}
