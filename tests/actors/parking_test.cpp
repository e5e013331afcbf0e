// A lane that waits for long is parked: the others go on, and it catches up in order.
#include "actors/parking_rig.hpp"
#include "actors/state_rig.hpp"

namespace troupe::test {

TEST_CASE("the other keys finish while one waits, and it then catches up in order") {
  rig app;
  app.tuning.budget_records = 5'000;
  tenants seen{{"slow"}};
  std::int64_t most_held = 0;
  const auto handle = [&](const record& r) {
    most_held = std::max(most_held, app.poller().held().records);
    return seen(r);
  };
  const std::string kind = GENERATE("single", "batch", "async", "inbox");
  if (kind == "single") app.route("in", handle, {.retry = for_ever});
  if (kind == "async")
    app.route("in", [&](const record& r, completion c) { c.finish(handle(r)); }, {.retry = for_ever});
  if (kind == "batch") {
    const auto each = [&](std::span<const record> all, batch_context& ctx) {
      for (std::size_t index = 0; index < all.size(); ++index) ctx.answer(index, handle(all[index]));
    };
    app.route("in", each, {.retry = for_ever});
  }
  if (kind == "inbox") {
    app.route("in", handle, {.retry = for_ever, .inbox = app.add_database().inbox({.id = id_coordinates{}})});
  }
  app.produce(with_slow_key(20'000, 2));
  REQUIRE(app.run_until([&] { return seen.successes == 10'000; }, 10s));
  app.advance(2s);
  CHECK(app.committed() == 0);
  CHECK(app.poller().held().records == 1);
  CHECK(app.logged("in[0]@0: its lane is parked") == 1);

  const std::string interruption = GENERATE("none", "rebalance", "crash");
  CAPTURE(kind, interruption);
  if (interruption == "rebalance") app.rebalance();
  if (interruption == "crash") app.crash();
  seen.down.clear();
  app.produce({"slow", "k1"});
  app.advance(59min);
  CHECK(seen.successes == 10'001);
  REQUIRE(app.settle());
  CHECK(seen.ran == offsets_by_key(app));
  CHECK(!stored(app).parked);
  CHECK(most_held <= 5'000 * 5 / 4);
}

TEST_CASE("state counts each parked record once, through a crash while its lane waits and one while it catches up") {
  state_rig app{any_mode()};
  bool is_down = true;
  int calls = 0;
  app.run(
      [&](const record& r, context& ctx) {
        if (is_down && r.key() == "slow") return retry("later", 1h);
        count(ctx);
        ++calls;
        return done;
      },
      {.retry = for_ever});
  app.thread_latency = [] { return 10ms; };
  app.produce(with_slow_key(6'000, 2));
  app.advance(1min);
  REQUIRE(stored(app).parked);
  app.crash();
  app.disk.partitions = app.home == state_home::changelog ? decltype(app.disk.partitions){} : app.disk.partitions;
  is_down = false;
  REQUIRE(app.run_until([&] { return calls > 4'000; }, 2h));
  REQUIRE(calls < 6'000);
  app.crash();
  REQUIRE(app.settle());
  const auto counts = counts_in(app, !app.tuning.transactions);
  for (const auto& [key, own] : offsets_by_key(app)) {
    CAPTURE(key);
    REQUIRE(counts.at(key).size() == own.size());
    CHECK(counts.at(key).back() == std::ssize(own));
  }
}

TEST_CASE("the others have their turns while a lane catches up") {
  rig app;
  tenants seen{{"slow"}};
  app.route("in",
            [&](const record& r) {
              if (r.key() == "slow" && seen.down.empty()) app.advance(20ms);
              return seen(r);
            },
            {.retry = for_ever});
  app.produce(with_slow_key(2'000, 2));
  app.advance(10s);
  seen.down.clear();
  REQUIRE(app.run_until([&] { return seen.ran.contains("slow"); }, 2h));
  const std::size_t before = seen.ran.at("slow").size();
  app.produce({"new"});
  REQUIRE(app.run_until([&] { return seen.ran.contains("new"); }));
  CHECK(seen.ran.at("slow").size() - before < 10);
}

TEST_CASE("the status shows a parked lane, whose records are no lag and block nothing") {
  rig app;
  tenants seen{{"slow"}, 24h};
  app.route("in", std::ref(seen), {.retry = for_ever});
  app.produce(with_slow_key(100));
  app.in().retention = 10h;
  const timestamp began = app.time_of_day();
  app.advance(4h);
  CHECK(app.logged("retention") == 0);
  app.advance(2h);

  const partition_snapshot shown = status_of(app);
  CHECK(shown.next_offset == 0);
  CHECK(shown.next_unparked == 100);
  CHECK(shown.lag == 0);
  CHECK(shown.waits_on == wait_cause::parked);
  CHECK(!shown.blocked);
  CHECK(app.read_status().live.ok);
  REQUIRE(shown.parked.size() == 1);
  const parked_lane_snapshot& lane = shown.parked[0];
  CHECK(lane.head.key == "slow");
  CHECK(lane.head.waits_on == wait_cause::retry);
  CHECK_THAT(lane.head.problem, ContainsSubstring("later"));
  CHECK(lane.records == 5);
  CHECK(std::chrono::abs(lane.due.value() - (began + 24h)) < 2s);
  CHECK(std::abs(lane.retention_used.value() - 0.6) < 0.01);
  CHECK(std::chrono::abs(lane.retention_left.value() - 4h) < 2s);
  CHECK(app.logged("in[0]@0: its parked lane has used 50% of the topic's retention") == 1);
}

TEST_CASE("a parked lane that is out of attempts and held blocks its partition in the status") {
  rig app;
  tenants seen{{"slow"}};
  app.route("in", std::ref(seen), {.retry = {.attempts = 1}, .on_exhausted = on_exhausted::hold_lane});
  app.produce(with_slow_key(100));
  app.advance(5min);
  REQUIRE(status_of(app).parked.size() == 1);
  CHECK(status_of(app).blocked);
  CHECK(status_of(app).blocked_for > 4min);
}

TEST_CASE("an operator can wake a parked lane or dead-letter its head, also under a new owner") {
  rig app;
  tenants seen{{"slow"}};
  app.route("in", std::ref(seen), {.retry = for_ever});
  app.produce(with_slow_key(100));
  app.advance(5s);
  app.rebalance();
  app.advance(5s);
  REQUIRE(status_of(app).parked.at(0).head.can_dead_letter);
  CHECK_THAT(status_of(app).parked.at(0).head.problem, ContainsSubstring("under an earlier owner"));
  seen.down.clear();

  app.steer({detail::route_command::kind::wake, "in", 0, {}, 20});
  app.advance(1s);
  CHECK(app.logged("in[0]@20: is not woken") == 1);
  const bool wakes = GENERATE(true, false);
  app.steer({wakes ? detail::route_command::kind::wake : detail::route_command::kind::dead_letter, "in", 0, {}, 0});
  REQUIRE(app.settle(10s));
  CHECK(seen.ran.at("slow") == (wakes ? offsets{0, 20, 40, 60, 80} : offsets{20, 40, 60, 80}));
  CHECK(app.values("in-dlt") == (wakes ? strings{} : strings{"slow0"}));
}

TEST_CASE("when more lanes wait than can be parked, that is said, and nothing is lost") {
  rig app;
  app.tuning.budget_records = 1'000;
  const strings keys = distinct_keys(100);
  tenants seen{{keys.begin(), keys.begin() + 80}};
  app.route("in", std::ref(seen), {.retry = for_ever});
  for (int round = 0; round < 200; ++round) app.produce(keys);
  app.advance(1min);
  CHECK(status_of(app).parked.size() == core::most_parked_lanes);
  CHECK(status_of(app).unparkable_lanes == 16);
  CHECK(app.logged("more lanes wait than the 64 that a partition can park") == 1);

  app.rebalance();
  app.advance(1min);
  CHECK(seen.refusals == 80);
  seen.down.clear();
  REQUIRE(app.settle(2h));
  CHECK(seen.ran == offsets_by_key(app));
}

TEST_CASE("lanes that begin to wait once the metadata is full do not overflow it") {
  rig app;
  app.use_transactions();
  int failures_left = 3 * 300;
  tenants seen;
  app.route("in",
            [&](const record& r) {
              if (!r.key().starts_with("bad") || failures_left < -300) return seen(r);
              return retry("later", failures_left-- > 0 ? 500ms : 1h);
            },
            {.retry = for_ever});
  const strings bad = bad_keys(300);
  for (int round = 0; round < 20; ++round) {
    for (const std::string& each : bad) app.produce({each, "a", "b", "c"});
  }
  app.advance(1min);
  REQUIRE(stored(app).parked);
  app.crash();
  failures_left = -301;
  REQUIRE(app.settle(2h));
  CHECK(seen.ran == offsets_by_key(app));
}

TEST_CASE("records that are only passed over reach the commit, wherever the state is") {
  state_rig app{any_mode()};
  app.run([](const record&) { return retry("later", 1h); });
  app.produce({"slow"});
  app.advance(5s);
  app.produce({"slow", "slow"});
  app.advance(5s);
  CHECK(stored(app).parked.value().next == 3);
}

TEST_CASE("a parked lane goes past what compaction or retention has removed, and retention is reported") {
  rig app;
  tenants seen{{"slow"}};
  app.route("in", std::ref(seen), {.retry = for_ever});
  app.produce(with_slow_key(100));
  app.advance(5s);
  const bool is_retention = GENERATE(false, true);
  if (is_retention) app.in().start = 30;
  for (const std::int64_t gone : {0, 20}) app.in().records.erase(gone);
  app.rebalance();
  seen.down.clear();
  REQUIRE(app.settle());
  app.advance(2s);
  CHECK(seen.ran == offsets_by_key(app));
  CHECK(app.logged("retention has deleted the 30 offsets") == (is_retention ? 1 : 0));
  CHECK(status_of(app).offsets_skipped == (is_retention ? 30U : 0U));
}

TEST_CASE("the first release, which skips the sections that it does not know, finds no parked record finished") {
  rig app;
  tenants seen{{"slow"}};
  app.route("in", std::ref(seen), {.retry = for_ever});
  app.produce({"a", "slow", "b", "slow", "c"});
  app.advance(5s);
  REQUIRE(stored(app).parked);
  CHECK(app.committed() == 1);
  CHECK_THAT(app.in().metadata, !ContainsSubstring(" done="));
}

namespace {

// Parks the lane of "slow" under the first lane_key, and hands over to an owner that may have another.
struct changing_lanes : rig {
  explicit changing_lanes(bool with_transactions, bool recounts = false) {
    tuning.recount = recounts;
    if (with_transactions) use_transactions();
    route("in", std::ref(seen), {.retry = for_ever, .lane_key = [this](const record& r) { return lane_of(r); }});
    produce(with_slow_key(100));
    advance(5s);
    REQUIRE(stored(*this).parked);
    seen.down.clear();
  }

  [[nodiscard]] std::set<std::int64_t> all_that_ran() const {
    std::set<std::int64_t> all;
    for (const auto& [key, own] : seen.ran) all.insert(own.begin(), own.end());
    return all;
  }

  tenants seen{{"slow"}};
  std::function<std::string(const record&)> lane_of = [](const record& r) { return std::string{r.key()}; };
};

std::string wholly_other_lane(const record& r) { return "new " + std::string{r.key()}; }
std::string slightly_other_lane(const record& r) { return r.offset() == 40 ? "apart" : std::string{r.key()}; }

}  // namespace

TEST_CASE("a lane_key that stays the same repeats nothing") {
  changing_lanes app{GENERATE(false, true)};
  app.crash();
  REQUIRE(app.settle(2h));
  CHECK(app.seen.ran == offsets_by_key(app));
}

TEST_CASE("a changed lane_key skips no parked record") {
  const bool recounts = GENERATE(false, true);
  changing_lanes app{recounts, recounts};
  app.lane_of = GENERATE(&wholly_other_lane, &slightly_other_lane);
  app.crash();
  REQUIRE(app.settle(2h));
  CHECK(app.all_that_ran().size() == 100);
  CHECK(app.logged("every record from here on runs again") == 1);
}

TEST_CASE("with transactions, a changed lane_key makes the partition wait, until the old one is back") {
  changing_lanes app{true};
  const auto old = std::exchange(app.lane_of, wholly_other_lane);
  app.crash();
  app.produce({"slow", "k1"});
  app.advance(2h);
  CHECK(app.seen.successes == 95);
  CHECK(status_of(app).waits_on == wait_cause::lanes_changed);
  CHECK(status_of(app).blocked);
  CHECK_THAT(app.waiting_for(), ContainsSubstring("troupe.state.recount=true"));

  app.lane_of = old;
  app.crash();
  REQUIRE(app.settle());
  CHECK(app.seen.ran == offsets_by_key(app));
}

TEST_CASE("with transactions, a lane_key's lane that lacks records waits until an operator wakes it") {
  changing_lanes app{true};
  app.in().records.erase(40);
  app.crash();
  app.produce({"k1"});
  app.advance(2h);
  CHECK(app.seen.ran.at("slow") == offsets{0});
  CHECK(app.seen.ran.at("k1").back() == 100);
  const unfinished_record head = status_of(app).parked.at(0).head;
  CHECK(head.waits_on == wait_cause::lanes_changed);

  app.steer({detail::route_command::kind::wake, "in", 0, {}, head.offset});
  REQUIRE(app.settle());
  CHECK(app.seen.ran == offsets_by_key(app));
}

TEST_CASE("a changed ordering skips no parked record") {
  rig first;
  tenants before{{"slow"}};
  first.route("in", std::ref(before), {.retry = for_ever});
  first.produce(with_slow_key(100));
  first.advance(5s);
  REQUIRE(stored(first).parked);

  rig second;
  tenants after;
  second.route("in", std::ref(after), {.ordering = GENERATE(ordering::none, ordering::partition)});
  second.produce(with_slow_key(100));
  second.cluster.commit({{"in", 0}, first.committed(), first.in().metadata});
  REQUIRE(second.settle(2h));
  CHECK(after.ran.at("slow").size() == 5);
}

}  // namespace troupe::test
