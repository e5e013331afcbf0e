// Who pays for a failure: one rule for every kind of handler, and for sinks.
#include <future>
#include <nlohmann/json.hpp>
#include <random>
#include <system_error>

#include "actors/rig.hpp"

namespace troupe::test {
namespace {

enum class caller : std::uint8_t { single, batched, async, sink };

caller each_caller() { return GENERATE(caller::single, caller::batched, caller::async, caller::sink); }

// Calls a dependency for each record. That throws while it is down, and always for a value that starts with "bad".
struct client : rig {
  explicit client(caller kind, const route_options& options = {}, std::optional<std::uint64_t> seed = {})
      : rig{one_for_one({.restarts = 0}), seed} {
    if (kind == caller::single)
      route(
          "in", [this](const record& given) { call({std::string{given.value()}}); }, options);
    if (kind == caller::batched)
      route(
          "in", [this](std::span<const record> all) { call(values_of(all)); }, options);
    if (kind == caller::async)
      route(
          "in", [this](const record& given, completion pending) { launch(given, pending); }, options);
    if (kind != caller::sink) return;
    const auto rows = sink<std::string>("rows", [this](batch all) { call({all.begin(), all.end()}); });
    route(
        "in", [rows](const record& given, context& ctx) { ctx.send(rows, std::string{given.value()}); }, options);
  }

  static strings values_of(std::span<const record> all) {
    strings found;
    for (const record& each : all) found.emplace_back(each.value());
    return found;
  }

  void call(const strings& all) {
    ++calls;
    if (down) fail();
    if (std::ranges::any_of(all, is_bad)) throw std::runtime_error{"cannot take it"};
  }

  void launch(const record& given, const completion& pending) {
    try {
      call({std::string{given.value()}});
      pending.finish();
    } catch (...) {
      pending.fail(std::current_exception());
    }
  }

  static bool is_bad(const std::string& value) { return value.starts_with("bad"); }
  [[nodiscard]] std::ptrdiff_t dead() const { return std::ssize(values("in-dlt")); }
  [[nodiscard]] route_snapshot shown() const { return read_status().routes.at(0); }

