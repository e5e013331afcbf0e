// Rate limits and pauses.
#include <array>
#include <numeric>
#include <troupe/testing.hpp>

#include "actors/rig.hpp"

namespace troupe::test {
namespace {

constexpr int partitions = 12;

// Counts calls by partition.
struct counted : testing::harness {
  explicit counted(int backlog) {
    create_topic("in", partitions);
    for (int index = 0; index < backlog; ++index) add(index % partitions, index);
  }

  void add(int partition, int key) { produce({.topic = "in", .key = std::to_string(key), .partition = partition}); }
  void count(const record& given) { ++calls.at(static_cast<std::size_t>(given.partition())); }
  void route_in(route_options options = {}) {
    route(
        "in", [this](const record& given) { count(given); }, std::move(options));
  }
  [[nodiscard]] int total() const { return std::accumulate(calls.begin(), calls.end(), 0); }

  std::array<int, partitions> calls{};
};

}  // namespace

TEST_CASE("a rate limit holds for every kind of handler, and partitions share it equally", "[heavy]") {
  counted app{12'000};
  const route_options options{.concurrency = GENERATE(1, 16), .rate_limit = {.per_second = 500}};
  SECTION("one by one") { app.route_in(options); }
  SECTION("async") {
    const auto launch = [&](const record& given, completion pending) {
      app.count(given);
      pending.finish();
    };
    app.route("in", launch, options);
  }
  SECTION("in batches") {
    app.route(
        "in", [&](std::span<const record> all) { std::ranges::for_each(all, [&](auto& each) { app.count(each); }); },
        options);
  }
  app.advance(10s);
  CHECK((app.total() >= 5'000 && app.total() <= 5'050));
  CHECK(std::ranges::max(app.calls) - std::ranges::min(app.calls) <= 50);
}

TEST_CASE("a quiet time saves up one burst, and no more", "[heavy]") {
  counted app{0};
  app.route_in({.rate_limit = {.per_second = 0.5, .burst = 20}});
  app.advance(1h);
  for (int index = 0; index < 100; ++index) app.add(0, index);
  app.advance(1ms);
  CHECK(app.total() == 20);
  app.advance(10s);
  CHECK(app.total() == 25);
}

TEST_CASE("a rate limit is set, changed and lifted while the route runs") {
  counted app{12'000};
  app.route_in();
  app.set_rate_limit("in", {.per_second = 10, .burst = 1});
  app.advance(9'950ms);
  CHECK(app.total() == 100);
  app.set_rate_limit("in", {.per_second = 100, .burst = 1});
  app.advance(10s);
  CHECK(app.total() == 1'100);
  CHECK(app.snapshot().routes.at(0).rate_limit.per_second == 100);
  app.set_rate_limit("in", {});
  CHECK(app.settle(2s));
}

TEST_CASE("a paused partition stays paused when a rebalance hands it back") {
  counted app{120};
  app.route_in({.scope = GENERATE(scope::shared, scope::per_partition)});
  app.pause("in", 3);
  app.advance(1s);
  app.rebalance();
  app.lose_partitions();
  app.advance(1min);
  CHECK(app.calls[3] == 0);
  CHECK(app.total() == 110);
  CHECK(app.snapshot().routes.at(0).paused_partitions == std::vector<topic_partition>{{"in", 3}});
  app.resume("in", 3);
  CHECK(app.settle());
}

TEST_CASE("a paused route stays paused through a rebalance and a restart of Troupe's own actors") {
  rig app;
  int calls = 0;
  app.route(pattern{"i."}, [&](const record&) { ++calls; });
  app.produce({"a"});
  app.steer({detail::route_command::kind::pause, "i."});
  app.rebalance();
  app.scheduler.inject_fault(core::registered::committer.id);
  app.advance(1min);
  CHECK(calls == 0);
  CHECK(app.read_status().routes.at(0).paused);
  app.steer({detail::route_command::kind::resume, "in"});
  CHECK(app.settle());
}

TEST_CASE("a command for no route, or with an impossible value, says so") {
  counted app{0};
  app.route_in();
  CHECK_THROWS_WITH(app.pause("inn"), ContainsSubstring("no route reads \"inn\""));
  CHECK_THROWS_WITH(app.pause("in", -1), ContainsSubstring("count from 0"));
  CHECK_THROWS_WITH(app.set_rate_limit("in", {.per_second = -1}), ContainsSubstring("per_second is -1"));
  CHECK_THROWS_WITH(app.set_rate_limit("in", {.per_second = 1e-300}), ContainsSubstring("less than one a day"));
}

TEST_CASE("a route that is hung and full takes nothing from another") {
  rig app;
  app.tuning.budget_records = 200;
  std::vector<completion> hung;
  int handled = 0;
  app.route("stuck", [&](const record&, completion pending) { hung.push_back(std::move(pending)); }, {.in_flight = 8});
  app.route("in", [&](const record&) { ++handled; });
  for (const std::string& key : distinct_keys(1'000)) app.cluster.append({.topic = "stuck", .key = key});
  app.advance(1s);
  app.produce(distinct_keys(5'000));
  app.advance(1ms);
  CHECK(hung.size() == 8);
  CHECK(handled == 5'000);
}

}  // namespace troupe::test
