// What a member makes of its group's control topic.
#include "core/steering/group_steering.hpp"

#include <troupe/testing.hpp>

#include "actors/lone_part.hpp"

namespace troupe::test {
namespace {

using ordered = core::group_order::kind;

// The member `self`, which has one of the four partitions of `in`, and a topic that gives its summaries back.
class steered_member : lone_part {
 public:
  explicit steered_member(double group_limit = 0) {
    route(topics{"in", "also"}, [](const record& /*any*/) {}, {.group_rate_limit = {group_limit}});
    const auto usage = [this] { return std::map<std::string, core::route_usage>{{path, {obeyed}}}; };
    steering.emplace(plan(), core::member_summary{"self"},
                     core::group_steering::own_status{usage, [this] { return own; }});
    steering->note_partitions({{"in", 3}, {"also", 1}});
  }

  void read(const std::vector<core::group_order>& orders = {}) {
    steering->begin_reading();
    for (const core::group_order& each : orders) give(each);
    steering->finish_reading(now_, core::wall_time{1h});
    pass(0s);
  }
  void give(const core::group_order& order) {
    core::control_record written = core::to_record(order);
    written.offset = next_offset_++;
    steering->take(written, now_);
  }
  // The dispatcher obeys at the next step.
  void pass(core::duration time) {
    for (const core::time_point end = now_ + time;; now_ += 100ms) {
      core::group_steering::effects due = steering->advance(now_);
      if (due.controls.contains(0)) controls = due.controls[0];
      if (dispatcher_runs) obeyed = controls.revision;
      may_join = due.may_join.value_or(may_join);
      if (due.summary) summary = *due.summary;
      if (due.summary && topic_works) {
        for (const std::string& each : others)
          steering->take(core::to_record({each, each, 0, {}, summary.routes}), now_);
        steering->take(core::to_record(summary), now_);
      }
      if (now_ >= end) return;
    }
  }

  const std::string path = "app/in,also";
  snapshot own{.partitions = {{.source = {"in", 0}, .route = path}}};
  std::optional<core::group_steering> steering;
  std::vector<std::string> others;  // They want as much as this one.
  bool topic_works = true;
  bool dispatcher_runs = true;
  std::uint64_t obeyed = 0;
  core::group_controls controls;
  core::member_summary summary;
  bool may_join = false;

