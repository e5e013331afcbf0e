// What the probes answer, for a real consumer in each state.
#include <atomic>
#include <troupe/state.hpp>

#include "actors/dispatcher/messages.hpp"
#include "core/plan/consumer_access.hpp"
#include "support/catch.hpp"
#include "support/faulty_cluster.hpp"
#include "support/gate.hpp"
#include "support/monitor.hpp"
#include "support/records.hpp"

namespace troupe::test {
namespace {

// Whether no probe fails until the actors have pulsed for twice the liveness timeout.
bool stays_alive(const monitor& watch) {
  const std::size_t enough = watch.status()["history"].size() + 7;
  reply last;
  const bool ended = eventually([&] {
    last = watch.get("livez");
    return last.status != 200 || watch.status()["history"].size() >= enough;
  });
  UNSCOPED_INFO(last.body);
  return ended && last.status == 200;
}

bool waits_on(const consumer& app, const std::string& topic, wait_cause cause) {
  return eventually([&] {
    const snapshot all = app.snapshot();
    return std::ranges::any_of(all.partitions,
                               [&](auto& one) { return one.source.topic == topic && one.waits_on == cause; });
  });
}

// Holds up the thread that destroys it.
struct clinging {
  std::shared_ptr<void> last_act;
};
struct dropper {
  void write(std::span<const clinging> /*batch*/) {}
};

// Holds up the thread that loads it.
class slow_store final : public state_store {
 public:
  explicit slow_store(gate& disk) { disk.pass({}); }
  std::string checkpoint() override { return {}; }
  std::optional<std::string> get(std::string_view /*key*/) override { return std::nullopt; }
  void write(std::span<const state_change> /*changes*/, std::string_view /*checkpoint*/) override {}
  void clear() override {}
};

}  // namespace

TEST_CASE("idle, slow, paused, limited and failing routes are all alive, and say what they wait for") {
  scene test;
  gate never_opens;
  const auto topic = [&](const std::string& name) {
    test.cluster.create_topic(test.name + name);
    test.cluster.produce(std::vector<output>(3, {.topic = test.name + name}));
    return test.name + name;
  };
  consumer app{observable(test.member())};
  app.route(test.name, ignore);
  app.route(topic("-slow"), [&](const record&, context& ctx) { never_opens.pass(ctx.stop_token()); });
  app.route(topic("-paused"), ignore);
  app.route(topic("-limited"), ignore, {.rate_limit = {.per_second = 0.001, .burst = 1}});
  app.route(topic("-down"), [](const record&) { return unavailable("the gateway is down"); });
  app.route(topic("-held"), [](const record&) { return reject("no"); }, {.on_exhausted = on_exhausted::hold_lane});
  app.route(topic("-halted"), [](const record&) { return reject("no"); }, {.dead_letter_cap = {.records = 1}});
  app.pause(test.name + "-paused");
  app.start();
  const monitor watch{test.log};

  CHECK(waits_on(app, test.name, wait_cause::none));
  CHECK(waits_on(app, test.name + "-slow", wait_cause::running));
  CHECK(waits_on(app, test.name + "-paused", wait_cause::paused));
  CHECK(waits_on(app, test.name + "-limited", wait_cause::rate_limit));
  CHECK(waits_on(app, test.name + "-held", wait_cause::held));
  CHECK(waits_on(app, test.name + "-halted", wait_cause::halted));
  CHECK(watch.shows("troupe_breaker_state", 0, "-down\",state=\"closed"));
  CHECK(stays_alive(watch));
  CHECK(watch.get("readyz").status == 200);
  never_opens.open();
}

TEST_CASE("through a broker outage a member is alive but not ready") {
  faulty_cluster test;
  test.broker.down();
  consumer app{observable(test.member()).set("troupe.lease.ms", "1000").set("reconnect.backoff.max.ms", "100")};
  app.route("in", [](const record&) { return retry("not yet"); }, {.retry = {1'000'000, {10ms, 10ms}}});
  app.start();
  const monitor watch{test.log};
  CHECK(watch.answers("readyz", 503, "waiting to join the group; the last error: "));

  test.broker.up();
  test.produce(1);
  REQUIRE(watch.answers("readyz", 200));
  REQUIRE(eventually([&] { return watch.metric("troupe_retries_total") > 0; }));
  test.broker.down();
  CHECK(watch.answers("readyz", 503));
  CHECK(stays_alive(watch));
  CHECK(watch.shows("troupe_lost_sessions_total", 1));

  test.broker.up();
  CHECK(watch.answers("readyz", 200));
}

TEST_CASE("a poller that is stuck in a lane_key is not alive, until it goes on") {
  scene test;
  gate stuck;
  consumer app{observable(test.member())};
  const auto lane = [&](const record&) { return stuck.pass({}) ? "lane" : ""; };
  app.route(test.name, ignore, {.lane_key = lane});
  app.start();
  const monitor watch{test.log};
  test.produce(1, 1, numbered);
  CHECK(watch.answers("livez", 503, "the poller has not responded for"));
  CHECK(watch.metric("troupe_live") == 0);
  stuck.open();
  CHECK(watch.answers("livez", 200));
}

TEST_CASE("actors that are stuck in an item's destructor are not alive, until they go on") {
  scene test;
  gate stuck;
  consumer app{observable(test.member()).set("troupe.scheduler.threads", GENERATE("1", "3"))};
  const auto items = app.sink<clinging>("items", spawn<dropper>());
  app.route(test.name, [&](const record&, context& ctx) {
    ctx.send(items, {std::shared_ptr<void>{&stuck, [](gate* own) { own->pass({}); }}});
  });
  app.start();
  const monitor watch{test.log};
  test.produce(1, 1, numbered);
  CHECK(watch.answers("livez", 503, "the actors have not responded for"));
  stuck.open();
  CHECK(watch.answers("livez", 200));
}

TEST_CASE("a record that waits beside idle handlers for no reason is not alive") {
  scene test;
  test.produce(1, 1, numbered);
  consumer app{observable(test.member())};
  app.route(test.name, ignore);
  app.pause(test.name, 0);
  app.start();
  const monitor watch{test.log};
  REQUIRE(waits_on(app, test.name, wait_cause::paused));

  // Only a fault in Troupe can cause this. So the dispatcher is told that the partition, whichever of the first actors
  // that is, has no work; and the partition does not offer it twice.
  const core::plan_ptr plan = detail::consumer_access::plan(app);
  const auto first = static_cast<std::uint64_t>(core::id_source{}.next());
  for (std::uint64_t id = first; id < first + 1'000; ++id) {
    plan->actors.send(plan->routes[0].dispatcher, core::work_granted{{core::actor_id{id}}, nullptr, false});
  }
  app.resume(test.name, 0);
  CHECK(watch.answers("livez", 503, test.name + "[0]@0 has waited for"));
  CHECK(watch.status()["partitions"][0]["waits_on"] == "unknown");
}

TEST_CASE("a consumer that has failed inside a program that goes on is neither alive nor ready") {
  scene test;
  test.produce(1, 1, numbered);
  consumer app{observable(test.member())};
  app.route(test.name, [](const record&) { return reject("no"); }, {.on_exhausted = on_exhausted::stop});
  app.start();
  const monitor watch{test.log};
  CHECK(watch.answers("livez", 503, "stopped with a failure"));
  CHECK(watch.get("readyz").status == 503);
}

TEST_CASE("a member is ready once its state is loaded, and not while it drains") {
  scene test;
  gate disk;
  gate call;
  test.produce(1, 1, numbered);
  const state_backend slow{[&](const auto&) { return std::make_unique<slow_store>(disk); }, state_home::store};
  consumer app{observable(test.member())};
  app.route(test.name, [&](const record&) { call.pass({}); }, {.state = slow});
  app.start();
  const monitor watch{test.log};
  REQUIRE(eventually([&] { return disk.arrivals() == 1; }));
  CHECK(watch.answers("readyz", 503, "loading the offsets or the state of 1 partition"));
  CHECK(watch.get("livez").status == 200);

  disk.open();
  CHECK(watch.answers("readyz", 200, "in the group"));
  REQUIRE(eventually([&] { return call.arrivals() == 1; }));
  app.stop();
  const reply draining = watch.get("readyz");
  CHECK(draining.status == 503);
  CHECK(draining.body == "draining, in order to stop\n");
  CHECK(watch.get("livez").status == 200);

  call.open();
  CHECK(app.wait() == 0);
  CHECK(watch.get("livez").status == 0);
}

namespace {

void check_that_both_of_two_members_are_ready(const std::string& protocol) {
  scene test;
  consumer first{test.member().set("group.protocol", protocol)};
  consumer second{test.member().set("group.protocol", protocol)};
  for (consumer* each : {&first, &second}) {
    each->route(test.name, ignore);
    each->start();
  }
  CHECK(eventually([&] {
    const snapshot one = first.snapshot();
    const snapshot other = second.snapshot();
    return one.ready.ok && other.ready.ok && one.partitions.size() + other.partitions.size() == 1;
  }));
}

}  // namespace

TEST_CASE("a member with no partitions is ready") { check_that_both_of_two_members_are_ready("classic"); }

TEST_CASE("a member with no partitions is ready under KIP-848") {
  check_that_both_of_two_members_are_ready("consumer");
}

}  // namespace troupe::test
