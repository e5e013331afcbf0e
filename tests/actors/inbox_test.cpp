// A route's inbox: ids, shared transactions, the store's faults and the outbox.
#include <set>
#include <troupe/testing.hpp>

#include "actors/rig.hpp"
#include "core/plan/group_topics.hpp"

namespace troupe::test {
namespace {

// Inserts each value as a row, and emits it.
struct ledger_rig : rig {
  explicit ledger_rig(route_options options = {}, inbox_options ids = {}) {
    options.inbox = database.inbox(std::move(ids));
    options.inbox.open = [this, open = options.inbox.open](const inbox_scope& given) {
      scope = given.group + " " + given.route;
      return open(given);
    };
    const auto handle = [this](const record& given, context& ctx) {
      fake_database::insert(ctx, given.value());
      ctx.emit("out", given.key(), given.value());
      return also(given, ctx);
    };
    route("in", handle, std::move(options));
  }

  void has_topic_id() {
    cluster.ensure_topic("in");
    in().metadata = core::to_metadata({.next = 0, .log = core::log_id{1, 0xBADCAFE}});
    in().committed = 0;
  }
  // Each is its own key, value and id.
  void send(const strings& ids) {
    for (const std::string& id : ids)
      cluster.append({.topic = "in", .key = id, .value = id, .headers = {{"message-id", id}}});
  }
  [[nodiscard]] std::multiset<std::string> rows() const {
    return {database.stored.rows.begin(), database.stored.rows.end()};
  }