 private:
  core::time_point now_ = start;
  std::int64_t next_offset_ = 0;
};

}  // namespace

TEST_CASE("a member joins only once its dispatchers obey the orders that it has read") {
  steered_member member;
  member.pass(1min);
  CHECK_FALSE(member.may_join);
  member.dispatcher_runs = false;
  member.read({{ordered::pause, "in"}});
  member.pass(1min);
  CHECK(member.controls.paused);
  CHECK_FALSE(member.may_join);
  CHECK(member.summary.obeyed == 0);
  member.dispatcher_runs = true;
  member.pass(200ms);
  CHECK(member.may_join);
  CHECK(member.summary.obeyed == 1);
}

TEST_CASE("with no control topic, or no right to it, a member joins at once") {
  steered_member member;
  GENERATE(true, false) ? member.steering->note_missing(true) : member.steering->note_unavailable("no right");
  member.pass(0s);
  CHECK(member.may_join);
  CHECK(member.controls.share == rate_limit{});
}

TEST_CASE("a pause holds while the topic is read again or forbidden, and ends with the topic") {
  steered_member member;
  member.read({{ordered::pause, "also"}, {ordered::pause, "in", 2}, {ordered::pause, "elsewhere", 1}});
  member.steering->begin_reading();
  member.pass(1min);
  member.steering->note_unavailable("no right");
  member.pass(1min);
  CHECK(member.controls.paused);
  CHECK(member.controls.paused_partitions == std::set<topic_partition>{{"in", 2}});
  member.steering->note_missing(true);
  member.pass(0s);
  CHECK_FALSE(member.controls.paused);
  CHECK(member.controls.paused_partitions.empty());
}

TEST_CASE("a resume ends a halt when it is given, and not when it is read again") {
  steered_member member;
  member.read({{ordered::resume, "in"}});
  CHECK(member.controls.resumes == 0);
  member.give({ordered::resume, member.path});
  member.pass(0s);
  member.read({{ordered::resume, member.path}});
  CHECK(member.controls.resumes == 1);
}

TEST_CASE("a limit is divided among the members that are heard, and by partitions while none can be") {
  steered_member member{300};
  member.others = {"a", "b"};
  member.read();
  CHECK(member.controls.share.per_second == Approx(75));
  member.pass(2s);
  CHECK(member.controls.share.per_second == Approx(100));
  member.others = {"a"};
  member.pass(3s);
  CHECK(member.controls.share.per_second == Approx(100));
  member.pass(3s);
  CHECK(member.controls.share.per_second == Approx(150));

  member.topic_works = false;
  for (int step = 0; step < 100; ++step) {
    member.pass(100ms);
    REQUIRE(member.controls.share.per_second < 151);
  }
  CHECK(member.controls.share.per_second == Approx(75));
}

TEST_CASE("with no word from the others, a pattern's limit is divided by the partitions of all its topics") {
  rig app;
  app.route(pattern{"in-.*"}, [](const record&) {}, {.group_rate_limit = {.per_second = 100}});
  snapshot own{.partitions = {{.source = {"in-a", 0}, .route = app.plan().routes.at(0).name}}};
  core::group_steering steering{std::make_shared<const core::consumer_plan>(app.plan()),
                                {"me", "me"},
                                {[] { return std::map<std::string, core::route_usage>{}; }, [&] { return own; }}};
  REQUIRE(steering.limits_a_pattern());
  steering.note_partitions({{"in-a", 1}, {"in-b", 3}, {"other", 50}});
  steering.note_unavailable("it is forbidden");
  CHECK(steering.advance(core::time_point{1h}).controls.at(0).share.per_second == Approx(25));
}

TEST_CASE("an operator's limit replaces the declared one until it is lifted") {
  steered_member member{300};
  member.others = {"a"};
  member.read({{ordered::limit, "in", {}, {1'000, 50}}});
  member.pass(2s);
  CHECK(member.controls.share == rate_limit{500, 25});
  member.give({ordered::limit, "also"});
  member.pass(0s);
  CHECK(member.controls.share == rate_limit{150});
}

TEST_CASE("a member stays out of its group until it is told to join, or the order runs out") {
  steered_member member;
  member.read();
  const core::group_order leave{.what = ordered::leave, .lasts = 15s};
  for (int renewal = 0; renewal < 2; ++renewal) {
    member.give(leave);
    member.pass(14s);
    CHECK_FALSE(member.may_join);
  }
  SECTION("told") { member.give({ordered::join}); }
  SECTION("run out") { member.pass(1s); }
  member.pass(0s);
  CHECK(member.may_join);
}

TEST_CASE("a member that starts during a rewind waits for the rest of its lease, whatever the writer's clock says") {
  const auto [age, wait] = GENERATE(table<std::chrono::seconds, std::chrono::seconds>({{10s, 5s}, {-1'000s, 15s}}));
  steered_member member;
  member.read({{.what = ordered::leave, .lasts = 15s, .at = timestamp{1h - age}}});
  member.pass(wait - 1s);
  CHECK_FALSE(member.may_join);
  member.pass(1s);
  CHECK(member.may_join);
}

TEST_CASE("a route obeys the pauses of its process and its group, and the lower limit") {
  const core::route_controls own{.rate = {50, 2}, .paused_partitions = {{"in", 0}}};
  const core::route_controls both = own.with({.share = {40}, .paused = true, .paused_partitions = {{"in", 1}}});
  CHECK(both.paused);
  CHECK(both.paused_partitions.size() == 2);
  CHECK(both.rate == rate_limit{40, 2});
  CHECK(own.with({.share = {60}}).rate == own.rate);
  CHECK(own.with({}).rate == own.rate);
}

TEST_CASE("the test kit's only member has the whole of a group's limit") {
  testing::harness app;
  int calls = 0;
  app.route("in", [&](const record& /*any*/) { ++calls; }, {.group_rate_limit = {.per_second = 5}});
  for (int index = 0; index < 100; ++index) app.produce({.topic = "in", .key = std::to_string(index)});
  app.advance(10s);
  CHECK((calls >= 50 && calls <= 51));
}

}  // namespace troupe::test
