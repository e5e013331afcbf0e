// Timers and expiry. The seeded simulation has their promises through faults.
#include "actors/entity_rig.hpp"
#include "core/state/nearest_timers.hpp"

namespace troupe::test::entities {
namespace {

// "set" starts a timer of 15 minutes, and "cancel" ends it.
void wait_for_payment(const std::string& text, self<diary>& self) {
  if (text == "set") self.after("payment", 15min, ring{"overdue"});
  if (text == "cancel") self.cancel("payment");
}

// Emits whether it has seen the key before.
void note_repeats(const record& each, context& ctx) {
  ctx.emit("out", each.key(), ctx.state().get("seen") ? "again" : "new");
  ctx.state().put("seen", "");
}

std::size_t stored_keys(const rig& test) {
  std::size_t count = 0;
  for (const auto& [source, stored] : test.disk.partitions) {
    count += static_cast<std::size_t>(
        std::ranges::count_if(stored.values, [](const auto& each) { return !each.first.starts_with('0'); }));
  }
  return count;
}

}  // namespace

TEST_CASE("a timer fires once and not early, on whichever member then has its entity") {
  diary_rig test{wait_for_payment};
  test.write("a", "set");
  REQUIRE(test.settle());
  const pending_timer timer = test.diaries.query("a").timers.at(0);
  CHECK(timer.name == "payment");
  CHECK(timer.message == "ring");
  test.crash();
  test.disk.partitions.clear();

  test.advance(timer.due - test.time_of_day() - 1ms);
  CHECK(test.values("rings").empty());
  test.advance(1ms);
  REQUIRE(test.settle());
  CHECK(test.values("rings") == strings{"overdue"});
  CHECK(test.time_of_day() - timer.due <= 300ms);
  test.rebalance();
  test.advance(24h);
  CHECK(test.values("rings").size() == 1);
}

TEST_CASE("a timer that is replaced or cancelled never fires") {
  diary_rig test{wait_for_payment};
  for (const char* id : {"a", "b"}) test.write(id, "set");
  test.advance(10min);
  test.write("a", "set");
  test.write("b", "cancel");
  test.advance(10min);
  CHECK(test.values("rings").empty());
  test.advance(10min);
  CHECK(test.values("rings") == strings{"overdue"});
}

TEST_CASE("a timer waits for a source that is behind, and says so") {
  diary_rig test{wait_for_payment};
  for (const char* id : {"paid", "unpaid"}) test.write(id, "set");
  REQUIRE(test.settle());
  test.advance(14min);
  test.steer({detail::route_command::kind::pause, "in"});
  test.advance({});
  test.write("paid", "cancel");
  test.advance(2min);

  CHECK(test.values("rings").empty());
  const entity_snapshot shown = test.status();
  CHECK(shown.overdue.count == 2);
  CHECK(shown.overdue.late_by >= 1min);
  CHECK(shown.overdue.held_by == "in[0] must first be handled up to offset 3, and stands at 2");
  CHECK(test.logged("must not overtake a source: in[0]") > 0);

  test.steer({detail::route_command::kind::resume, "in"});
  REQUIRE(test.settle());
  REQUIRE(test.cluster.records("rings").size() == 1);
  CHECK(test.cluster.records("rings")[0].key == "unpaid");
}

TEST_CASE("more timers than fit in memory all fire") {
  diary_rig test{wait_for_payment};
  const strings ids = distinct_keys(3 * core::nearest_timers::capacity);
  for (const std::string& id : ids) test.write(id, "set");
  REQUIRE(test.settle());
  CHECK(test.status().timers == std::ssize(ids));

  test.advance(16min);
  CHECK(test.values("rings").size() == ids.size());
  CHECK(test.status().timers == 0);
  CHECK(test.status().entities == std::ssize(ids));
}

TEST_CASE("an entity expires once it has been idle for its time and has no timer") {
  diary_rig test{wait_for_payment, {.expire_after = 10min}};
  for (const char* id : {"idle", "busy"}) test.write(id, "note");
  test.write("waiting", "set");
  test.advance(9min);
  test.write("busy", "note");
  test.advance(3min);
  CHECK_FALSE(test.diaries.query("idle").state);
  CHECK(test.texts("busy").size() == 2);
  CHECK(test.texts("waiting").size() == 1);

  test.advance(15min);
  CHECK(test.values("rings") == strings{"overdue"});
  CHECK(test.status().entities == 0);
  CHECK(stored_keys(test) == 0);
}

TEST_CASE("a value expires after its last put, and leaves nothing in the store or the compacted changelog") {
  rig test;
  test.use_transactions();
  test.route("in", note_repeats, {.state = test.disk.backend(state_home::changelog), .expire_after = 1h});
  test.produce({"a", "b"});
  test.advance(59min);
  test.produce({"a"});
  test.advance(3min);
  test.produce({"a", "b"});
  REQUIRE(test.settle());
  CHECK(test.values("out") == strings{"new", "new", "again", "again", "new"});

  test.advance(62min);
  CHECK(stored_keys(test) == 0);
  std::map<std::string, bool> is_live;
  for (const output& each : test.cluster.records("in-changelog-for-test")) is_live[*each.key] = each.value.has_value();
  CHECK(std::ranges::count_if(is_live, [](const auto& each) { return each.second; }) == 1);  // The progress.
}

TEST_CASE("a value does not expire ahead of the records that were waiting for it") {
  rig test;
  test.use_transactions();
  test.route("in", note_repeats, {.state = test.disk.backend(state_home::changelog), .expire_after = 1min});
  test.produce({"a"});
  REQUIRE(test.settle());
  test.steer({detail::route_command::kind::pause, "in"});
  test.advance({});
  test.produce({"a"});
  test.advance(3min);
  test.steer({detail::route_command::kind::resume, "in"});

  REQUIRE(test.settle());
  CHECK(test.values("out") == strings{"new", "again"});
}

TEST_CASE("a store that cannot list its timers makes its partition go back, and no timer is lost") {
  diary_rig test{wait_for_payment};
  int broken = 0;
  test.disk.on_call = failing("keys", broken);
  const strings ids = distinct_keys(3 * core::nearest_timers::capacity);
  for (const std::string& id : ids) test.write(id, "set");
  REQUIRE(test.settle());
  broken = 3;

  test.advance(17min);
  CHECK(broken == 0);
  CHECK(test.values("rings").size() == ids.size());
}

}  // namespace troupe::test::entities
