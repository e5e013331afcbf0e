// The test kit, as a user calls it.
#include <troupe/testing.hpp>

#include "actors/rig.hpp"

namespace troupe::test {
namespace {

void add_to_total(const record& given, context& ctx) {
  if (!given.has_value()) return ctx.state().erase("total");
  const int total = std::stoi(ctx.state().get("total").value_or("0")) + std::stoi(std::string{given.value()});
  ctx.state().put("total", std::to_string(total));
}

settings with_transactions() { return settings{}.set("troupe.transactions", "true"); }

}  // namespace

TEST_CASE("records, outputs and handlers all have the harness's time") {
  testing::harness app;
  std::vector<timestamp> times;
  app.route("in", [&](const record& given, context& ctx) {
    times = {given.timestamp(), ctx.now()};
    ctx.emit("out", "k", "v");
  });
  const timestamp began = app.now();
  app.pause("in");
  app.produce("in", "k", "v");
  app.advance(5min);
  app.resume("in");
  app.advance(0s);
  CHECK(times == std::vector{began, began + 5min});
  CHECK(app.records("out").at(0).timestamp == began + 5min);

  app.produce({.topic = "in", .timestamp = began - 24h});
  REQUIRE(app.settle());
  CHECK(times.at(0) == began - 24h);
}

TEST_CASE("producing to a topic that no route reads fails the test, and names those that are read") {
  testing::harness app;
  app.produce("orders", "k", "v");
  app.produce("refunds-eu", "k", "v");
  app.route("orders", [](const record&) {});
  app.route(pattern{"refunds-.*"}, [](const record&) {});
  REQUIRE(app.settle());
  app.produce("order", "k", "v");
  const auto names_both =
      ContainsSubstring("produced to order, which no route reads; the routes read orders, refunds-.*");
  CHECK_THROWS_WITH(app.settle(), names_both);
  CHECK_THROWS_WITH(app.advance(1s), names_both);
}

TEST_CASE("a harness takes a consumer's settings, and refuses the same mistakes") {
  CHECK_THROWS_WITH(testing::harness{settings{}.set("troupe.transaction", "true")},
                    ContainsSubstring("troupe.transactions"));

  testing::harness app{settings{}.set("group.id", "billing").set("auto.offset.reset", GENERATE("latest", "largest"))};
  app.route("in", [](const record&) { return retry("later"); }, {.retry = {.attempts = 1}, .retry_topics = {1h}});
  app.produce("in", "old", "");
  app.advance(1s);
  app.produce("in", "new", "");
  app.advance(5s);
  CHECK(app.records("in-retry-1-for-billing").size() == 1);
  CHECK(app.records("in-retry-1-for-billing").at(0).key == "new");
  CHECK_THAT(app.logs().at(0), ContainsSubstring("auto.offset.reset"));
}

TEST_CASE("use_transactions changes only the default of the commit interval") {
  const bool is_set = GENERATE(false, true);
  testing::harness app{is_set ? settings{}.set("troupe.commit.interval.ms", "2000") : settings{}};
  app.use_transactions();
  app.route("in", [](const record&, context& ctx) { ctx.forward("out"); });
  app.produce("in", "k", "v");
  app.advance(500ms);
  CHECK(app.records("out").size() == (is_set ? 0 : 1));
  app.advance(2s);
  CHECK(app.records("out").size() == 1);
}

TEST_CASE("from the latest offset, a record whose first transaction is aborted is not skipped") {
  testing::harness app{with_transactions().set("auto.offset.reset", "latest").set("troupe.quarantine.kills", "0")};
  app.route("in", [](const record&, context& ctx) { ctx.forward("out"); });
  app.create_topic("in", 1);
  app.advance(0s);
  app.refuse_writes("out");
  app.produce("in", "k", "v");
  app.advance(1s);
  app.refuse_writes("out", false);
  REQUIRE(app.settle());
  CHECK(app.records("out").size() == 1);
}

TEST_CASE("a completion that outlives its harness can still ask the time") {
  std::optional<completion> kept;
  {
    testing::harness app;
    app.route("in", [&](const record&, completion pending) { kept.emplace(std::move(pending)); });
    app.produce("in", "k", "v");
    app.advance(1s);
    CHECK(kept.value().context().now() == app.now());
  }
  CHECK(kept.value().context().now() > timestamp{});
}

TEST_CASE("an inbox in memory skips repeats through a crash, for as long as its retention") {
  testing::harness app;
  int calls = 0;
  const auto forward = [&](const record&, context& ctx) {
    ++calls;
    ctx.forward("out");
  };
  app.route("in", forward, {.inbox = app.inbox_in_memory({.retention = 1h})});
  app.route("other", forward, {.inbox = app.inbox_in_memory()});
  const auto send = [&](const std::string& topic) { app.produce({.topic = topic, .headers = {{"message-id", "1"}}}); };
  app.refuse_writes("out");
  send("in");
  app.advance(1s);
  app.crash();
  app.refuse_writes("out", false);
  send("in");
  REQUIRE(app.settle());
  CHECK(calls == 1);
  CHECK(app.records("out").size() == 1);

  app.advance(62min);
  send("in");
  send("other");
  REQUIRE(app.settle());
  CHECK(calls == 3);
}

TEST_CASE("state is seeded and read by key, in whichever partition that has") {
  testing::harness app{with_transactions()};
  for (const std::string& key : distinct_keys(12)) app.seed_state("in", key, "total", "40");
  app.create_topic("in", 6);
  app.route("in", add_to_total, {.state = testing::state_in_memory()});
  for (const std::string& key : distinct_keys(12)) app.produce("in", key, "2");
  REQUIRE(app.settle());
  for (const std::string& key : distinct_keys(12)) CHECK(app.read_state("in", key, "total") == "42");
  CHECK(app.read_state("in", "nobody", "total") == std::nullopt);

  app.crash();
  app.produce({.topic = "in", .key = "k0-"});
  app.produce("in", "k1-", "1");
  REQUIRE(app.settle());
  CHECK(app.read_state("in", "k0-", "total") == std::nullopt);
  CHECK(app.read_state("in", "k1-", "total") == "43");
  CHECK_THROWS_WITH(app.seed_state("in", "k0-", "total", "1"), ContainsSubstring("before anything runs"));
}

TEST_CASE("a lane that is not a key is seeded and read in the partition that the test names") {
  testing::harness app{with_transactions()};
  app.create_topic("in", 6);
  route_options options{.state = testing::state_in_memory()};
  if (GENERATE(true, false)) {
    options.ordering = ordering::partition;
  } else {
    options.lane_key = [](const record& /*any*/) { return std::string{"tenant"}; };
  }
  app.route("in", add_to_total, options);
  app.route("plain", [](const record&) {});
  app.seed_state("in", "tenant", "total", "40", 3);
  for (const char* key : {"a", "b"}) app.produce({.topic = "in", .key = key, .value = "1", .partition = 3});
  REQUIRE(app.settle());
  CHECK(app.read_state("in", "tenant", "total", 3) == "42");
  CHECK_THROWS_WITH(app.read_state("in", "tenant", "total", 6), ContainsSubstring("no partition 6"));
  CHECK_THROWS_WITH(app.read_state("inn", "tenant", "total"), ContainsSubstring("no route reads"));
  CHECK_THROWS_WITH(app.read_state("plain", "tenant", "total"), ContainsSubstring("state_in_memory"));
}

}  // namespace troupe::test