  bool down = false;
  std::function<void()> fail = [] { throw std::runtime_error{"no connection"}; };
  int calls = 0;
};

}  // namespace

TEST_CASE("half a minute of exceptions under load costs no dead letter, and few calls") {
  client app{each_caller()};
  app.down = true;
  for (int second = 0; second < 30; ++second) {
    app.produce(distinct_keys(100));
    app.advance(1s);
  }
  CHECK(app.calls < 160);
  CHECK(app.shown().suspects > 3);
  app.down = false;
  REQUIRE(app.settle(20s));
  CHECK(app.dead() == 0);
  app.advance(2s);
  CHECK(app.shown().suspects == 0);
}

TEST_CASE("exceptions on a quiet topic cost three dead letters, and the rest wait in order") {
  client app{each_caller(), {.retry = {.attempts = GENERATE(1, 3)}}};
  const bool one_key = GENERATE(false, true);
  app.down = true;
  for (const std::string& key : distinct_keys(12)) {
    app.produce({one_key ? "k" : key});
    app.advance(2'500ms);
  }
  CHECK(app.dead() == 3);
  app.down = false;
  REQUIRE(app.settle(20s));
  CHECK(app.dead() == 3);
}

TEST_CASE("an error that no record can cause costs no dead letter at all") {
  client app{each_caller()};
  const std::errc cause = GENERATE(std::errc::connection_refused, std::errc::no_space_on_device);
  app.fail = [cause] { throw std::system_error{static_cast<int>(cause), std::system_category()}; };
  app.down = true;
  app.produce({"a"});
  app.advance(1min);
  app.down = false;
  REQUIRE(app.settle(1min));
  CHECK(app.dead() == 0);
}

TEST_CASE("a rule of the user's comes before what an exception's class suggests") {
  client app{caller::single, {.on_error = errors().on<std::system_error>(directive::retry)}};
  app.fail = [] { throw std::system_error{std::make_error_code(std::errc::connection_refused)}; };
  app.down = true;
  app.produce({"a"});
  REQUIRE(app.settle(5s));
  CHECK(app.dead() == 1);
}

TEST_CASE("a logic error or a JSON error needs no proof, and opens no breaker") {
  const caller kind = each_caller();
  bool is_records_fault = true;
  route_options options;
  std::function<void()> fail;
  SECTION("a logic error") {
    fail = [] { std::ignore = std::stoi("x"); };
  }
  SECTION("a JSON error") {
    fail = [] { std::ignore = nlohmann::json::parse("{"); };
  }
  SECTION("any exception, with no patience") {
    fail = [] { throw std::runtime_error{"bad"}; };
    options.breaker.patience = 0s;
  }
  SECTION("but not a broken promise") {
    fail = [] { throw std::future_error{std::future_errc::broken_promise}; };
    is_records_fault = false;
  }
  client app{kind, options};
  app.fail = fail;
  app.down = true;
  app.produce(distinct_keys(40));
  app.advance(5s);
  CHECK(app.dead() == (is_records_fault ? 40 : 0));
  if (is_records_fault) CHECK(app.logged("circuit breaker") == 0);
}

TEST_CASE("an outage that outlasts patience costs one dead letter for each, and says so", "[heavy]") {
  client app{each_caller(), {.breaker = {.patience = 3min}}};
  app.down = true;
  app.produce(distinct_keys(GENERATE(5, 60)));
  app.advance(179s);
  CHECK(app.dead() == 0);
  CHECK_FALSE(app.shown().out_of_patience);
  app.advance(8min);
  CHECK(app.dead() >= 2);
  CHECK(app.dead() <= 3);
  CHECK(app.logged("no call has succeeded for 3m or more") == app.dead());
  app.produce(distinct_keys(5));
  app.advance(2s);
  CHECK(app.shown().out_of_patience);
}

TEST_CASE("an operator says that the suspects are bad, which holds for no later record") {
  route_options options;
  if (GENERATE(false, true)) options.retry_topics = {1s, 1s};
  client app{each_caller(), options};
  app.steer({detail::route_command::kind::blame, "in"});
  app.produce(bad_keys(60));
  app.advance(1min);
  REQUIRE(app.dead() == 0);
  app.steer({detail::route_command::kind::blame, "in"});
  REQUIRE(app.settle(10s));
  CHECK(app.dead() == 60);

  app.down = true;
  app.produce(distinct_keys(60));
  app.advance(1min);
  CHECK(app.dead() == 60);
}

TEST_CASE("one key that has only bad records is dead-lettered with no wait, and opens no breaker") {
  client app{each_caller()};
  strings keys = distinct_keys(20);
  keys[7] = "bad";
  for (int round = 0; round < 50; ++round) app.produce(keys);
  REQUIRE(app.settle(50 * 350ms));
  CHECK(app.dead() == 50);
  CHECK(app.logged("circuit breaker") == 0);
}

TEST_CASE("what was proven of a lane does not empty it in an outage") {
  client app{caller::single};
  app.produce({"bad", "good"});
  for (int index = 0; index < 50; ++index) app.cluster.append({.topic = "in", .key = "bad", .value = "fine"});
  app.advance(150ms);
  app.down = true;
  app.produce(distinct_keys(5));
  app.advance(1min);
  CHECK(app.values("in-dlt") == strings{"bad0"});
}

TEST_CASE("a dependency that comes back and falls over again does not prove the suspects bad") {
  client app{GENERATE(caller::single, caller::async)};
  app.down = true;
  for (int round = 0; round < 3; ++round) app.produce(distinct_keys(30));
  app.advance(3min);
  int successes = 3;
  app.fail = [&] {
    if (successes-- <= 0) throw std::runtime_error{"no connection"};
  };
  app.advance(1min);
  REQUIRE(successes < 0);
  CHECK(app.dead() <= 3);
}

TEST_CASE("good and bad records in turn do not keep the breaker open") {
  client app{caller::single};
  app.produce(bad_keys(20));
  for (const std::string& key : distinct_keys(30)) {
    app.produce({"bad-too-" + key});
    app.advance(6s);
    app.produce({key});
    app.advance(6s);
  }
  CHECK(app.dead() == 50);
}

TEST_CASE("a bad record on a quiet topic is let go once, whatever its retry topics and its items") {
  rig app;
  const auto fail = [] { throw std::runtime_error{"cannot take it"}; };
  SECTION("retry topics") {
    app.route("in", [&](const record&) { fail(); }, {.retry_topics = {1s, 1s, 1s, 1s}});
  }
  SECTION("items") {
    const auto rows = app.sink<std::string>("rows", [&](batch) { fail(); });
    app.route("in", [rows](const record&, context& ctx) {
      for (const std::string& row : distinct_keys(5)) ctx.send(rows, row);
    });
  }
  app.produce({"a"});
  CHECK(app.settle(10s));
}

TEST_CASE("nine bad records go through their retry topics with the breaker closed") {
  const caller kind = GENERATE(caller::single, caller::async);
  client app{kind, {.retry = {.attempts = GENERATE(1, 3)}, .retry_topics = {1s, 2s}}};
  app.produce(bad_keys(9));
  app.advance(10ms);
  app.produce({"good"});
  REQUIRE(app.settle(10s));
  CHECK(app.dead() == 9);
  CHECK(app.logged("circuit breaker") == 0);
}

TEST_CASE("a record that an operator or a rebalance takes away no longer counts as failing") {
  client app{caller::single};
  app.produce(bad_keys(4));
  app.advance(1min);
  REQUIRE(app.dead() == 0);
  CHECK(app.read_status().partitions.at(0).waits_on == wait_cause::unproven);
  app.rebalance();
  app.advance(1min);
  CHECK(app.shown().suspects == 4);
  app.steer({detail::route_command::kind::dead_letter, "in", 0, {}, 0});
  CHECK(app.settle(10s));
}

TEST_CASE("whatever the traffic, an outage costs three good records and one a patience, and no bad one stays",
          "[heavy]") {
  const std::uint64_t seed = GENERATE(range(1U, 201U));
  CAPTURE(seed);
  std::mt19937_64 random{seed};
  const auto below = [&](int end) { return static_cast<int>(random() % static_cast<std::uint64_t>(end)); };
  const auto kind = static_cast<caller>(below(4));
  route_options options{.concurrency = 1 + below(8), .retry = {.attempts = 1 + below(3)}, .breaker = {.patience = 40s}};
  if (below(3) == 0) options.retry_topics = {1s};
  if (below(4) == 0) options.breaker.window = 0;
  client app{kind, options, seed};
  if (below(4) == 0) app.use_transactions();
  const int partitions = 1 + below(4);
  const int keys = 1 + below(40);
  const int busiest = 1 + below(12);
  app.cluster.create_topic("in", partitions);

  std::ptrdiff_t bad = 0;
  const auto run = [&](int seconds, bool with_bad) {
    for (int second = 0; second < seconds; ++second, app.advance(1s)) {
      for (int left = below(busiest + 1); left > 0; --left) {
        const bool is_bad = with_bad && below(10) == 0;
        const int number = below(keys);
        const std::string key = (is_bad ? "bad" : "good") + std::to_string(number);
        bad += is_bad ? 1 : 0;
        app.cluster.append({.topic = "in", .key = key, .value = key, .partition = number % partitions});
      }
    }
  };
  const int outage = 1 + below(130);
  run(10, true);
  app.down = true;
  run(outage, true);
  app.down = false;
  run(10, true);
  // Half of the lanes may be bad, so many probes fail.
  for (int round = 0; round < 30 && !app.settle(1s); ++round) run(10, false);
  REQUIRE(app.settle(1s));

  const strings dead = app.values("in-dlt");
  const std::ptrdiff_t deserved = std::ranges::count_if(dead, client::is_bad);
  CHECK(deserved == bad);
  CHECK(std::ssize(dead) - deserved <= 3 + outage / 40);
}

}  // namespace troupe::test
