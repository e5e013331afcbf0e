// Strategies, budgets, escalation, and faults in Troupe's own actors.
#include <map>

#include "actors/rig.hpp"

namespace troupe::test {
namespace {

struct corrupt : std::runtime_error {
  corrupt() : runtime_error{"the cache is corrupt"} {}
};

// What the actors of one test did, and what they are to do.
struct script {
  strings diary;
  std::map<std::string, int> failing_starts;
  int escalations = 0;
};

class player {
 public:
  player(std::string name, script* play) : name_{std::move(name)}, play_{*play} {
    if (play_.failing_starts[name_]-- > 0) throw std::runtime_error{"no connection"};
  }

  void on_start() { play_.diary.push_back("+" + name_); }
  void on_stop() { play_.diary.push_back("-" + name_); }

  void handle(const record& /*unused*/) {
    if (play_.escalations-- > 0) throw corrupt{};
  }

 private:
  std::string name_;
  script& play_;
};

void add(supervision_tree& parent, const std::string& topic, script& play, route_options options = {}) {
  options.on_error = options.on_error.on<corrupt>(directive::escalate);
  parent.route(topic, spawn<player>(topic, &play), std::move(options));
}

}  // namespace

TEST_CASE("a strategy stops its children in reverse and starts them in order") {
  const auto [policy, expected] = GENERATE(table<supervision, strings>({
      {one_for_one(), {"+in"}},
      {rest_for_one(), {"-z", "-y", "+in", "+y", "+z"}},
      {one_for_all(), {"-z", "-y", "-first", "+first", "+in", "+y", "+z"}},
  }));
  rig app;
  script play;
  auto& branch = app.supervisor("payments", policy);
  for (const char* topic : {"first", "in", "y", "z"}) add(branch, topic, play);
  add(app, "outside", play);
  app.advance(1s);
  play = {.diary = {}, .failing_starts = {}, .escalations = 1};
  app.produce({"a"});
  REQUIRE(app.settle());
  CHECK(play.diary == expected);
  CHECK(app.values("in-dlt").empty());
}

TEST_CASE("a route's own strategy applies to its handlers") {
  const auto [policy, stops] = GENERATE(table<supervision, int>({{one_for_one(), 0}, {one_for_all(), 2}}));
  rig app;
  script play{.diary = {}, .failing_starts = {{"in", 1}}};
  add(app, "in", play, {.concurrency = 3, .supervision = policy});
  app.advance(1s);
  CHECK(std::ranges::count(play.diary, "-in") == stops);
  CHECK(std::ranges::count(play.diary, "+in") == 3 + stops);
}

TEST_CASE("a supervisor gives up at more than its restarts, and the failure names the chain of causes") {
  const int failures = GENERATE(2, 3);
  rig app{one_for_one({.restarts = 0})};
  script play{.diary = {}, .failing_starts = {{"in", failures}}};
  add(app, "in", play, {.supervision = one_for_one({.restarts = 2})});
  app.produce({"a"});
  CHECK(app.settle() == (failures == 2));
  CHECK(app.failure() == (failures == 2 ? ""
                                        : "app gave up after 0 restarts within 1m: "
                                          "app/in gave up after 2 restarts within 1m: "
                                          "a handler could not start: std::runtime_error: no connection"));
}

TEST_CASE("restarts back off, and those outside the window are forgotten") {
  rig app{one_for_one({.restarts = 0})};
  script play{.diary = {}, .failing_starts = {{"in", 10}}};
  add(app, "in", play, {.supervision = one_for_one({.restarts = 2, .within = 15s, .backoff = {10s, 20s}})});
  app.advance(7s);
  CHECK(play.failing_starts["in"] == 9);
  app.advance(10min);
  CHECK(play.diary == strings{"+in"});
  CHECK_FALSE(app.ended);
}

TEST_CASE("a start that waits for its dependency spends no budget, and holds back no other route") {
  rig app{one_for_one({.restarts = 0})};
  script play{.diary = {}, .failing_starts = {{"waits", 20}}};
  add(app, "waits", play,
      {.on_error = errors().on<std::runtime_error>(directive::wait), .supervision = one_for_one({.restarts = 0})});
  add(app, "in", play);
  app.produce({"a"});
  CHECK(app.settle(2s));
  app.advance(1h);
  CHECK(play.diary == strings{"+in", "+waits"});
}

TEST_CASE("crashes that records pay for spend no budget and restart no sibling") {
  rig app{one_for_all({.restarts = 0})};
  script play;
  add(app, "sibling", play);
  app.route("in", [](const record&) { throw 42; },
            {.concurrency = 2, .supervision = one_for_all({.restarts = 0}), .breaker = {.patience = 0s}});
  app.produce(distinct_keys(100));
  REQUIRE(app.settle());
  CHECK(app.values("in-dlt").size() == 100);
  CHECK(play.diary == strings{"+sibling"});
  CHECK(app.read_status().supervisors.at(1).restarts == 300);
}

TEST_CASE("a record that always escalates ends the consumer, which commits what is finished and not that record") {
  rig app;
  const auto handle = [](const record& r) {
    if (r.key() == "b") throw corrupt{};
  };
  app.route("in", handle, {.on_error = errors().on<corrupt>(directive::escalate)});
  app.produce({"a", "b"});
  CHECK_FALSE(app.settle());
  CHECK(app.committed() == 1);
  CHECK(app.poller().assigned().empty());
  CHECK_THAT(app.failure(), ContainsSubstring("app gave up after 3 restarts") && ContainsSubstring("cache is corrupt"));
}

TEST_CASE("shutdown stops the user's actors in reverse order") {
  rig app;
  script play;
  for (const char* topic : {"x", "y", "z"}) add(app, topic, play);
  app.stop();
  CHECK(play.diary == strings{"+x", "+y", "+z", "-z", "-y", "-x"});
  CHECK(app.failure().empty());
}

TEST_CASE("a handler actor that breaks asks its call to stop") {
  rig app;
  std::optional<bool> was_asked;
  const auto handle = [&](const record&, context& ctx) {
    if (was_asked) return;
    was_asked = false;
    app.scheduler.inject_fault(app.scheduler.actors().back());  // A partition's own handler is the newest actor.
    app.advance(1ms);
    was_asked = ctx.stop_token().stop_requested();
  };
  app.route("in", handle, {.scope = scope::per_partition});
  app.produce({"a"});
  REQUIRE(app.settle());
  CHECK(was_asked == true);
}

TEST_CASE("a missed deadline is not charged to a record that was skipped after its lane failed") {
  rig app;
  bool stalls = false;
  app.thread_latency = [&] { return std::exchange(stalls, false) ? 1500ms : 0ms; };
  const auto handle = [&](const record& r) { return (stalls = r.offset() == 100) ? reject("bad") : done; };
  app.route("in", handle, {.deadline = 1s, .retry = {.attempts = 1}});
  app.produce(strings(200, "a"));
  REQUIRE(app.settle());
  CHECK(app.values("in-dlt") == strings{"a100"});
}

}  // namespace troupe::test
