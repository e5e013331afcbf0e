// What a snapshot says of each way to wait, and the operator's way past a stuck record.
#include <troupe/testing.hpp>

#include "actors/rig.hpp"

namespace troupe::test {
namespace {

partition_snapshot first_partition(const rig& app) { return app.read_status().partitions.at(0); }

std::uint64_t slower_than(const duration_histogram& times, std::chrono::nanoseconds limit) {
  std::uint64_t count = 0;
  for (const auto& each : times.buckets) count += each.limit > limit ? each.count : 0;
  return count;
}

}  // namespace

TEST_CASE("a snapshot names the oldest record, how long it has stood there, and why") {
  rig app;
  outcome answer = done;
  route_options options{.retry = {1'000, {9min, 9min}}};
  wait_cause expected{};
  SECTION("a retry") {
    answer = retry("later");
    expected = wait_cause::retry;
  }
  SECTION("an outage of its lane") {
    answer = unavailable("down");
    options.on_unavailable = on_unavailable::back_off_lane;
    expected = wait_cause::unavailable;
  }
  SECTION("no more attempts") {
    answer = reject("bad");
    options.on_exhausted = on_exhausted::hold_lane;
    expected = wait_cause::held;
  }
  SECTION("a dead letter that cannot be written") {
    answer = reject("bad");
    app.cluster.refused_topics.insert("in-dlt");
    expected = wait_cause::outputs;
  }
  app.route(
      "in", [&](const record& given) { return given.key() == "b" ? answer : done; }, options);
  app.produce({"a", "b", "c", "b"});
  app.advance(5min);

  const partition_snapshot seen = first_partition(app);
  CHECK(seen.waits_on == expected);
  REQUIRE(seen.oldest);
  CHECK(seen.oldest->offset == 1);
  CHECK(seen.oldest->key == "b");
  CHECK(seen.lag == 3);
  CHECK(seen.blocked_for > 298s);
  CHECK(app.read_status().live.ok);
}

TEST_CASE("the next stuck record has its error as soon as it is the oldest") {
  rig app;
  app.route("in", [](const record& given) { return reject(std::string{given.value()}); },
            {.retry = {1, {1h, 1h}}, .on_exhausted = on_exhausted::hold_lane});
  app.produce({"a", "b"});
  app.advance(2s);
  app.steer({detail::route_command::kind::dead_letter, "in", 0, {}, 0});
  app.advance(2s);
  CHECK(app.waiting_for() == "in[0]@1: out of attempts and holding its lane: troupe::reject: b1");
}

TEST_CASE("a partition that rewinds again and again counts as blocked all the while") {
  rig app;
  app.use_transactions();
  app.cluster.refused_topics.insert("out");
  app.route("in", [](const record& given, context& ctx) { ctx.emit("out", given.key(), given.value()); });
  app.produce({"a"});
  app.advance(5min);
  CHECK(first_partition(app).blocked_for > 290s);
  CHECK(app.read_status().live.ok);
}

TEST_CASE("the time that a partition was idle does not count as blocked") {
  rig app;
  app.use_transactions();
  app.route("in", [](const record& given) { return given.key() == "b" ? retry("later", 5min) : done; },
            {.state = testing::state_in_memory()});
  app.produce({"a"});
  REQUIRE(app.settle());
  app.rebalance();
  app.advance(10min);
  app.produce({"b"});
  app.advance(3s);
  CHECK(first_partition(app).oldest.has_value());
  CHECK(first_partition(app).blocked_for <= 3s);
}

TEST_CASE("a handler that cannot start and a batch that fills are reasons to wait") {
  struct unconnected {
    unconnected() { throw std::runtime_error{"no database"}; }
    void handle(const record& /*given*/, context& /*ctx*/) {}
  };
  rig app;
  wait_cause expected = wait_cause::handler;
  const errors waits = errors().on<std::runtime_error>(directive::wait);
  SECTION("shared") { app.route("in", spawn<unconnected>(), {.on_error = waits}); }
  SECTION("for one partition") {
    app.route("in", spawn<unconnected>(), {.on_error = waits, .scope = scope::per_partition});
  }
  SECTION("a batch") {
    app.route("in", [](std::span<const record>, batch_context&) {}, {.batch = {.linger = 1h}});
    expected = wait_cause::batch;
  }
  app.produce({"a"});
  app.advance(5min);
  CHECK(first_partition(app).waits_on == expected);
  CHECK(app.read_status().live.ok);
}

TEST_CASE("a route's counts last through rebalances, and one slow call is not averaged away") {
  rig app;
  app.route("in", [&](const record& given) {
    if (given.offset() == 150) app.advance(3s);
    return given.offset() == 7 ? reject("bad") : done;
  });
  app.produce(distinct_keys(100));
  REQUIRE(app.settle());
  app.rebalance();
  app.produce(distinct_keys(100));
  REQUIRE(app.settle());
  app.advance(2s);

  const snapshot all = app.read_status();
  const route_snapshot& route = all.routes.at(0);
  CHECK(all.partitions.at(0).finished == 100);
  CHECK(route.consumed == 200);
  CHECK(route.finished == 200);
  CHECK(route.dead_letters == 1);
  CHECK(route.in_flight == 0);
  CHECK(route.handler_time.count == 200);
  CHECK(slower_than(route.handler_time, 2'500ms) == 1);
  CHECK(slower_than(route.handler_time, 10ms) == 1);
  REQUIRE(all.recent_dead_letters.size() == 1);
  CHECK(all.recent_dead_letters[0].key == "k7-");
}

TEST_CASE("an operator sends the oldest record to dead letters, wherever it waits, and its lane goes on") {
  rig app;
  offsets handled;
  std::optional<std::stop_callback<std::function<void()>>> on_stop;
  const auto refuse_first = [&](outcome answer) {
    return [&handled, answer](const record& given) {
      if (given.offset() > 0) handled.push_back(given.offset());
      return given.offset() == 0 ? answer : done;
    };
  };
  if (GENERATE(false, true)) app.use_transactions();
  SECTION("holding its lane") {
    app.route("in", refuse_first(reject("bad")), {.on_exhausted = on_exhausted::hold_lane});
  }
  SECTION("behind a breaker") { app.route("in", refuse_first(unavailable("down"))); }
  SECTION("before its first call") {
    app.route("in", refuse_first(done));
    app.steer({detail::route_command::kind::pause, "in"});
  }
  SECTION("in flight") {
    app.route("in", [&](const record& given, completion pending) {
      if (given.offset() > 0) return handled.push_back(given.offset()), pending.finish();
      const auto own = std::make_shared<completion>(std::move(pending));
      on_stop.emplace(own->context().stop_token(), [own] { own->finish(retry("stopped")); });
    });
  }
  app.produce({"a", "a"});
  app.advance(1min);
  REQUIRE(app.committed() == 0);

  app.steer({detail::route_command::kind::dead_letter, "in", 0, {}, 1});
  app.advance(1s);
  CHECK(app.logged("in[0]@1: is not sent to dead letters") == 1);
  app.steer({detail::route_command::kind::dead_letter, "in", 0, {}, 0});
  app.advance(1s);
  app.steer({detail::route_command::kind::resume, "in"});
  REQUIRE(app.settle());
  CHECK(app.values("in-dlt") == strings{"a0"});
  CHECK(handled == offsets{1});
}

TEST_CASE("the reason in an operator's dead letter is cut between characters") {
  rig app;
  std::string why = GENERATE("", "x");
  while (why.size() < 2'000) why += "é";
  app.route("in", [&](const record&) { return reject(why); }, {.on_exhausted = on_exhausted::hold_lane});
  app.produce({"a"});
  app.advance(1s);
  app.steer({detail::route_command::kind::dead_letter, "in", 0, {}, 0});
  REQUIRE(app.settle());
  CHECK(app.cluster.records("in-dlt").at(0).headers.back().value.value_or("").ends_with("é"));
}

TEST_CASE("a running call that an operator gives up is asked to stop, and counts if it still succeeds") {
  rig app;
  const bool succeeds = GENERATE(false, true);
  int calls = 0;
  app.route("in", [&](const record&, context& ctx) {
    ++calls;
    app.steer({detail::route_command::kind::dead_letter, "in", 0, {}, 0});
    app.advance(1s);
    CHECK(ctx.stop_token().stop_requested());
    return succeeds ? done : retry("stopped");
  });
  app.produce({"a"});
  REQUIRE(app.settle());
  CHECK(calls == 1);
  CHECK(app.values("in-dlt") == (succeeds ? strings{} : strings{"a0"}));
  CHECK(app.logged(succeeds ? "is not sent to dead letters" : "may have taken effect") == 1);
}

}  // namespace troupe::test
