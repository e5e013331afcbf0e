// A route's state in each of its homes, through faults that strike at every step.
#include <troupe/testing.hpp>

#include "actors/state_rig.hpp"
#include "core/plan/group_topics.hpp"
#include "core/state/partition_state.hpp"

namespace troupe::test {

TEST_CASE("state belongs to a lane, and only a successful attempt's writes apply") {
  state_rig app{any_mode()};
  app.run([](const record& given, context& ctx) {
    count(ctx);
    if (given.key() == "b" && ctx.attempt() == 1) throw std::runtime_error{"once"};
    return given.offset() == 4 ? reject("never") : done;
  });
  app.feed({"a", "b", "a", "b", "a", "a"});
  CHECK(counts_in(app, false) == std::map<std::string, std::vector<int>>{{"a", {1, 2, 3}}, {"b", {1, 2}}});
}

TEST_CASE("a null key, an empty key and keys that run into their names have separate state") {
  state_rig app{any_mode()};
  app.run([](const record& given, context& ctx) {
    ctx.emit("out", "", ctx.state().get(given.value()).value_or("nothing"));
    ctx.state().put(given.value(), "something");
  });
  app.cluster.append({.topic = "in", .value = "ab"});
  for (const auto& [key, name] : {std::pair{"", "ab"}, {"a", "b"}, {"ab", ""}, {"a", "b"}}) {
    app.cluster.append({.topic = "in", .key = key, .value = name});
  }
  REQUIRE(app.settle());
  CHECK(app.values("out") == strings{"nothing", "nothing", "nothing", "nothing", "something"});
}

TEST_CASE("state follows lane_key, and partition order") {
  route_options options = GENERATE(route_options{.ordering = ordering::partition},
                                   route_options{.lane_key = [](const record&) { return "tenant"; }});
  state_rig app{mode::changelog};
  app.run([](const record&, context& ctx) { count(ctx); }, options);
  app.feed({"a", "b", "c"});
  CHECK(app.values("out") == strings{"a=1", "b=2", "c=3"});
}

TEST_CASE("an erase lasts through a restore, and an empty value is a value") {
  state_rig app{any_mode()};
  app.run([](const record& given, context& ctx) {
    ctx.emit("out", "", ctx.state().get("x").value_or("none"));
    given.key() == "gone" && given.offset() > 1 ? ctx.state().erase("x") : ctx.state().put("x", "");
  });
  app.feed({"gone", "kept"});
  app.feed({"gone"});
  if (app.home == state_home::changelog) app.disk.partitions.clear();
  app.crash();
  app.feed({"gone", "kept"});
  CHECK(app.values("out") == strings{"none", "none", "", "none", ""});
}

TEST_CASE("a returning owner catches up from its checkpoint, unless tombstones may be gone", "[heavy]") {
  const bool long_away = GENERATE(false, true);
  state_rig app{mode::changelog};
  app.run_counter();
  app.feed(distinct_keys(100));
  const auto old_disk = app.disk.partitions;
  app.feed({"k0-"});
  app.poller().revoke(app.poller().assigned());
  app.advance(long_away ? 13h : 1h);
  app.disk.partitions = old_disk;
  std::size_t changes = 0;
  app.disk.on_write = [&](std::span<const state_change> written) { changes += written.size(); };
  app.poller().give_back();
  app.advance(1s);
  CHECK(changes == (long_away ? 101 + 2 : 1 + 1));  // Each step also says how far it has counted.
  app.feed({"k0-"});
  CHECK(app.values("out").back() == "k0-=3");
}

TEST_CASE("a partition whose state does not load gets no records, holds back no other and is revoked at once") {
  state_rig app{any_mode()};
  int broken = 1'000'000;
  app.disk.on_call = failing("open 0", broken);
  app.cluster.create_topic("in", 2);
  app.run_counter();
  app.produce({"a"});
  app.cluster.append({.topic = "in", .key = "b", .partition = 1});
  app.advance(1min);
  CHECK(app.values("out") == strings{"b=1"});
  CHECK(app.read_status().partitions.at(0).loading);
  CHECK_THAT(app.waiting_for(), ContainsSubstring("the database is down"));

  app.poller().revoke({{"in", 0}});
  CHECK(app.run_until([&] { return !app.poller().revoking(); }, 1ms));
  broken = 0;
  app.poller().give_back();
  REQUIRE(app.settle());
  CHECK(app.values("out") == strings{"b=1", "a=1"});
}

TEST_CASE("a read that fails uses no attempt, even if the handler catches it") {
  state_rig app{any_mode()};
  const auto careless = [](const record&, context& ctx) {
    try {
      count(ctx);
    } catch (const std::exception&) {
      ctx.emit("out", "a", "a=0");
    }
  };
  app.run(careless, {.retry = {.attempts = 1}});
  app.feed({"a"});
  int broken = 5;
  app.disk.on_call = failing("get", broken);
  app.feed({"a"});
  CHECK(broken == 0);
  CHECK(app.values("out") == strings{"a=1", "a=2"});
}

TEST_CASE("a store's progress decides where to resume, and its outbox outlasts a crash") {
  state_rig app{GENERATE(mode::store, mode::store_and_transactions)};
  app.run_counter();
  app.cluster.refused_topics.insert("out");
  app.produce({"a", "a"});
  CHECK_FALSE(app.settle(1min));
  CHECK(app.committed() == 0);
  CHECK_THAT(app.waiting_for(), ContainsSubstring("refuses"));
  app.cluster.refused_topics.clear();
  app.crash();
  app.feed({"a"});
  app.stop();
  app.in().committed = 0;  // As an operator's reset does.
  app.in().metadata.clear();
  app.crash();
  app.feed({"a"});
  CHECK(app.values("out") == strings{"a=1", "a=2", "a=3", "a=4"});
  CHECK(app.logged("goes on from offset 3, where its state is, and not from the group's 0") == 1);
}

TEST_CASE("a store's outbox outlasts a reset of the group to the store's own progress") {
  state_rig app{GENERATE(mode::store, mode::store_and_transactions)};
  app.run_counter();
  app.cluster.refused_topics.insert("out");
  app.produce({"a"});
  app.in().id = core::log_id::of("cluster", "topic");
  CHECK_FALSE(app.settle(1min));
  app.stop();
  app.in().committed = 1;
  app.in().metadata.clear();
  for (int restart = 0; restart < 2; ++restart) {
    app.crash();
    app.advance(1min);
  }
  app.cluster.refused_topics.clear();
  app.crash();
  app.feed({"a"});
  CHECK(app.values("out") == strings{"a=1", "a=2"});
}

TEST_CASE("a store's outbox outlasts its catching up with a group that was reset ahead of it") {
  state_rig app{GENERATE(mode::store, mode::store_and_transactions)};
  app.run_counter();
  app.cluster.ensure_topic("in");
  app.in().id = core::log_id::of("cluster", "topic");
  app.feed({"a"});
  app.stop();
  app.cluster.refused_topics.insert("out");
  app.produce({"a"});
  app.in().committed = 2;
  app.in().metadata.clear();
  app.thread_latency = [] { return 10ms; };  // So that the opening commit comes before the first write ends.
  app.crash();
  app.advance(500ms);  // Less than the time between commits.
  app.cluster.refused_topics.clear();
  app.crash();
  app.feed({"a"});
  CHECK(app.values("out") == strings{"a=1", "a=2", "a=3"});
}

TEST_CASE("a partition whose saved outputs are refused shows its lag, though its records finish") {
  state_rig app{mode::store};
  app.run_counter();
  app.feed({"a"});
  app.cluster.refused_topics.insert("out");
  app.produce({"a", "b"});
  app.advance(1min);
  const partition_snapshot stuck = app.read_status().partitions.at(0);
  CHECK(stuck.lag == 2);
  CHECK(stuck.waits_on == wait_cause::outputs);
  CHECK(stuck.blocked_for > 50s);

  app.cluster.refused_topics.clear();
  app.feed({});
  CHECK(app.read_status().partitions.at(0).lag == 0);
  CHECK(app.read_status().partitions.at(0).waits_on == wait_cause::none);
}

TEST_CASE("a write that hangs in the store is named in the log and the status until it ends") {
  state_rig app{any_mode()};
  auto latency = 0ms;
  app.thread_latency = [&] { return std::exchange(latency, 0ms); };
  app.run([&](const record&, completion pending) {
    count(pending.context());
    app.scheduler.schedule(app.scheduler.now() + 1s, [&, held = std::make_shared<completion>(std::move(pending))] {
      latency = 1min;  // The next job is the write.
      held->finish(done);
    });
  });
  app.produce({"a"});
  app.advance(30s);
  CHECK_THAT(app.waiting_for(), ContainsSubstring("in[0]: its state store has not finished a write"));
  CHECK(app.read_status().partitions.at(0).waits_on == wait_cause::outputs);
  CHECK(app.logged("has not finished a write") > 0);

  app.advance(1min);
  CHECK(app.waiting_for().empty());
  CHECK(app.values("out") == strings{"a=1"});
  CHECK(app.committed() == 1);
}

TEST_CASE("a changelog is not counted on top of again when the group's offsets have expired") {
  state_rig app{mode::changelog};
  app.run_counter();
  app.feed({"a"});
  app.in().committed.reset();
  app.crash();
  app.produce({"a"});
  CHECK_FALSE(app.settle(1min));
  CHECK_THAT(app.waiting_for(), ContainsSubstring("reset this partition to offset 1"));
  app.in().committed = 1;
  app.crash();
  REQUIRE(app.settle());
  CHECK(app.values("out") == strings{"a=1", "a=2"});
}

TEST_CASE("a reset to the state's own offset keeps what had finished beyond it") {
  state_rig app{mode::changelog};
  bool stuck = true;
  app.run([&](const record& given, context& ctx) {
    count(ctx);
    return stuck && given.key() == "a" ? retry("later", 1h) : done;
  });
  app.produce({"a", "b"});
  app.advance(1s);
  app.crash();
  app.in().metadata.clear();
  stuck = false;
  app.feed({"b"});
  CHECK(counts_in(app, false) == std::map<std::string, std::vector<int>>{{"a", {1}}, {"b", {1, 2}}});
}

TEST_CASE("a recount that has begun needs the setting no more") {
  state_rig app{mode::changelog};
  app.tuning.recount = true;
  app.run_counter();
  app.feed({"a", "a"});
  app.crash();
  app.steer({detail::route_command::kind::pause, "in"});
  app.in().committed = 0;
  app.advance(1s);
  const std::vector<output> changes = app.cluster.records(core::changelog_topic("in", "test"));
  CHECK(changes.back().key == core::progress_key(std::nullopt));
  CHECK(core::unpack_progress(*changes.back().value).next == 0);
}

TEST_CASE("a route does not go on with no state when its store has lost it, until the offsets are reset") {
  state_rig app{mode::store};
  app.run_counter();
  app.feed({"a"});
  app.crash();
  app.disk.partitions.clear();
  app.produce({"a"});
  CHECK_FALSE(app.settle(1min));
  CHECK_THAT(app.waiting_for(), ContainsSubstring("it has had state, but the store has none"));
  CHECK(app.read_status().partitions.at(0).blocked_for > 10s);
  app.crash();
  app.in().committed = 0;
  app.in().metadata.clear();
  REQUIRE(app.settle());
  CHECK(app.values("out") == strings{"a=1", "a=1", "a=2"});
}

TEST_CASE("state that cannot be kept exact is refused") {
  rig app;
  const auto refuses = [&](route_options options, const char* why) {
    options.state = testing::state_in_memory();
    app.route(
        "in", [](const record&) {}, options);
    CHECK_THROWS_WITH(app.settle(), ContainsSubstring(why));
  };
  fake_database database;
  SECTION("without transactions") { refuses({}, "set troupe.transactions=true"); }
  SECTION("with retry topics") {
    refuses({.retry_topics = {1s}}, "retry_topics would take records out of their lanes");
  }
  SECTION("with no order") { refuses({.ordering = ordering::none}, "state belongs to a lane"); }
  SECTION("with an inbox") { refuses({.inbox = database.inbox()}, "leave inbox or state out"); }
}

TEST_CASE("a value too large for the changelog fails its attempt") {
  state_rig app{mode::changelog};
  app.run([](const record&, context& ctx) { ctx.state().put("x", std::string(2'000'000, 'x')); });
  app.feed({"a"});
  CHECK(app.logged("goes to in-dlt: troupe::invalid_output: cannot keep") == 1);
}

TEST_CASE("a handler that asks for a store that its route lacks stops the consumer, and costs no record") {
  testing::harness app;
  const bool wants_state = GENERATE(true, false);
  app.route("in", [&](const record&, context& ctx) { wants_state ? void(ctx.state()) : void(ctx.inbox()); });
  app.produce("in", "a", "");
  app.advance(1h);
  CHECK_THAT(app.failure().value_or(""), Catch::Matchers::ContainsSubstring(wants_state ? "no state" : "no inbox"));
  CHECK(app.records("in-dlt").empty());
  CHECK(app.committed("in", 0).value_or(0) == 0);
}

TEST_CASE("a pattern does not take changelogs or mailboxes") {
  state_rig app{mode::changelog};
  for (const char* topic : {"in-mailbox-for-other", "in-mailbox-for-other-dlt"}) app.cluster.append({topic, "b", ""});
  app.route(pattern{"in.*"}, [](const record&, context& ctx) { count(ctx); }, {.state = testing::state_in_memory()});
  app.feed({"a"});
  CHECK(app.values(core::changelog_topic("in", "test")).size() == 2);  // The count, and how far it has counted.
  CHECK(app.values("out") == strings{"a=1"});
}

TEST_CASE("a restore that outlasts the lease raises no alarm") {
  state_rig app{any_mode()};
  app.disk.on_call = [&](const std::string& call) {
    if (call.starts_with("open")) app.advance(2min);
  };
  app.run_counter();
  app.feed({"a"});
  CHECK(app.logged("no commit has succeeded") == 0);
}

TEST_CASE("outputs that were saved with the state keep their progress until Kafka has them, whoever opens the store") {
  state_rig app{GENERATE(mode::store_and_transactions, mode::store)};
  app.run_counter();
  app.cluster.refused_topics.insert("out");
  app.produce({"a"});
  app.advance(1s);
  const auto saved = [&] { return core::unpack_store_checkpoint(app.disk.partitions.at({"in", 0}).checkpoint); };
  REQUIRE(saved().unsent.size() == 1);

  // An owner that committed them as they were first saved would otherwise have them sent again.
  app.in().end += 5;
  app.crash();
  app.advance(1min);
  CHECK(saved().unsent.size() == 1);
  CHECK(saved().state.next == 1);
  app.cluster.refused_topics.clear();
  REQUIRE(app.settle());
  CHECK(app.values("out") == strings{"a=1"});
}

TEST_CASE("a store that no partition has closed is not destroyed where its state is dropped") {
  fake_disk disk;
  std::shared_ptr<void> handed_over;
  std::optional<core::partition_state> state;
  state.emplace(disk.backend(state_home::store).open({"group", {"in", 0}}), "",
                [&](std::shared_ptr<void> store) { handed_over = std::move(store); });
  state.reset();
  CHECK(handed_over.use_count() == 1);
}

}  // namespace troupe::test
