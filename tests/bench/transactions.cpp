// A ratio within one run: a route that takes 1 ms and emits each record again, with Kafka's transactions and without.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <future>
#include <numeric>
#include <thread>

#include "support/ratios.hpp"
#include "support/scene.hpp"

namespace {

using namespace std::chrono_literals;
using troupe::test::scene;
using clock_type = std::chrono::steady_clock;

constexpr int partitions = 6;

struct workload {
  const char* name;
  int records;
  int concurrency;
  std::chrono::milliseconds work;
};

std::int64_t committed(scene& test, const std::string& group) {
  std::int64_t total = 0;
  for (const auto& each : test.cluster.committed(group, test.name)) total += each ? each->offset : 0;
  return total;
}

// From the first call, so joining the group is left out, until the last offset is committed. Both commit every 100 ms:
// at its default of 1 s, at-least-once would seem slower than it is.
double rate(scene& test, const workload& load, bool transactions) {
  static int runs = 0;
  const std::string name = fmt::format("{}-{}", test.name, ++runs);  // Of the group, and of the outputs' topic.
  test.cluster.create_topic(name, partitions);
  troupe::settings config;
  config.set("bootstrap.servers", kafka_bootstrap())
      .set("group.id", name)
      .set("troupe.log.level", "warning")
      .set("troupe.commit.interval.ms", "100")
      .set("troupe.transactions", transactions ? "true" : "false");
  std::atomic<int> calls = 0;
  clock_type::time_point began;
  std::promise<void> nearly_done;
  troupe::consumer app{config};
  const auto forward = [&](const troupe::record& each, troupe::context& ctx) {
    const int call = ++calls;
    if (call == 1) began = clock_type::now();
    if (call == load.records) nearly_done.set_value();
    std::this_thread::sleep_for(load.work);
    ctx.emit(name, each.key(), each.value());
  };
  app.route(test.name, forward, {.concurrency = load.concurrency});
  app.start();
  if (nearly_done.get_future().wait_for(10min) != std::future_status::ready ||
      !troupe::test::eventually([&] { return committed(test, name) == load.records; })) {
    throw std::runtime_error{app.failure().value_or("the route did not finish")};
  }
  const std::chrono::duration<double> took = clock_type::now() - began;

  const std::vector<std::int64_t> ends = test.cluster.end_offsets(name);
  if (std::reduce(ends.begin(), ends.end()) < load.records) throw std::runtime_error{"outputs are missing"};
  app.stop();
  app.wait();
  test.cluster.delete_topic(name);
  return load.records / took.count();
}

void compare(const workload& load, int rounds) {
  fmt::print("{}: {} records of 100 bytes, 1000 keys, {} partitions\n", load.name, load.records, partitions);
  scene test{partitions};
  test.produce(load.records, 1'000, [](int /*number*/) { return std::string(100, 'v'); });
  rate(test, load, true);  // Warms the broker up.
  std::vector<double> ratios;
  for (int round = 0; round < rounds; ++round) {
    const double plain = rate(test, load, false);
    const double atomic = rate(test, load, true);
    ratios.push_back(atomic / plain);
    fmt::print("  at least once: {:7.0f}/s | transactions: {:7.0f}/s | {:.2f}x\n", plain, atomic, ratios.back());
  }
  troupe::test::print_median(ratios);
}

}  // namespace

int main(int argc, char** argv) {
  int records = 100'000;
  int rounds = 3;
  CLI::App flags{"Measures a route with Kafka's transactions against the same route without"};
  flags.add_option("--records", records)->check(CLI::Range(100, 100'000'000));
  flags.add_option("--rounds", rounds)->check(CLI::PositiveNumber);
  CLI11_PARSE(flags, argc, argv);

  compare({"A handler that takes 1 ms, on 64 actors", records, 64, 1ms}, rounds);
}
