// What the actors put into each transaction, and what they do after an abort. tests/integration has Kafka's part.
#include <map>

#include "actors/rig.hpp"
#include "core/plan/group_topics.hpp"

namespace troupe::test {
namespace {

struct transactional_rig : rig {
  transactional_rig() { use_transactions(); }

  // Aborts the next `count` transactions that have outputs.
  void abort(int count) {
    poller().on_commit = [count](const core::commit_order& order) mutable {
      const auto has_outputs = [](const core::commit_entry& each) { return !each.outputs.empty(); };
      return std::ranges::any_of(order.entries, has_outputs) && count-- > 0 ? "the generation is stale" : "";
    };
  }
};

void forward(const record& given, context& ctx) { ctx.emit("out", given.key(), given.value()); }

}  // namespace

TEST_CASE("outputs, dead letters and retry copies appear only with their offsets") {
  transactional_rig app;
  const auto handle = [](const record& given, context& ctx) {
    forward(given, ctx);
    if (given.key() == "bad") return reject("bad");
    return given.key() == "late" && ctx.attempt() == 1 ? throw std::runtime_error{"not yet"} : done;
  };
  app.route("in", handle, {.retry = {.attempts = 1}, .retry_topics = {1s}});
  app.produce({"a", "bad", "late"});
  app.abort(2);
  app.run_until([&] { return app.logged("goes back to its last commit") == 2; });
  const std::string tier = core::retry_topic({"in", 1}, "test");
  CHECK(app.committed() == 0);
  for (const char* topic : {"out", "in-dlt", tier.c_str()}) CHECK(app.values(topic).empty());

  REQUIRE(app.settle());
  CHECK(app.values("out") == strings{"a0", "late2"});
  CHECK(app.values("in-dlt") == strings{"bad1"});
  CHECK(app.values(tier) == strings{"late2"});
}

TEST_CASE("a rewind keeps attempt counts, and is neither a rebalance nor an unclean end") {
  transactional_rig app;
  std::vector<int> attempts;
  const auto handle = [&](const record& given, context& ctx) {
    forward(given, ctx);
    if (given.key() != "bad") return done;
    attempts.push_back(ctx.attempt());
    return retry("no", 150ms);
  };
  app.route("in", handle, {.retry = {.attempts = 4}});
  app.produce({"bad", "a"});
  app.abort(3);
  REQUIRE(app.settle());
  CHECK(app.logged("goes back to its last commit") == 3);
  CHECK(std::ranges::is_sorted(attempts));
  CHECK(std::ranges::count(attempts, 1) == 1);
  CHECK(attempts.back() == 4);
  CHECK(app.values("in-dlt") == strings{"bad0"});
  CHECK(app.ownership.size() == 1);
  CHECK(app.logged("clean") == 0);
}

TEST_CASE("a rewind does not cut a retry's wait short") {
  transactional_rig app;
  std::vector<core::time_point> calls;
  app.route("in", [&](const record& given, context& ctx) {
    forward(given, ctx);
    if (given.offset() != 0) return done;
    calls.push_back(app.scheduler.now());
    return ctx.attempt() == 1 ? retry("later", 30s) : done;
  });
  app.produce({"late", "a", "late"});
  app.abort(2);
  REQUIRE(app.settle());
  REQUIRE(calls.size() == 2);
  CHECK(calls[1] - calls[0] == 30s);
  CHECK(app.values("out") == strings{"a1", "late0", "late2"});
}

TEST_CASE("a partition whose transactions keep failing gets its own, until the record that was in them commits") {
  transactional_rig app;
  app.route("in", [](const record& given, context& ctx) {
    if (given.key() == "bad" && ctx.attempt() == 1) return retry("slow", 1s);
    ctx.emit(given.key() == "bad" ? "forbidden" : "out", given.key(), given.value());
    return done;
  });
  int shared_aborts = 0;
  int aborts = 0;
  app.poller().on_commit = [&](const core::commit_order& order) {
    const auto is_forbidden = [](const core::pending_output& each) { return each.record.topic() == "forbidden"; };
    if (order.entries.empty() || std::ranges::none_of(order.entries[0].outputs, is_forbidden)) return "";
    ++aborts;
    shared_aborts += order.entries[0].alone ? 0 : 1;
    return "an error that names no record";
  };
  app.produce({"bad", "a"});
  CHECK_FALSE(app.settle(1min));
  CHECK(shared_aborts == 2);
  CHECK(aborts < 12);
  CHECK_THAT(app.waiting_for(), ContainsSubstring("names no record"));
  app.abort(0);
  REQUIRE(app.settle());
  app.advance(1s);
  CHECK(app.waiting_for().empty());
}

TEST_CASE("a slow record holds back no other's transaction, and after a crash only it runs again") {
  transactional_rig app;
  std::vector<completion> slow;
  offsets calls;
  app.route("in", [&](const record& given, completion pending) {
    calls.push_back(given.offset());
    forward(given, pending.context());
    calls.size() == 1 ? slow.push_back(std::move(pending)) : pending.finish();
  });
  app.produce({"slow", "a", "b"});
  app.advance(1s);
  CHECK(app.values("out") == strings{"a1", "b2"});
  CHECK(app.committed() == 0);
  app.crash();
  REQUIRE(app.settle());
  CHECK(calls == offsets{0, 1, 2, 0});
  CHECK(app.values("out") == strings{"a1", "b2", "slow0"});
}

TEST_CASE("a record's outputs wait for its sink items, and so do those behind it in its lane") {
  transactional_rig app;
  bool sink_is_up = false;
  const auto archive = app.sink<std::string>("archive", [&](batch) { return sink_is_up ? done : unavailable("down"); });
  app.route("in", [=](const record& given, context& ctx) {
    if (given.offset() == 0) ctx.send(archive, "item");
    forward(given, ctx);
  });
  app.produce({"a", "a", "b"});
  app.advance(10s);
  CHECK(app.values("out") == strings{"b2"});
  app.crash();
  sink_is_up = true;
  REQUIRE(app.settle());
  CHECK(app.values("out") == strings{"b2", "a0", "a1"});
}

TEST_CASE("a partition whose output is refused backs off and says why, and the others go on undisturbed") {
  transactional_rig app;
  int calls = 0;
  app.route("in", [&](const record& given, context& ctx) {
    ++calls;
    ctx.emit("refused", given.key(), given.value());
  });
  int other_calls = 0;
  app.route("other", [&](const record& given, context& ctx) {
    ++other_calls;
    forward(given, ctx);
  });
  app.cluster.refused_topics.insert("refused");
  app.produce({"a"});
  app.advance(1s);
  for (int count = 0; count < 600; ++count) {
    app.cluster.append({.topic = "other", .value = "v"});
    app.advance(100ms);
  }
  app.advance(1s);
  CHECK(app.values("out").size() == 600);
  CHECK(other_calls == 600);
  CHECK(calls < 15);
  CHECK_THAT(app.waiting_for(), ContainsSubstring("refuses a record for refused"));
  app.cluster.refused_topics.clear();
  REQUIRE(app.settle());
  CHECK(app.values("refused") == strings{"a0"});
}

TEST_CASE("a revoke commits what is finished before it gives a partition up, unless that aborts") {
  const int aborts = GENERATE(0, 1);
  transactional_rig app;
  int calls = 0;
  app.route("in", [&](const record& given, context& ctx) {
    ++calls;
    forward(given, ctx);
  });
  app.produce({"a", "b"});
  app.abort(aborts);
  app.run_until([&] { return calls == 2; });
  app.poller().revoke(app.poller().assigned());
  REQUIRE(app.run_until([&] { return !app.poller().revoking(); }, 1s));
  CHECK(app.committed() == (aborts == 0 ? 2 : 0));
  app.poller().give_back();
  REQUIRE(app.settle());
  CHECK(calls == 2 + 2 * aborts);
  CHECK(app.values("out") == strings{"a0", "b1"});
}

TEST_CASE("outputs that wait for a transaction stay within the budget") {
  transactional_rig app;
  app.tuning.budget_bytes = 1 << 20;
  app.route("in", [](const record& given, context& ctx) { ctx.emit("out", given.key(), std::string(10'000, 'x')); });
  std::size_t largest = 0;
  app.poller().on_commit = [&](const core::commit_order& order) {
    for (const core::commit_entry& each : order.entries) largest = std::max(largest, each.outputs.size());
    return "";
  };
  app.produce(distinct_keys(1'000));
  REQUIRE(app.settle(1s));  // A full pending effects does not wait for the commit interval.
  CHECK(app.values("out").size() == 1'000);
  CHECK(largest * 10'000 < app.tuning.budget_bytes / 2);
}

TEST_CASE("an idle member renews its lease once a second, not with every interval") {
  transactional_rig app;
  app.route("in", forward);
  app.produce({"a"});
  REQUIRE(app.settle());
  int commits = 0;
  app.poller().on_commit = [&](const core::commit_order&) {
    ++commits;
    return "";
  };
  app.advance(1min);
  CHECK(commits == 60);
}

}  // namespace troupe::test