  fake_database& database = add_database();
  std::string scope;
  std::function<outcome(const record&, context&)> also = [](const record& /*any*/, context& /*ctx*/) { return done; };
};

std::multiset<std::string> all_of(const strings& ids) { return {ids.begin(), ids.end()}; }

std::string stamp_of(const output& made) { return made.headers.back().value.value_or(""); }

}  // namespace

TEST_CASE("an inbox skips a producer's repeats, also within one transaction") {
  ledger_rig app;
  app.send({"a", "b", "b", "c", "a", "c", "d"});
  REQUIRE(app.settle());
  CHECK(app.database.stored.rows == strings{"a", "b", "c", "d"});
  CHECK(app.scope == "test in");
  app.advance(2s);
  CHECK(app.read_status().partitions.at(0).duplicates == 3);
}

TEST_CASE("an operator cannot give up a record whose effects the inbox may hold") {
  ledger_rig app{{.on_exhausted = on_exhausted::hold_lane}};
  const auto discard = [&] {
    app.advance(2s);
    app.steer({detail::route_command::kind::dead_letter, "in", 0, {}, 0});
    app.advance(2s);
  };
  outcome answer = unavailable("the commit got no answer");
  app.also = [&](const record&, context&) { return answer; };
  app.send({"a"});
  discard();
  CHECK(app.values("in-dlt").empty());
  CHECK(app.logged("is not sent to dead letters") == 1);

  answer = reject("bad");
  app.advance(1min);
  discard();
  CHECK(app.values("in-dlt") == strings{"a"});
}

TEST_CASE("a record with no usable id is dead-lettered, and its handler is not called") {
  ledger_rig app;
  app.produce({"none"});
  app.send({"", std::string(longest_id + 1, 'x'), std::string(longest_id, 'x')});
  REQUIRE(app.settle());
  CHECK(app.database.stored.rows == strings{std::string(longest_id, 'x')});
  CHECK(app.values("in-dlt").size() == 3);
  CHECK(app.logged("the header message-id gives none") == 2);
  CHECK(app.logged("an id of 1025 bytes") == 1);
}

TEST_CASE("an id function decides what is a repeat, and one that throws dead-letters its record") {
  const auto first_letter = [](const record& given) { return std::string(1, given.value().at(0)); };
  ledger_rig app{{}, {.id = first_letter, .name = "payments"}};
  app.send({"a1", "a2", "", "b1"});
  REQUIRE(app.settle());
  CHECK(app.database.stored.rows == strings{"a1", "b1"});
  CHECK(app.values("in-dlt") == strings{""});
  CHECK(app.scope == "test payments");
}

TEST_CASE("a record keeps its coordinates as its id, and its outputs their stamps, through a retry topic") {
  ledger_rig app{{.retry = {.attempts = 1}, .retry_topics = {1s, 1s}, .stamp_outputs = true}, {.id = id_coordinates{}}};
  ledger_rig smooth{{.stamp_outputs = true}, {.id = id_coordinates{}}};
  app.also = [](const record&, context& ctx) { return ctx.attempt() < 3 ? retry("later") : done; };
  for (ledger_rig* each : {&app, &smooth}) {
    each->has_topic_id();
    each->send({"a", "a"});
    REQUIRE(each->settle());
    CHECK(each->database.stored.ids.contains("in/0badcafe/0/0"));
    CHECK(each->database.stored.ids.size() == 2);
  }
  const std::vector<output> made = app.cluster.records("out");
  REQUIRE(made.size() == 2);
  CHECK(made[0].headers == smooth.cluster.records("out").at(0).headers);
  CHECK(stamp_of(made[0]) != stamp_of(made[1]));
}

TEST_CASE("a stamp replaces a forwarded message-id, and tells a record's outputs apart") {
  ledger_rig app{{.stamp_outputs = true}};
  app.also = [](const record& given, context& ctx) {
    ctx.emit({.topic = "out", .headers = given.headers()});
    return done;
  };
  app.send({"a"});
  REQUIRE(app.settle());
  const std::vector<output> made = app.cluster.records("out");
  REQUIRE(made.size() == 2);
  // The first half of the SHA-256 of "4:test2:in1:a0". Other services have stored it, so it must never change.
  CHECK(made[0].headers == std::vector<header>{{"message-id", "e6e68fc7fdf5f9fe97674c97ff3ad3b4"}});
  CHECK(made[1].headers == std::vector<header>{{"message-id", "c249e8ebd8e690a636826497b2a424f4"}});
}

TEST_CASE("records share transactions, and one that fails undoes no other") {
  const bool throws = GENERATE(false, true);
  ledger_rig app;
  int commits = 0;
  app.database.on_commit = [&](const fake_database::contents& /*kept*/) { ++commits; };
  std::map<std::string, int> calls;
  app.also = [&](const record& given, context&) {
    ++calls[std::string{given.key()}];
    if (given.key() != "k300-") return done;
    return throws ? throw std::runtime_error{"bad"} : retry("bad");
  };
  strings ids = distinct_keys(1'000);
  app.send(ids);
  REQUIRE(app.settle());
  std::erase(ids, "k300-");
  CHECK(app.rows() == all_of(ids));
  CHECK(all_of(app.values("out")) == all_of(ids));
  CHECK(app.values("in-dlt") == strings{"k300-"});
  CHECK(std::ranges::all_of(ids, [&](const std::string& id) { return calls[id] == 1; }));
  CHECK(calls["k300-"] == 3);
  CHECK(commits < 20);
  CHECK_FALSE(app.database.stored.ids.contains("k300-"));
}

TEST_CASE("a record that fails its whole transaction is found, and only it is charged") {
  const bool at_commit = GENERATE(false, true);
  ledger_rig app;
  if (at_commit) {
    app.database.on_commit = [](const fake_database::contents& kept) {
      if (kept.ids.contains("k30-")) throw std::runtime_error{"a deferred constraint"};
    };
  } else {
    app.also = [](const record& given, context&) { return given.key() == "k30-" ? reject("bad") : done; };
    app.database.on_call = [](const std::string& name) {
      if (name == "undo") throw std::runtime_error{"no such savepoint"};
    };
  }
  strings ids = distinct_keys(100);
  app.send(ids);
  REQUIRE(app.settle());
  std::erase(ids, "k30-");
  CHECK(app.rows() == all_of(ids));
  CHECK(app.values("in-dlt") == strings{"k30-"});
}

TEST_CASE("an inbox's outages and conflicts use no attempts, wherever they strike") {
  const std::string call = GENERATE("open", "claim", "handler", "keep", "committed");
  const bool conflicts = GENERATE(false, true);
  CAPTURE(call, conflicts);
  ledger_rig app{{.retry = {.attempts = 1}}};
  int broken = 12;
  app.database.on_call = conflicts ? failing<deadlock>(call, broken) : failing(call, broken);
  app.also = [&](const record&, context&) {
    app.database.on_call("handler");
    return done;
  };
  const strings ids = distinct_keys(50);
  app.send(ids);
  REQUIRE(app.settle());
  CHECK(broken == 0);
  CHECK(app.rows() == all_of(ids));
  CHECK(all_of(app.values("out")) == all_of(ids));
  CHECK(app.values("in-dlt").empty());
}

TEST_CASE("a record whose id is claimed elsewhere waits, says so and holds only its lane") {
  ledger_rig app;
  const auto elsewhere = app.database.inbox().open({"test", "in", 24h, 1h});
  REQUIRE(elsewhere->claim(strings{"b"}).at(0).what == inbox_claim::kind::granted);
  app.send({"a", "b", "c"});
  CHECK_FALSE(app.settle(1min));
  CHECK(app.database.stored.rows == strings{"a", "c"});
  CHECK_THAT(app.waiting_for(), ContainsSubstring("claimed elsewhere"));
  elsewhere->rollback();
  REQUIRE(app.settle());
  CHECK(app.database.stored.rows == strings{"a", "c", "b"});
}

TEST_CASE("an outbox outlasts a crash, and is deleted only once Kafka has its outputs") {
  const bool transactions = GENERATE(false, true);
  ledger_rig app;
  if (transactions) app.use_transactions();
  app.cluster.refused_topics.insert("out");
  app.send({"a", "b"});
  CHECK_FALSE(app.settle(1min));
  CHECK_FALSE(app.database.stored.ids.at("a").empty());

  app.crash();
  app.cluster.refused_topics.clear();
  REQUIRE(app.settle());
  app.stop();
  CHECK(app.database.stored.rows == strings{"a", "b"});
  CHECK(app.values("out") == strings{"a", "b"});
  CHECK(app.database.stored.ids == std::map<std::string, std::string>{{"a", ""}, {"b", ""}});
}

TEST_CASE("a producer's repeat does not emit an outbox again, even one that was made in a retry topic") {
  ledger_rig app{{.retry = {.attempts = 1}, .retry_topics = {1s}}};
  if (GENERATE(false, true)) app.use_transactions();
  app.has_topic_id();
  app.also = [](const record& given, context& ctx) {
    return given.key() == "b" && ctx.attempt() == 1 ? retry("later") : done;
  };
  int broken = 1'000;
  app.database.on_call = failing("forget", broken);
  for (int round = 0; round < 2; ++round) {
    app.send({"a", "b"});
    REQUIRE(app.settle());
  }
  CHECK(app.values("out") == strings{"a", "b"});
  broken = 0;
  app.advance(5s);
  CHECK(app.database.stored.ids.at("a").empty());
}

TEST_CASE("a store that outlasts the deadline costs no attempt, even if it has committed") {
  ledger_rig app{{.deadline = 1s, .retry = {.attempts = 1}}};
  std::string slow_call = GENERATE("claim", "committed");
  app.database.on_call = [&](const std::string& name) {
    if (name != slow_call) return;
    slow_call.clear();
    app.advance(1'100ms);
  };
  app.send({"a"});
  REQUIRE(app.settle());
  CHECK(slow_call.empty());
  CHECK(app.database.stored.rows == strings{"a"});
  CHECK(app.values("out") == strings{"a"});
  CHECK(app.values("in-dlt").empty());
}

TEST_CASE("an outbox of an unknown format holds its record, and is not skipped") {
  ledger_rig app;
  app.database.stored.ids["a"] = "troupe-outbox/2\n";
  app.send({"a"});
  CHECK_FALSE(app.settle(1min));
  CHECK_THAT(app.waiting_for(), ContainsSubstring("upgrade Troupe"));
}

TEST_CASE("a call that ends after its deadline commits nothing") {
  ledger_rig app{{.deadline = 1s, .retry = {.attempts = 1}}};
  app.also = [&](const record&, context&) {
    app.advance(1'100ms);
    return done;
  };
  std::set<std::string> calls;
  app.database.on_call = [&](const std::string& name) { calls.insert(name); };
  app.send({"slow"});
  REQUIRE(app.settle());
  CHECK_FALSE(calls.contains("keep"));
  CHECK(app.values("in-dlt") == strings{"slow"});
  CHECK(app.database.stored.rows.empty());
}

TEST_CASE("a record is not blamed for a deadline that a slow claim has used up") {
  ledger_rig app{{.deadline = 10s, .retry = {.attempts = 1}}};
  int claims = 0;
  app.database.on_call = [&](const std::string& name) {
    if (name == "claim" && ++claims == 1) app.advance(9s);
  };
  app.also = [&](const record&, context&) {
    app.advance(2s);
    return done;
  };
  app.send({"a"});
  REQUIRE(app.settle());
  CHECK(app.database.stored.rows == strings{"a"});
  CHECK(app.values("in-dlt").empty());
}

TEST_CASE("an inbox is pruned until nothing old is left, also while no record comes") {
  ledger_rig app{{}, {.retention = 90s}};
  app.send({"a", "b", "c", "d", "e"});
  app.advance(1min);
  app.send({"f"});
  app.advance(59s);
  CHECK(app.database.stored.ids.size() == 6);
  app.advance(2s);
  CHECK(app.database.stored.ids.size() == 1);
  app.advance(1min);
  CHECK(app.database.stored.ids.empty());
}

TEST_CASE("what an inbox cannot make safe is refused") {
  fake_database database;
  rig app;
  SECTION("a sink") {
    const auto archive = app.sink<int>("archive", [](std::span<const int>) {});
    app.route("in", [=](const record&, context& ctx) { ctx.send(archive, 1); },
              {.inbox = database.inbox({.id = id_coordinates{}})});
    app.produce({"a"});
    REQUIRE(app.settle());
    CHECK(app.logged("cannot send to a sink") > 0);
    CHECK(database.stored.ids.empty());
  }
  SECTION("an async handler") {
    app.route("in", [](const record&, completion) {}, {.inbox = database.inbox()});
    CHECK_THROWS_WITH(app.settle(), ContainsSubstring("let the handler take one record"));
  }
  SECTION("two routes under one name") {
    for (const char* topic : {"a", "b"})
      app.route(topic, [](const record&) {}, {.inbox = database.inbox({.name = "same"})});
    CHECK_THROWS_WITH(app.settle(), ContainsSubstring("another route's inbox is named same"));
  }
}

}  // namespace troupe::test
