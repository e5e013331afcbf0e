// Which records a snapshot calls stuck, and which routes it calls troubled.
#include "actors/rig.hpp"
#include "observe/status/words.hpp"

namespace troupe::test {
namespace {

offsets stuck_in(const partition_snapshot& partition) {
  offsets all;
  for (const unfinished_record& each : partition.stuck) all.push_back(each.offset);
  return all;
}

}  // namespace

TEST_CASE("a hung record is stuck, and those that wait for its handler are not") {
  rig app;
  app.cluster.create_topic("in", 2);
  snapshot seen;
  app.route("in", [&](const record& given) {
    if (given.key() != "hangs") return;
    app.cluster.append({.topic = "in", .key = "waits", .partition = 1});
    app.advance(15s);
    seen = app.read_status();
  });
  app.produce({"a", "hangs", "b"});
  REQUIRE(app.settle());
  CHECK(stuck_in(seen.partitions.at(0)) == offsets{1});
  CHECK(stuck_in(seen.partitions.at(1)).empty());
  CHECK(seen.partitions.at(1).blocked);
  CHECK(seen.partitions.at(1).waits_on == wait_cause::handler);
}

TEST_CASE("a hung record behind one that keeps failing is stuck too, and an operator can give it up") {
  rig app;
  std::optional<std::stop_callback<std::function<void()>>> on_stop;
  app.route("in", [&](const record& given, completion pending) {
    if (given.key() != "hangs") return pending.finish(given.key() == "fails" ? retry("later", 5min) : done);
    const auto own = std::make_shared<completion>(std::move(pending));
    on_stop.emplace(own->context().stop_token(), [own] { own->finish(retry("stopped")); });
  });
  app.produce({"fails", "fails", "a", "hangs"});
  app.advance(5s);
  CHECK_FALSE(app.read_status().partitions.at(0).blocked);
  app.steer({detail::route_command::kind::pause, "in", 0});
  app.advance(10s);
  const partition_snapshot seen = app.read_status().partitions.at(0);
  REQUIRE(stuck_in(seen) == offsets{0, 3});
  CHECK_THAT(seen.stuck[0].problem, ContainsSubstring("later"));
  CHECK(seen.stuck[1].waits_on == wait_cause::running);

  app.steer({detail::route_command::kind::dead_letter, "in", 0, {}, 1});
  app.steer({detail::route_command::kind::dead_letter, "in", 0, {}, 3});
  app.advance(2s);
  CHECK(app.values("in-dlt") == strings{"hangs3"});
}

TEST_CASE("two hung records can be given up at once") {
  rig app;
  std::vector<completion> hung;
  app.route("in", [&](const record&, completion pending) { hung.push_back(std::move(pending)); });
  app.produce({"a", "b"});
  app.advance(15s);
  for (const int offset : {0, 1}) app.steer({detail::route_command::kind::dead_letter, "in", 0, {}, offset});
  app.advance(1s);
  for (const completion& each : std::exchange(hung, {})) each.finish(retry("stopped"));
  REQUIRE(app.settle(5s));
  CHECK(app.values("in-dlt").size() == 2);
}

TEST_CASE("no record of a batch that hangs is offered for dead letters") {
  rig app;
  partition_snapshot seen;
  app.route("in", [&](std::span<const record>) {
    app.advance(15s);
    seen = app.read_status().partitions.at(0);
  });
  app.produce(distinct_keys(5));
  REQUIRE(app.settle());
  REQUIRE(seen.stuck.size() == 1);
  CHECK_FALSE(seen.stuck[0].can_dead_letter);
}

TEST_CASE("a route that is limited or slow is not blocked") {
  rig app;
  app.cluster.create_topic("in", 8);
  const bool is_limited = GENERATE(false, true);
  int calls = 0;
  const auto check = [&] {
    for (const partition_snapshot& each : app.read_status().partitions) CHECK_FALSE(each.blocked);
  };
  const auto handle = [&](const record&) {
    if (!is_limited) app.advance(25s);
    if (++calls > 1) check();
  };
  app.route("in", handle, {.rate_limit = {.per_second = is_limited ? 0.05 : 0}});
  for (int number = 0; number < 8; ++number) app.cluster.append({.topic = "in", .key = "k", .partition = number});
  REQUIRE(app.settle());
  CHECK(calls == 8);
}

TEST_CASE("a route is dead-lettering until enough records have gone well") {
  rig app;
  app.route("in", [](const record& given) { return given.key().starts_with("k") ? done : reject("bad"); });
  const auto after = [&](const strings& keys) {
    app.produce(keys);
    app.advance(3s);
    return observe::is_dead_lettering(app.read_status().routes.at(0));
  };
  CHECK_FALSE(after({"a"}));
  CHECK(after({"b", "c"}));
  CHECK(after(distinct_keys(5)));
  CHECK_FALSE(after(distinct_keys(100)));
}

}  // namespace troupe::test
