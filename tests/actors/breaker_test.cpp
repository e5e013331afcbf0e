// The circuit breaker and the dead-letter cap.
#include "actors/rig.hpp"

namespace troupe::test {
namespace {

breaker_state breaker_of(const rig& app) { return app.read_status().routes.at(0).breaker; }

// Throws while it is down, and always for a key that starts with "bad".
struct dependency {
  auto handler() {
    return [this](const record& given) {
      ++calls;
      if (down || given.key().starts_with("bad")) throw std::runtime_error{"no connection"};
    };
  }

  bool down = false;
  int calls = 0;
};

}  // namespace

TEST_CASE("a minute of exceptions under load costs few calls and no dead letter") {
  rig app{one_for_one({.restarts = 0}), GENERATE(1U, 2U, 3U)};
  dependency service;
  app.route("in", service.handler(), {.concurrency = GENERATE(1, 64)});
  app.produce(distinct_keys(500));
  REQUIRE(app.settle());

  service = {.down = true};
  for (int second = 0; second < 60; ++second) {
    app.produce(distinct_keys(100));
    app.advance(1s);
  }
  CHECK(breaker_of(app) == breaker_state::open);
  CHECK(service.calls < 110);
  service.down = false;
  REQUIRE(app.settle(10s));
  CHECK(app.values("in-dlt").empty());
  CHECK(breaker_of(app) == breaker_state::closed);
  CHECK(app.logged("the circuit breaker is open") == 1);
}

TEST_CASE("an hour of unavailable costs no dead letter, even with one record a second") {
  rig app;
  bool down = true;
  app.route("in", [&](const record&) { return down ? unavailable("down") : done; });
  for (int second = 0; second < 3'600; ++second) {
    app.produce({std::to_string(second % 50)});
    app.advance(1s);
  }
  down = false;
  REQUIRE(app.settle(40s));
  CHECK(app.values("in-dlt").empty());
}

TEST_CASE("with five keys and one that always fails, the other four finish") {
  const auto answer = GENERATE(outcome::kind::retry, outcome::kind::unavailable);
  rig app;
  int finished = 0;
  const auto handle = [&](const record& given) {
    if (given.key() == "c" && answer == outcome::kind::retry) throw std::runtime_error{"always"};
    if (given.key() == "c") return unavailable("always");
    ++finished;
    return done;
  };
  app.route("in", handle, {.on_exhausted = on_exhausted::hold_lane});
  for (int round = 0; round < 100; ++round) app.produce({"a", "b", "c", "d", "e"});
  app.advance(2s);
  CHECK(finished == 400);
}

TEST_CASE("a bad record cannot keep the breaker open") {
  rig app;
  dependency service{.down = true};
  app.route("in", service.handler());
  app.produce(bad_keys(1));
  app.produce(distinct_keys(30));
  app.advance(5min);
  service.down = false;
  REQUIRE(app.settle(1min));
  CHECK(app.values("in-dlt") == strings{"badk0-0"});
}

TEST_CASE("a partition whose every record fails cannot keep the breaker open") {
  const auto stuck = GENERATE(0, 3);
  rig app;
  app.cluster.create_topic("in", 4);
  bool down = true;
  int finished = 0;
  const auto handle = [&](const record& given) {
    if (down || given.partition() == stuck) return unavailable("its shard is down");
    ++finished;
    return done;
  };
  app.route("in", handle, {.concurrency = 64});
  for (int index = 0; index < 400; ++index)
    app.cluster.append({.topic = "in", .key = std::to_string(index), .partition = index % 4});
  app.advance(1min);
  down = false;
  app.advance(1min);
  CHECK(finished == 300);
}

TEST_CASE("an outage does not empty a retry topic into dead letters") {
  rig app;
  bool down = true;
  const auto handle = [&](const record&, context& ctx) {
    if (ctx.attempt() > 1 && down) throw std::runtime_error{"no connection"};
    return ctx.attempt() == 1 ? retry("busy") : done;
  };
  app.route("in", handle, {.retry = {.attempts = 1}, .retry_topics = {1min}});
  app.produce(distinct_keys(1'000));
  app.advance(5min);
  down = false;
  REQUIRE(app.settle());
  CHECK(app.values("in-dlt").size() == 3);
}

TEST_CASE("good records get past a flood of bad ones") {
  rig app;
  int finished = 0;
  app.route("in", [&](const record& given) {
    if (given.key().starts_with("bad")) throw std::runtime_error{"bad"};
    ++finished;
  });
  app.produce(bad_keys(1'000));
  app.advance(10s);
  app.produce(distinct_keys(25));
  app.advance(10s);
  CHECK(finished == 25);
}

TEST_CASE("rejections, retries and scattered exceptions leave the breaker closed") {
  rig app;
  app.route("in", [](const record& given) {
    if (given.offset() < 100) return reject("bad");
    if (given.offset() < 200) return retry("busy");
    if (given.offset() % 2 == 0) throw std::runtime_error{"bad"};
    return done;
  });
  app.produce(distinct_keys(400));
  REQUIRE(app.settle(3s));
  CHECK(app.values("in-dlt").size() == 300);
  CHECK(app.logged("circuit breaker") == 0);
}

TEST_CASE("missed deadlines open the breaker, and those that end after it has closed are excused") {
  rig app;
  std::vector<completion> hung;
  bool down = true;
  const auto call = [&](const record&, completion pending) {
    down ? hung.push_back(std::move(pending)) : pending.finish();
  };
  app.route("in", call, {.deadline = 20s, .retry = {.attempts = 2}, .in_flight = 64});
  app.produce(distinct_keys(500));
  app.advance(3min);
  CHECK(hung.size() < 64 + 50);
  down = false;
  REQUIRE(app.settle(1min));
  CHECK(app.values("in-dlt").empty());
}

TEST_CASE("a dependency that asks for time gets no call meanwhile") {
  rig app;
  int calls = 0;
  app.route("in", [&](const record& given) {
    ++calls;
    return given.key() == "a" && calls < 4 ? unavailable("429", 2min) : done;
  });
  app.produce({"a", "b"});
  app.advance(119s);
  CHECK(calls == 1);
  app.advance(2s);
  REQUIRE(calls == 3);  // The other record closed the breaker, and the first has asked again.
  app.produce({"c"});
  app.advance(118s);
  CHECK(calls == 3);
  CHECK(app.settle(3s));
}

TEST_CASE("the dead-letter cap halts a route until it is resumed") {
  rig app;
  bool broken = true;
  app.route("in", [&](const record&) { return broken ? reject("bad deploy") : done; }, {.dead_letter_cap = {10, 1min}});
  app.produce(distinct_keys(5'000));
  app.advance(1h);
  CHECK(app.values("in-dlt").size() == 10);
  CHECK(app.committed() == 10);
  CHECK(app.read_status().routes.at(0).halted);
  CHECK(app.logged("is halted") == 1);

  broken = false;
  app.steer({detail::route_command::kind::resume, "in"});
  REQUIRE(app.settle());
  CHECK(app.values("in-dlt").size() == 10);
}

TEST_CASE("dead letters below the cap's rate go on for ever") {
  rig app;
  app.route("in", [](const record&) { return reject("bad"); }, {.dead_letter_cap = {2, 1min}});
  for (int round = 0; round < 10; ++round) {
    app.produce({"a"});
    app.advance(31s);
  }
  CHECK(app.values("in-dlt").size() == 10);
}

TEST_CASE("the cap holds back a sink's refused items too") {
  rig app;
  const auto rows = app.sink<std::string>("rows", [](batch) { return reject("no such table"); });
  app.route("in", [rows](const record&, context& ctx) { ctx.send(rows, "row"); }, {.dead_letter_cap = {3, 1min}});
  app.produce(distinct_keys(5));
  app.advance(10min);
  CHECK(app.values("in-dlt").size() == 3);
  app.steer({detail::route_command::kind::resume, "in"});
  REQUIRE(app.settle());
  CHECK(app.values("in-dlt").size() == 5);
}

TEST_CASE("a long outage with one waiting record is still probed at the probe interval") {
  rig app;
  int calls = 0;
  app.route("in", [&](const record&) { return ++calls, unavailable("down"); });
  app.produce({"a"});
  app.advance(10min);
  const int before = calls;
  app.advance(1min);
  CHECK(calls - before >= 11);
}

}  // namespace troupe::test
