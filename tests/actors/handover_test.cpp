// Assign, revoke, lost, commit and shutdown.
#include <map>

#include "actors/rig.hpp"
#include "core/offsets/progress.hpp"

namespace troupe::test {

TEST_CASE("a record that was fetched and never started goes to the new owner") {
  rig app;
  offsets ran;
  app.route("in", [&](const record& r) {
    ran.push_back(r.offset());
    if (ran.size() > 1) return done;
    app.advance(2s);  // Commits fire while the second record waits for this actor.
    CHECK(app.in().committed == 0);
    app.poller().revoke(app.poller().assigned());
    app.advance(1s);
    return done;
  });
  app.produce({"a", "b"});
  app.advance(10s);
  CHECK(ran == offsets{0});
  CHECK(app.committed() == 1);

  app.poller().give_back();
  REQUIRE(app.settle());
  CHECK(ran == offsets{0, 1});
}

TEST_CASE("a full mailbox that is revoked and comes straight back runs each record once") {
  rig app;
  app.tuning.budget_records = 10;
  offsets ran;
  app.route("in", [&](const record& r) {
    ran.push_back(r.offset());
    if (ran.size() != 3) return;
    CHECK(app.poller().held().records == 10);
    app.poller().revoke(app.poller().assigned());
    app.poller().give_back();
    app.advance(1s);
  });
  app.produce(distinct_keys(50));
  REQUIRE(app.settle());
  CHECK(ran == offsets_from(0, 50));
  CHECK(app.logged("assigned in[0]") == 2);
}

TEST_CASE("a call that ends after its partition has moved is ignored, and the new owner's offset stands") {
  rig app;
  const bool lost = GENERATE(false, true);
  app.route("in", [&](const record& r, context& ctx) {
    lost ? app.poller().lose(app.poller().assigned()) : app.poller().revoke(app.poller().assigned());
    app.advance(lost ? 0s : 10s);
    CHECK(ctx.stop_token().stop_requested());
    CHECK(app.poller().assigned().empty());
    app.in().committed = 2;
    ctx.emit("out", r.key(), r.value());
    return done;
  });
  app.produce({"a", "b"});
  app.advance(1min);
  CHECK(app.values("out").empty());
  CHECK(app.committed() == 2);
}

TEST_CASE("a handler that gives up when it is asked to stop commits nothing and uses no attempt") {
  rig app;
  const std::string how = GENERATE("returns nothing", "throws", "retries", "rejects");
  std::vector<int> attempts;
  const auto interrupted = [&](context& ctx) {
    attempts.push_back(ctx.attempt());
    if (attempts.size() > 1) return false;
    app.poller().revoke(app.poller().assigned());
    return app.run_until([&] { return ctx.stop_token().stop_requested(); });
  };
  if (how == "returns nothing") {
    app.route("in", [&](const record&, context& ctx) { interrupted(ctx); }, {.retry = {.attempts = 1}});
  } else {
    const auto handle = [&](const record&, context& ctx) {
      if (!interrupted(ctx)) return done;
      if (how == "throws") throw std::runtime_error{"cancelled"};
      return how == "retries" ? retry("cancelled") : reject("cancelled");
    };
    app.route("in", handle, {.retry = {.attempts = 1}});
  }
  app.produce({"a"});
  app.advance(1min);
  CHECK(app.in().committed == 0);

  app.poller().give_back();
  REQUIRE(app.settle());
  CHECK(attempts == std::vector{1, 1});
  CHECK(app.values("in-dlt").empty());
}

TEST_CASE("an explicit done counts even after a stop request") {
  rig app;
  app.route("in", [&](const record&, context& ctx) {
    app.poller().revoke(app.poller().assigned());
    app.run_until([&] { return ctx.stop_token().stop_requested(); });
    return done;
  });
  app.produce({"a"});
  app.advance(1min);
  CHECK(app.committed() == 1);
}

TEST_CASE("a key's records both run again after a kill, if only the second one's output was acknowledged") {
  rig app;
  offsets ran;
  app.route("in", [&](const record& r, context& ctx) {
    ran.push_back(r.offset());
    ctx.emit(r.offset() == 0 ? "slow" : "fast", r.key(), r.value());
  });
  app.write_latency = [](const output& written) { return written.topic == "slow" ? 1min : 0min; };
  app.produce({"a", "a", "b"});
  app.advance(5s);
  app.crash();
  REQUIRE(app.settle());
  CHECK(ran == offsets{0, 1, 2, 0, 1});
}

TEST_CASE("calls that end within the drain time are committed, with their outputs, before the partition goes") {
  rig app;
  app.tuning.commit_interval = 20s;
  app.write_latency = [](const output&) { return 1s; };
  app.route("in", [&](const record& r, context& ctx) {
    app.poller().revoke(app.poller().assigned());
    app.advance(3s);
    CHECK_FALSE(ctx.stop_token().stop_requested());
    ctx.emit("out", r.key(), r.value());
  });
  app.produce({"a"});
  REQUIRE(app.run_until([&] { return app.poller().assigned().empty(); }, 5s));
  CHECK(app.committed() == 1);
  CHECK(app.values("out") == strings{"a0"});
}

TEST_CASE("a drain that waits for acknowledgements has a deadline, and the coordinator answers meanwhile") {
  rig app;
  app.cluster.create_topic("in", 2);
  app.write_latency = [](const output&) { return 1h; };
  app.route("in", [](const record& r, context& ctx) { ctx.emit("out", r.key(), r.value()); });
  app.produce({"a"});
  app.advance(1s);

  app.poller().revoke({{"in", 0}});
  app.advance(1s);
  app.poller().lose({{"in", 1}});
  app.advance(0s);
  CHECK(app.logged("lost in[1]") == 1);
  CHECK(app.poller().revoking());
  CHECK(app.run_until([&] { return !app.poller().revoking(); }, 5s));
  CHECK(app.committed() == 0);
  CHECK(app.logged("in[0]@0: the drain time ended before its calls and outputs did") == 1);
}

TEST_CASE("all credit and every partition actor return after each rebalance with full mailboxes") {
  rig app;
  app.tuning.budget_records = 20;
  app.route("in", [](const record&) { return unavailable("down"); });
  app.produce(distinct_keys(100));
  app.advance(1s);
  const std::size_t actors = app.scheduler.actors().size();
  for (int round = 0; round < 20; ++round) {
    CHECK(app.poller().held().records == 20);
    round % 2 == 0 ? app.poller().revoke(app.poller().assigned()) : app.poller().lose(app.poller().assigned());
    app.advance(1s);
    CHECK(app.poller().held() == core::load{});
    CHECK(app.scheduler.actors().size() == actors - 1);
    CHECK(app.read_status().partitions.empty());
    app.poller().give_back();
    app.advance(1s);
  }
}

TEST_CASE("a partition that backs off, moves away and returns runs again") {
  rig app;
  const bool whole_route = GENERATE(false, true);
  const auto away = GENERATE(1s, 60s);  // Before the timer fires, and after.
  int calls = 0;
  app.route("in", [&](const record&) { return ++calls > 1   ? done
                                              : whole_route ? unavailable("down")
                                                            : retry("busy"); },
            {.retry = {.backoff = {20s, 20s}}});
  app.produce({"a"});
  app.advance(1s);
  app.poller().revoke(app.poller().assigned());
  app.advance(away);
  app.poller().give_back();
  CHECK(app.settle(30s));
  CHECK(calls == 2);
}

TEST_CASE("a last commit that fails is sent again, whether traffic stopped or the partition is leaving") {
  rig app;
  const bool leaving = GENERATE(false, true);
  app.route("in", [](const record&) {});
  app.produce({"a", "b"});
  int refusals = 5;
  app.poller().on_commit = [&](const core::commit_order&) {
    return app.in().committed && refusals-- > 0 ? "rebalance in progress" : "";
  };
  app.advance(0s);
  if (leaving) app.poller().revoke(app.poller().assigned());
  CHECK(app.settle(10s));
  CHECK(refusals < 0);
  CHECK_FALSE(app.ended);
}

TEST_CASE("a handover goes ahead when its commit never succeeds, and says so") {
  rig app;
  app.route("in", [](const record&) {});
  app.produce({"a"});
  app.poller().on_commit = [&](const core::commit_order&) { return app.in().committed ? "no coordinator" : ""; };
  app.advance(0s);
  app.poller().revoke(app.poller().assigned());
  CHECK(app.run_until([&] { return !app.poller().revoking(); }, 6s));
  CHECK(app.logged("the last commit did not succeed in time (no coordinator)") == 1);
}

TEST_CASE("the offset and the metadata of a commit come from one snapshot") {
  rig app{{}, GENERATE(range<std::uint64_t>(0, 10))};
  app.tuning.commit_interval = 10ms;  // Rounds begin at the very times that retries finish.
  std::set<std::int64_t> handled;
  app.route("in", [&](const record& r, context& ctx) {
    if (ctx.attempt() == 1) return retry("later", 10ms * (r.offset() * 7 % 20));
    handled.insert(r.offset());
    return done;
  });
  app.produce(distinct_keys(60));
  int with_ranges = 0;
  app.poller().on_commit = [&](const core::commit_order& order) {
    const auto [state, problem] = core::from_metadata(order.entries.at(0).next, order.entries.at(0).metadata);
    CHECK(problem.empty());
    with_ranges += state.finished.empty() ? 0 : 1;
    for (const auto [begin, end] : state.finished) CHECK(std::ranges::includes(handled, offsets_from(begin, end)));
    CHECK(std::ranges::includes(handled, offsets_from(0, state.next)));
    return "";
  };
  CHECK(app.settle());
  CHECK(with_ranges > 0);
}

TEST_CASE("metadata that is foreign, damaged or for another offset gives one warning and is ignored") {
  rig app;
  std::string damaged = core::to_metadata({1, {{2, 3}}});
  damaged[damaged.find("done=") + 5] ^= 1;
  offsets ran;
  app.route("in", [&](const record& r) { ran.push_back(r.offset()); });
  app.produce({"a", "b", "c", "d"});
  app.in().committed = 1;
  app.in().metadata = GENERATE_COPY(std::string{"bgAEAQ=="}, damaged, core::to_metadata({0, {{2, 3}}}));
  REQUIRE(app.settle());
  CHECK(ran == offsets{1, 2, 3});
  CHECK(app.logged("the commit's metadata") == 1);
}

TEST_CASE("what finished out of order is not repeated, by the next owner or the one after") {
  rig app;
  std::set<std::string> stuck{"a", "c"};
  offsets ran;
  const auto handle = [&](const record& r) {
    if (stuck.contains(std::string{r.key()})) return unavailable("down");
    ran.push_back(r.offset());
    return done;
  };
  app.route("in", handle, {.on_unavailable = on_unavailable::back_off_lane});
  app.tuning.budget_records = 6;
  app.produce({"a", "b", "c", "b", "a", "b", "b", "b", "b"});
  app.advance(1s);
  app.rebalance();
  stuck.erase("a");
  app.advance(1s);
  app.rebalance();
  stuck.clear();
  REQUIRE(app.settle());
  CHECK(ran == offsets{1, 3, 5, 6, 7, 8, 0, 4, 2});
}

TEST_CASE("the oldest record is retried when the commit metadata is full, and a handover then repeats nothing") {
  rig app;
  bool healthy = false;
  std::map<std::int64_t, int> successes;
  const auto handle = [&](const record& r) {
    if (r.offset() % 2 == 0 && !healthy) return retry("not yet", 20s);
    ++successes[r.offset()];
    return done;
  };
  app.route("in", handle, {.retry = {.attempts = 100}});
  app.produce(distinct_keys(14'000));
  app.advance(5s);
  CHECK(successes.size() > 4'000);
  CHECK(successes.size() < 7'000);
  CHECK(app.in().metadata.size() < 4'096);

  if (GENERATE(false, true)) app.rebalance();
  healthy = true;
  REQUIRE(app.settle());
  CHECK(successes.size() == 14'000);
  CHECK(std::ranges::all_of(successes, [](const auto& entry) { return entry.second == 1; }));
}

TEST_CASE("gaps in the offsets and at the end of the log leave no lag") {
  rig app;
  offsets ran;
  app.route("in", [&](const record& r) { ran.push_back(r.offset()); });
  app.produce({"a"});
  app.in().end += 5;
  app.produce({"b"});
  app.in().end += 2;
  REQUIRE(app.settle());
  CHECK(ran == offsets{0, 6});
  CHECK(app.committed() == 9);
}

TEST_CASE("with no proof of membership calls stop, and they go on when a commit succeeds") {
  rig app;
  bool reachable = false;
  offsets ran;
  app.route("in", [&](const record& r, context& ctx) {
    ran.push_back(r.offset());
    if (ran.size() == 1) CHECK(app.run_until([&] { return ctx.stop_token().stop_requested(); }, 31s));
  });
  app.produce({"a", "b"});
  app.poller().on_commit = [&](const core::commit_order&) { return reachable || ran.empty() ? "" : "no coordinator"; };
  app.advance(5min);
  CHECK(ran == offsets{0});
  reachable = true;
  REQUIRE(app.settle());
  CHECK(ran == offsets{0, 0, 1});
}

TEST_CASE("shutdown ends within its timeout though a handler, the writes and the commit all hang") {
  rig app;
  app.write_latency = [](const output&) { return 1h; };
  app.route("in", [&](const record& r, context& ctx) {
    if (r.offset() == 0) return ctx.emit("out", "", "");
    const core::time_point asked = app.scheduler.now();
    app.stop();
    CHECK(app.ended);
    CHECK(app.scheduler.now() - asked < app.tuning.shutdown_timeout);
  });
  app.produce({"a", "b"});
  app.poller().on_commit = [&](const core::commit_order&) { return app.in().committed ? "no coordinator" : ""; };
  app.advance(1s);
  CHECK(app.scheduler.actors().empty());
}

}  // namespace troupe::test
