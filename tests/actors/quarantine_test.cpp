// Records that kill the process are found.
#include "actors/mortal.hpp"

namespace troupe::test {
namespace {

strings keys_in_turn(int count, int different) {
  strings keys;
  for (int index = 0; index < count; ++index) keys.push_back("k" + std::to_string(index % different) + "-");
  return keys;
}

}  // namespace

TEST_CASE("a record that kills the process is dead-lettered within six deaths, and all others are handled") {
  const auto [place, keys] = GENERATE(table<int, int>({{0, 7}, {1, 1}, {777, 1}, {1'234, 50}, {1'999, 2'000}}));
  mortal app{{}, GENERATE(range<std::uint64_t>(0, 3))};
  CAPTURE(place, keys);
  app.route("in", [&](const record& r) { app.handle(r); }, {.concurrency = 8});
  app.produce(keys_in_turn(2'000, keys));
  app.killers = {*app.in().records.at(place).value};
  CHECK(app.deaths_to_finish() <= 6);
  CHECK(app.values("in-dlt") == strings{*app.killers.begin()});
  CHECK(app.handled.size() == 1'999);
  CHECK(app.logged("troupe::quarantine: the process died 2 times while this record ran alone") == 1);
  app.produce({"later"});  // A verdict without proof is remembered until the next success.
  app.advance(2s);
  CHECK(app.marks() == core::evidence{.open = true});
  CHECK_FALSE(app.quarantined());
}

TEST_CASE("killers on several partitions and routes take no other record with them") {
  mortal app{{}, GENERATE(range<std::uint64_t>(0, 5))};
  std::mt19937 random{1};
  app.thread_latency = [&] { return 1ms * (random() % 5); };
  app.write_latency = [](const output&) { return 1s; };
  for (const char* topic : {"in", "other"}) {
    app.cluster.create_topic(topic, 3);
    app.route(topic, [&](const record& r) { app.handle(r); }, {.concurrency = 4, .dead_letter_topic = "dead"});
    for (int number = 0; number < 300; ++number) {
      app.cluster.append({.topic = topic, .key = std::to_string(number % 20), .value = topic + std::to_string(number)});
    }
  }
  app.killers = {"in100", "in120", "in101", "other100"};
  CHECK(app.deaths_until([&] { return app.handled.size() == 596 && app.values("dead").size() >= 4; }) <= 24);
  REQUIRE(app.settle());
  const strings dead = app.values("dead");
  CHECK(std::set(dead.begin(), dead.end()) == app.killers);
}

TEST_CASE("a killer is found behind a record of its key that fails, and when it kills only on a retry") {
  mortal app;
  const bool on_retry = GENERATE(false, true);
  const auto handle = [&](const record& r, context& ctx) {
    if (r.value() == "a0" || (on_retry && r.value() == "a2" && ctx.attempt() == 1)) return retry("not yet");
    return app.handle(r), done;
  };
  app.route("in", handle, {.retry = {.backoff = {10s, 10s}}});
  app.produce({"a", "b", "a", "c"});
  app.killers = {"a2"};
  app.deaths_to_finish();
  const strings dead = app.values("in-dlt");
  CHECK(std::set(dead.begin(), dead.end()) == std::set<std::string>{"a0", "a2"});
  CHECK(app.handled == std::set<std::string>{"b1", "c3"});
}

TEST_CASE("a record whose item kills the process in a sink is dead-lettered, though that comes late") {
  const auto [linger, write_time] =
      GENERATE(table<std::chrono::milliseconds, std::chrono::milliseconds>({{500ms, 0s}, {10s, 0s}, {100ms, 8s}}));
  CAPTURE(linger.count());
  mortal app;
  const auto write = [&, write_time = write_time](batch rows) {
    if (std::ranges::count(rows, "k40-40") > 0) {
      app.advance(write_time);
      app.die();
    }
    if (!app.dead) app.handled.insert(rows.begin(), rows.end());
  };
  const auto rows = app.sink<std::string>("rows", write, {.linger = linger});
  app.route("in", [&](const record& r, context& ctx) { ctx.send(rows, std::string{r.value()}); });
  app.produce(distinct_keys(100));
  CHECK(app.deaths_to_finish() <= 6);
  CHECK(app.values("in-dlt") == strings{"k40-40"});
  CHECK(app.handled.size() == 99);
}

TEST_CASE("the search survives clean handovers between the deaths") {
  mortal app;
  app.route("in", [&](const record& r) { app.handle(r); });
  app.produce(distinct_keys(100));
  app.killers = {"k60-60"};
  int deaths = 0;
  for (; app.run_until([&] { return app.dead || app.committed() == 100; }) && app.dead && deaths < 50; ++deaths) {
    app.crash();
    app.poller().on_commit = [&](const core::commit_order&) {
      if (std::exchange(app.dead, false)) app.poller().revoke(app.poller().assigned());
      app.poller().give_back();
      return "";
    };
  }
  CHECK(deaths <= 6);
  CHECK(app.logged("revoked in[0]") == deaths);
  CHECK(app.values("in-dlt") == strings{"k60-60"});
}

TEST_CASE("a killer that may not be skipped never runs again, until the limit is raised or quarantine is off") {
  mortal app;
  const on_exhausted policy = GENERATE(on_exhausted::hold_lane, on_exhausted::stop);
  app.route("in", [&](const record& r) { app.handle(r); }, {.on_exhausted = policy});
  app.produce({"a", "b", "b", "c"});
  app.killers = {"b1"};
  CHECK(app.deaths_until([&] { return app.logged("troupe::quarantine") > 0; }) <= 6);
  for (int restart = 0; restart < 2; ++restart) {
    app.advance(5min);
    CHECK_FALSE(app.dead);
    CHECK(app.committed() == 1);
    CHECK_THAT(policy == on_exhausted::stop ? app.failure() : app.waiting_for(), ContainsSubstring("ran alone"));
    if (policy == on_exhausted::hold_lane) CHECK(app.handled == std::set<std::string>{"a0", "c3"});
    app.stop();
    app.crash();
  }

  rig mended;
  mended.cluster.create_topic("in", 1);
  mended.in() = app.in();
  mended.tuning.quarantine_kills = GENERATE(0U, 3U);
  mended.route("in", [](const record&) {}, {.on_exhausted = policy});
  CHECK(mended.settle());
  CHECK(core::from_metadata(4, mended.in().metadata).state.marks.kills.empty());
}

TEST_CASE("a partition is marked open before its first call, and closed by a clean end") {
  mortal app;
  app.route("in", [&](const record&) { CHECK(app.marks().open); });
  app.produce({"a"});
  REQUIRE(app.settle());
  app.stop();
  CHECK(app.marks() == core::evidence{});
}

TEST_CASE("an isolated window with no killer sends the search back to windows, not to its start") {
  mortal app;
  app.route("in", [&](const record& r) { app.handle(r); });
  app.produce({"a", "b"});
  app.inherit({.level = core::suspicion::isolated, .horizon = 1, .step = 1});
  app.killers = {"b1"};
  CHECK(app.deaths_to_finish() == 3);
}

TEST_CASE("the search waits for a suspect behind a record that is unavailable, but not for ever") {
  mortal app;
  int waits = GENERATE(1, 1'000'000);
  const bool for_ever = waits > 1;
  const auto handle = [&](const record& r) {
    if (r.offset() == 0 && waits-- > 0) return unavailable("down");
    return app.handle(r), done;
  };
  app.route("in", handle, {.on_unavailable = on_unavailable::back_off_lane});
  app.produce({"a", "a", "b"});
  app.inherit({.level = core::suspicion::isolated, .horizon = 2, .step = 1});
  app.killers = {"a1"};
  if (for_ever) {
    CHECK(app.run_until([&] { return app.handled.contains("b2"); }, 40s));
  } else {
    CHECK(app.deaths_to_finish() == 2);
  }
}

TEST_CASE("a killer is found though each start begins with an outage") {
  mortal app;
  core::time_point up_at = core::never;
  app.route("in", [&](const record& r) {
    up_at = std::min(up_at, app.scheduler.now() + 10s);
    if (app.scheduler.now() < up_at) return unavailable("warming up");
    app.handle(r);
    if (app.dead) up_at = core::never;
    return done;
  });
  app.produce({"a", "a", "b"});
  app.killers = {GENERATE(as<std::string>{}, "a0", "a1")};
  CHECK(app.deaths_to_finish() <= 6);
  CHECK(app.values("in-dlt") == strings{*app.killers.begin()});
}

TEST_CASE("a verdict stands until the committed offset has passed its record") {
  mortal app;
  app.route("in", [&](const record& r) { return r.offset() == 0 ? retry("later", 1h) : (app.handle(r), done); });
  app.produce({"a", "b"});
  app.inherit({.kills = {{1, 2}}});
  app.advance(5s);
  CHECK(app.values("in-dlt") == strings{"b1"});
  CHECK(app.marks().kills.contains(1));
}

TEST_CASE("a stop at the cap on abandoned threads counts as unclean") {
  mortal app;
  app.tuning.most_abandoned_threads = 0;
  app.route("in", [&](const record&) { app.advance(1min); }, {.deadline = 1s});
  app.produce({"a"});
  REQUIRE(app.run_until([&] { return app.ended.has_value(); }));
  CHECK(app.marks().open);
}

}  // namespace troupe::test
