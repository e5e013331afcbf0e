// Waits and attempts outlast an owner, and each lane can have a rate limit.
#include "actors/parking_rig.hpp"

namespace troupe::test {

TEST_CASE("a record that was told to wait does so under its next owners too, and keeps its attempts") {
  rig app;
  if (GENERATE(false, true)) app.use_transactions();
  std::vector<std::pair<int, timestamp>> calls;
  app.route("in",
            [&](const record&, context& ctx) {
              calls.emplace_back(ctx.attempt(), app.time_of_day());
              return retry("later", 5min);
            },
            {.ordering = GENERATE(ordering::key, ordering::none, ordering::partition)});
  app.produce({"a"});
  const bool crashes = GENERATE(false, true);
  app.tuning.quarantine_kills = 0;
  for (int owner = 0; owner < 15; ++owner) {
    app.advance(47s);
    crashes ? app.crash() : app.rebalance();
  }
  REQUIRE(calls.size() == 3);
  for (std::size_t index = 1; index < calls.size(); ++index) {
    CHECK(calls[index].first == calls[index - 1].first + 1);
    CHECK(calls[index].second - calls[index - 1].second >= 5min);
    CHECK(calls[index].second - calls[index - 1].second < 5min + 3s);
  }
  CHECK(app.values("in-dlt") == strings{"a0"});
}

TEST_CASE("the wait that a dependency asks of the route holds on each of its partitions, until an operator ends it") {
  rig app;
  app.cluster.create_topic("in", 2);
  int calls = 0;
  app.route("in", [&](const record&) { return ++calls == 1 ? unavailable("429", 5min) : done; });
  app.produce({"a"});
  app.advance(5s);
  app.cluster.append({.topic = "in", .key = "b", .partition = 1});
  app.crash();
  const std::string how = GENERATE("it passes", "its record stays with another member", "an operator wakes it");
  if (how == "its record stays with another member") app.poller().revoke({{"in", 0}});
  app.advance(4min);
  CHECK(calls == 1);
  if (how == "an operator wakes it") {
    app.steer({detail::route_command::kind::wake, "in", 0, {}, 0});
    app.advance(2s);
    CHECK_THAT(app.cluster.partitions.at({"in", 1}).metadata, !ContainsSubstring(" hold="));
  } else {
    app.advance(1min);
  }
  CHECK(calls == (how == "its record stays with another member" ? 2 : 3));
}

TEST_CASE("a lane at its rate limit keeps its pace and its order, and holds no other back") {
  rig app;
  app.tuning.budget_records = 500;
  tenants seen;
  const route_options options{.lane_rate_limit = {.per_second = 6.55, .burst = 5}};
  if (GENERATE(false, true)) {
    app.route("in", std::ref(seen), options);
  } else {
    app.route(
        "in", [&](const record& r, completion c) { c.finish(seen(r)); }, options);
  }
  strings keys = distinct_keys(10'000);
  for (std::size_t index = 0; index < keys.size(); index += 5) keys[index] = "slow";
  app.produce(keys);
  REQUIRE(app.run_until([&] { return !seen.ran.empty(); }));
  app.advance(10s);
  CHECK(seen.ran.size() == 8'001);
  CHECK(seen.ran.at("slow").size() == 5 + 65);
  CHECK(status_of(app).parked.at(0).head.waits_on == wait_cause::lane_limit);
  CHECK(status_of(app).lag == 0);
  REQUIRE(app.settle(300s));
  CHECK(seen.ran == offsets_by_key(app));
}

TEST_CASE("more lanes at their rate limit than can be parked are counted, and reported once") {
  rig app;
  app.route("in", [](const record&) {}, {.lane_rate_limit = {.per_second = 6.55}});
  for (int round = 0; round < 600; ++round) app.produce(distinct_keys(100));
  app.advance(10s);
  CHECK(status_of(app).parked.size() + status_of(app).unparkable_lanes == 100);
  CHECK(app.logged("more lanes wait") == 1);
}

TEST_CASE("a rate limit for each lane is refused where there are no lanes, or if it is no rate") {
  rig app;
  app.route("in", [](const record&) {},
            {.ordering = ordering::none, .lane_rate_limit = {.per_second = 1, .burst = -1}});
  CHECK_THROWS_WITH(app.poller(), ContainsSubstring("lane_rate_limit has no effect with ordering::none") &&
                                      ContainsSubstring("lane_rate_limit.burst"));
}

}  // namespace troupe::test
