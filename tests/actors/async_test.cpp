// Handlers that finish their records later.
#include <deque>
#include <functional>
#include <map>

#include "actors/rig.hpp"

namespace troupe::test {
namespace {

// Keeps completions, as a client library would.
struct desk {
  auto handler() {
    return [this](const record& given, completion pending) {
      started.push_back(given.offset());
      held.insert_or_assign(given.offset(), std::move(pending));
    };
  }
  void finish(std::int64_t offset, const outcome& answer = done) { held.extract(offset).mapped().finish(answer); }

  offsets started;
  std::map<std::int64_t, completion> held;
};

}  // namespace

TEST_CASE("one actor keeps in_flight records going, and no more") {
  rig app;
  desk calls;
  app.route("in", calls.handler(), {.in_flight = 3'000});
  app.produce(distinct_keys(5'000));
  app.advance(2s);
  CHECK(calls.started == offsets_from(0, 3'000));
  CHECK(app.committed() == 0);

  for (const std::int64_t offset : {1, 0, 7}) calls.finish(offset);
  app.advance(2s);
  CHECK(calls.held.size() == 3'000);
  CHECK(app.committed() == 2);
}

TEST_CASE("scattered failures among completions that end together are no outage") {
  rig app;
  desk calls;
  app.route("in", calls.handler());
  app.produce(distinct_keys(1'000));
  app.advance(1s);
  for (const std::int64_t offset : offsets_from(0, 1'000)) {
    const completion pending = std::move(calls.held.extract(offset).mapped());
    offset % 20 == 0 ? pending.fail(std::make_exception_ptr(std::runtime_error{"timeout"})) : pending.finish();
  }
  app.advance(1s);
  CHECK(calls.held.size() == 50);
  CHECK(app.logged("breaker") == 0);
}

TEST_CASE("a lane's next record waits for the completion before it") {
  rig app;
  desk calls;
  app.route("in", calls.handler());
  app.produce({"a", "a", "b", "a"});
  app.advance(1s);
  CHECK(calls.started == offsets{0, 2});
  calls.finish(0, retry("busy"));
  app.advance(1s);
  CHECK(calls.held.at(0).context().attempt() == 2);
  calls.finish(0);
  app.advance(1s);
  CHECK(calls.started == offsets{0, 2, 0, 1});
}

TEST_CASE("a shared completion emits, and only its first answer counts") {
  rig app;
  std::vector<std::function<void()>> callbacks;
  app.route("in", [&](const record&, completion pending) {
    const auto shared = std::move(pending).share();
    callbacks.emplace_back([shared] {
      shared->context().emit("out", shared->record().key(), shared->record().value());
      shared->finish();
    });
    callbacks.emplace_back([shared] { shared->finish(reject("too late")); });
  });
  app.produce({"a"});
  app.advance(1s);
  for (const auto& each : callbacks) each();
  REQUIRE(app.settle());
  CHECK(app.values("out") == strings{"a0"});
  CHECK(app.values("in-dlt").empty());
}

TEST_CASE("a dropped completion is a failed attempt, at once") {
  rig app;
  std::vector<int> attempts;
  app.route("in", [&](const record&, completion pending) {
    attempts.push_back(pending.context().attempt());
    pending.context().emit("out", "k", "v");
  });
  app.produce({"a"});
  REQUIRE(app.settle(2s));
  CHECK(attempts == std::vector{1, 2, 3});
  CHECK(app.values("out").empty());
  CHECK(app.logged("goes to in-dlt: troupe::dropped") == 1);
}

TEST_CASE("a completion that misses its deadline has failed, whatever it says later") {
  const auto late_by = GENERATE(500ms, 5'000ms);
  rig app;
  desk calls;
  app.route("in", calls.handler(), {.deadline = 3s, .retry = {.attempts = 1}});
  app.produce({"a"});
  app.advance(2'900ms);
  CHECK(!calls.held.at(0).context().stop_token().stop_requested());
  app.advance(100ms + late_by);
  CHECK(calls.held.at(0).context().stop_token().stop_requested());
  calls.held.at(0).context().emit("out", "k", "v");
  calls.finish(0);
  REQUIRE(app.settle());
  CHECK(app.logged("goes to in-dlt: troupe::deadline") == 1);
  CHECK(app.values("out").empty());
}

TEST_CASE("a revoke waits for completions, and one that comes too late is harmless") {
  rig app;
  desk calls;
  app.route("in", calls.handler());
  app.produce({"a", "b"});
  app.advance(1s);
  const completion late = std::move(calls.held.at(1));
  app.scheduler.schedule(app.scheduler.now() + 2s, [&] { calls.finish(0); });
  app.rebalance();
  CHECK(app.committed() == 1);
  CHECK(late.context().stop_token().stop_requested());

  app.advance(1s);
  late.context().emit("out", "k", "stale");
  late.finish();
  app.advance(2s);
  CHECK(calls.started == offsets{0, 1, 1});
  CHECK(app.committed() == 1);
  CHECK(app.values("out").empty());
}

TEST_CASE("completions of partitions that are gone do not keep their places in flight") {
  rig app;
  std::vector<completion> forgotten;
  app.route("in", [&](const record&, completion pending) { forgotten.push_back(std::move(pending)); },
            {.in_flight = 30});
  app.produce(distinct_keys(30));
  app.advance(1s);
  app.poller().lose(app.poller().assigned());
  app.poller().give_back();
  app.advance(2s);
  CHECK(forgotten.size() == 60);
  CHECK(app.logged("circuit breaker") == 0);
}

TEST_CASE("an output after the finish is reported") {
  rig app;
  app.route("in", [](const record&, completion pending) {
    pending.finish();
    pending.context().emit("out", "k", "v");
  });
  app.produce({"a"});
  REQUIRE(app.settle());
  CHECK(app.logged("in[0]@0: an output came after its completion was finished") == 1);
}

TEST_CASE("a completion outlives its consumer") {
  desk calls;
  {
    rig app;
    app.route("in", calls.handler());
    app.produce({"a", "b"});
    app.advance(1s);
    if (GENERATE(false, true)) app.stop();
  }
  CHECK(calls.held.at(0).record().value() == "a0");
  calls.held.at(0).context().log(log_level::info, "still here");
  calls.finish(0);
}

TEST_CASE("a record whose call gets no thread by its deadline is taken back, and runs once") {
  rig app;
  offsets started;
  auto latency = 0ms;
  app.thread_latency = [&] { return std::exchange(latency, 0ms); };
  const auto handle = [&](const record& given, completion pending) {
    started.push_back(given.offset());
    pending.finish();
  };
  app.route("in", handle, {.deadline = 1s});
  app.produce({"a"});
  app.advance(1s);
  latency = 1min;
  app.produce({"b"});
  app.advance(2min);
  CHECK(started == offsets{0, 1});
  CHECK(app.committed() == 2);
  CHECK(app.logged("a fault in Troupe") == 0);
}

TEST_CASE("a crash charges the record that threw, and not those whose completions die with the actor") {
  struct client {
    std::map<std::int64_t, int>* attempts;
    std::deque<completion> waiting{};

    explicit client(std::map<std::int64_t, int>* seen) : attempts{seen} {}

    void handle(const record& given, completion pending) {
      (*attempts)[given.offset()] = pending.context().attempt();
      waiting.push_back(std::move(pending));
      if (given.key() == "bad") throw std::runtime_error{"crash"};
    }
  };
  rig app;
  std::map<std::int64_t, int> attempts;
  app.route("in", spawn<client>(&attempts));
  app.produce({"a", "b", "bad"});
  app.advance(10s);
  CHECK(attempts == std::map<std::int64_t, int>{{0, 1}, {1, 1}, {2, 3}});
  CHECK(app.values("in-dlt") == strings{"bad2"});
}

TEST_CASE("a record whose call threw does not run again while its completion is still held") {
  rig app;
  desk calls;
  app.route("in", [&](const record& given, completion pending) {
    calls.handler()(given, std::move(pending));
    if (calls.started.size() == 1) throw std::runtime_error{"crash"};
  });
  app.produce({"a"});
  app.advance(10s);
  CHECK(calls.started == offsets{0});
  CHECK(calls.held.at(0).context().stop_token().stop_requested());
  calls.finish(0);
  app.advance(1s);
  CHECK(calls.held.at(0).context().attempt() == 2);
}

TEST_CASE("a completion that fails with an exception follows on_error") {
  rig app;
  desk calls;
  const auto rules = errors().on<std::domain_error>(directive::dead_letter).on<std::range_error>(directive::escalate);
  app.route("in", calls.handler(), {.on_error = rules});
  app.produce({"a", "b", "c"});
  app.advance(1s);
  calls.held.at(0).fail(std::make_exception_ptr(std::domain_error{"bad"}));
  calls.held.at(1).fail(std::make_exception_ptr(std::runtime_error{"busy"}));
  app.advance(1s);
  CHECK(app.values("in-dlt") == strings{"a0"});
  CHECK(calls.held.at(1).context().attempt() == 2);
  CHECK(app.read_status().supervisors.back().restarts == 0);

  calls.held.at(2).fail(std::make_exception_ptr(std::range_error{"corrupt"}));
  app.advance(1s);
  CHECK(app.logged("escalated std::range_error: corrupt") == 1);
  CHECK(calls.held.at(2).context().attempt() == 1);
}

TEST_CASE("options for another kind of handler are refused") {
  rig app;
  app.route("in", [](const record&) {}, {.in_flight = 10, .batch = {.records = 10}});
  CHECK_THROWS_WITH(app.settle(), ContainsSubstring("takes no troupe::completion") && ContainsSubstring("std::span"));
}

}  // namespace troupe::test
