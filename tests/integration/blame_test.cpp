// What outages and bad records cost at the default settings, on Apache Kafka.
#include <atomic>
#include <system_error>

#include "support/catch.hpp"
#include "support/records.hpp"
#include "support/scene.hpp"

namespace troupe::test {
namespace {

std::size_t dead_letters_of(scene& test) {
  return test.cluster.describe().topics.contains(test.dead_letters) ? test.cluster.read_topic(test.dead_letters).size()
                                                                    : 0;
}

route_snapshot route_of(const consumer& app) {
  const snapshot now = app.snapshot();
  return now.routes.empty() ? route_snapshot{} : now.routes.front();
}

}  // namespace

TEST_CASE("a sink that throws under load costs no dead letter") {
  scene test{6};
  test.produce(5'000, 200, numbered);
  std::atomic<bool> down = true;
  std::atomic<int> failures = 0;
  std::atomic<std::size_t> written = 0;
  consumer app{test.member()};
  const auto rows = app.sink<int>("rows", [&](std::span<const int> all) {
    if (down) throw std::runtime_error{"no connection, try " + numbered(++failures)};
    written += all.size();
  });
  app.route(test.name, [rows](const record&, context& ctx) { ctx.send(rows, 1); });
  app.start();
  REQUIRE(eventually([&] { return route_of(app).suspects > 23; }));  // So four probes have failed too.
  down = false;
  REQUIRE(test.catches_up());
  CHECK(written == 5'000);
  CHECK(dead_letters_of(test) == 0);
}

TEST_CASE("an outage on a quiet topic costs three dead letters, or none if its error says what it is") {
  const bool is_refused = GENERATE(false, true);
  scene test;
  std::atomic<bool> down = true;
  std::atomic<int> failures = 0;
  consumer app{test.member()};
  app.route(test.name, [&](const record&) {
    if (!down) return;
    ++failures;
    if (is_refused) throw std::system_error{std::make_error_code(std::errc::connection_refused)};
    throw std::runtime_error{"no connection"};
  });
  app.start();
  for (int number = 0; number < 12; ++number) {
    const int before = failures;
    test.cluster.produce(std::vector<output>{{test.name, numbered(number), "v"}});
    if (number < (is_refused ? 1 : 6)) REQUIRE(eventually([&] { return failures >= before + 3; }));
  }
  down = false;
  REQUIRE(test.catches_up());
  CHECK(dead_letters_of(test) == (is_refused ? 0 : 3));
}

TEST_CASE("after its patience a route gives up one record at a time, until an operator says that all are bad") {
  scene test;
  test.produce(200, 200, numbered);
  consumer app{test.member()};
  app.route(test.name, [](const record&) { throw std::runtime_error{"cannot take it"}; },
            {.breaker = {.patience = 1s, .probe_interval = 100ms}});
  app.start();
  REQUIRE(
      eventually([&] { return test.log.count("goes to " + test.dead_letters) >= 2 && route_of(app).out_of_patience; }));
  CHECK(test.log.shows("one more record is given up and the rest wait"));
  CHECK(test.lag() > 100);
  app.blame_suspects(test.name);
  REQUIRE(test.catches_up());
  CHECK(dead_letters_of(test) == 200);
}

TEST_CASE("one key of 200 that has only bad records opens no breaker") {
  scene test;
  test.produce(20'000, 200, [](int number) { return number % 200 == 7 ? "bad" : "good"; });
  consumer app{test.member()};
  const auto handle = [](const record& given) {
    if (given.value() == "bad") throw std::runtime_error{"cannot take it"};
  };
  app.route(test.name, handle, {.retry = {.backoff = {10ms, 20ms}}});
  app.start();
  REQUIRE(test.catches_up());
  CHECK(dead_letters_of(test) == 100);
  CHECK(test.log.count("circuit breaker") == 0);
}

TEST_CASE("nine bad records and a retry topic open no breaker") {
  scene test;
  test.produce(10, 10, numbered);
  consumer app{test.member()};
  const auto handle = [](const record& given) {
    if (given.offset() < 9) throw std::runtime_error{"cannot take it"};
  };
  app.route(test.name, handle, {.retry_topics = {200ms}});
  app.start();
  REQUIRE(eventually([&] { return dead_letters_of(test) == 9; }));
  CHECK(test.log.count("circuit breaker") == 0);
}

}  // namespace troupe::test
