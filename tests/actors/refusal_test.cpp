// Outputs that no broker takes, and outputs that outgrow the budget.
#include "actors/state_rig.hpp"

namespace troupe::test {
namespace {

bool is_for_out_and_has_b(const output& record) { return record.topic == "out" && record.key == "b"; }

void emit_twice(const record& given, context& ctx) {
  ctx.emit("audit", given.key(), given.value());
  ctx.emit("out", given.key(), given.value());
}

}  // namespace

TEST_CASE("of a batch that is refused unforeseen, only the record at fault is dead-lettered") {
  rig app;
  const bool transactions = GENERATE(false, true);
  if (transactions) app.use_transactions();
  app.cluster.finds_invalid = is_for_out_and_has_b;
  app.route("in", emit_twice);
  app.produce({"a", "b", "a", "c", "b", "a"});
  REQUIRE(app.settle());
  strings arrived = app.values("out");
  std::ranges::stable_sort(arrived, {}, [](const std::string& value) { return value.front(); });
  CHECK(arrived == strings{"a0", "a2", "a5", "c3"});
  CHECK(app.values("in-dlt") == strings{"b1", "b4"});
  CHECK(app.values("audit").size() == (transactions ? 4 : 6));
}

TEST_CASE("a refused output holds its lane or stops the consumer, if the route says so") {
  rig app;
  if (GENERATE(false, true)) app.use_transactions();
  const on_exhausted policy = GENERATE(on_exhausted::hold_lane, on_exhausted::stop);
  app.cluster.finds_invalid = is_for_out_and_has_b;
  app.route("in", emit_twice, {.on_exhausted = policy});
  app.produce({"b", "a"});
  app.advance(1min);
  CHECK(app.committed() == 0);
  CHECK(app.values("in-dlt").empty());
  if (policy == on_exhausted::stop) {
    CHECK_THAT(app.failure(), ContainsSubstring("in[0]@0"));
    return;
  }
  CHECK(app.values("out") == strings{"a1"});
  app.cluster.finds_invalid = [](const output&) { return false; };
  REQUIRE(app.settle());
  CHECK(app.values("out") == strings{"a1", "b0"});
}

TEST_CASE("a refused output of a stateful route is given up with its record, or alone if the store has it") {
  const mode how = any_mode();
  state_rig app{how};
  app.cluster.finds_invalid = is_for_out_and_has_b;
  app.run_counter();
  app.feed({"a", "b", "a"});
  CHECK(counts_in(app, false) == std::map<std::string, std::vector<int>>{{"a", {1, 2}}});
  REQUIRE(app.values("in-dlt") == strings{how == mode::changelog ? "b1" : "b=1"});
  const header origin{"kafka_dlt-original-topic", how == mode::changelog ? "in" : "out"};
  CHECK(std::ranges::count(app.cluster.records("in-dlt").front().headers, origin) == 1);

  app.cluster.finds_invalid = [](const output&) { return false; };
  app.feed({"b"});
  CHECK(app.values("out").back() == (how == mode::changelog ? "b=1" : "b=2"));
}

TEST_CASE("outputs that are far larger than a partition's share stay within the budget, and all get their turn") {
  rig app;
  app.tuning.budget_bytes = 4 << 20;
  constexpr int partitions = 200;
  app.cluster.create_topic("in", partitions);
  std::int64_t most_held = 0;
  app.write_latency = [&](const output&) {
    most_held = std::max(most_held, app.poller().held().bytes);
    return 50ms;
  };
  app.route("in", [](const record& r, context& ctx) { ctx.emit("out", r.key(), std::string(50'000, 'x')); },
            {.concurrency = 4});
  app.advance(1s);
  for (int number = 0; number < 2 * partitions; ++number) {
    app.cluster.append({.topic = "in", .key = std::to_string(number), .partition = number % partitions});
  }
  REQUIRE(app.settle());
  CHECK(app.values("out").size() == 2 * partitions);
  CHECK(most_held > 500'000);
  CHECK(most_held < 2 << 20);
}

TEST_CASE("a partition whose large outputs are stuck leaves others room to borrow") {
  rig app;
  app.tuning.budget_bytes = 4 << 20;
  app.cluster.create_topic("in", 100);
  app.cluster.refused_topics = {"closed"};
  const auto handle = [](const record& r, context& ctx) {
    ctx.emit(r.partition() == 0 ? "closed" : "open", r.key(), std::string(50'000, 'x'));
  };
  app.route("in", handle, {.concurrency = 4});
  for (const std::string& key : distinct_keys(50)) {
    for (const int number : {0, 1}) app.cluster.append({.topic = "in", .key = key, .partition = number});
  }
  app.advance(10s);
  CHECK(app.cluster.partitions.at({"in", 1}).committed == 50);
}

TEST_CASE("an output that is never acknowledged holds back the other lanes' commits for a second at most") {
  rig app;
  app.write_latency = [](const output& made) { return made.key == "slow" ? 1h : 0h; };
  app.route("in", [](const record&, context& ctx) { ctx.forward("out"); });
  app.produce({"a", "slow", "b", "slow", "c"});
  app.advance(2100ms);
  const core::progress stored = core::from_metadata(app.committed(), app.in().metadata).state;
  CHECK(stored.next == 1);
  CHECK(stored.finished == std::vector<core::offset_range>{{2, 3}, {4, 5}});
  REQUIRE(app.settle(2h));
  CHECK(app.values("out") == strings{"a0", "slow1", "b2", "slow3", "c4"});
}

}  // namespace troupe::test
