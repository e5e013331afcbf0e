// What `troupe rewind` decides for one partition.
#include "command/rewind/plan.hpp"
#include "core/offsets/progress.hpp"
#include "support/catch.hpp"

namespace troupe::rewinding {
namespace {

using Catch::Matchers::ContainsSubstring;
using where = destination::kind;

// A log from 10 to 100.
position standing_at(const core::progress& saved) { return {{{saved.next, core::to_metadata(saved)}}, 10, 100}; }

core::progress written_by(const partition_move& move) {
  REQUIRE(move.commit);
  const core::parsed_progress read = core::from_metadata(move.commit->offset, move.commit->metadata);
  REQUIRE(read.problem.empty());
  return read.state;
}

}  // namespace

TEST_CASE("going back drops the saved progress and quarantine's findings, and keeps the topic's id") {
  const core::log_id log{1, 2};
  const position now = standing_at({50, {{60, 70}}, {.open = true, .level = core::suspicion::noted}, log});
  const partition_move move = plan_move(now, {where::earliest});
  CHECK(written_by(move) == core::progress{.next = 10, .log = log});
  CHECK(move.again == 50);
  CHECK(move.skipped == 0);
  CHECK(written_by(plan_move(now, {.what = where::offset, .offset = 50})).finished.empty());
}

TEST_CASE("going forward runs nothing again") {
  const partition_move move = plan_move(standing_at({50, {{51, 70}, {80, 90}}}), {.what = where::offset, .offset = 51});
  CHECK(written_by(move) == core::progress{70, {{80, 90}}});
  CHECK(move.again == 0);
  CHECK(move.skipped == 1);
}

TEST_CASE("parked records stay parked, unless the move goes past them or back before them") {
  const core::progress saved{.next = 20, .parked = core::parking{{}, {{7, 20, 60, {4, 0}, true}}, 90}};
  position now = standing_at(saved);
  const partition_move back = plan_move(now, {where::earliest});
  CHECK(written_by(back) == core::progress{10});
  CHECK(back.again == 76);
  const partition_move forward = plan_move(now, {where::latest});
  CHECK(written_by(forward) == core::progress{100});
  CHECK(forward.skipped == 14);

  now.at_time = 70;
  const partition_move between = plan_move(now, {where::time});
  CHECK(written_by(between).parked == core::parking{{}, saved.parked->lanes, 70});
  CHECK(between.again == 20);
  CHECK_THAT(between.note, ContainsSubstring("1 before, 1 after; the others go on from 70"));
  CHECK(plan_move(now, {.what = where::offset, .offset = 70}).commit == between.commit);
  CHECK(written_by(plan_move(now, {.what = where::offset, .offset = 40})).parked_records() == 2);
  now.changelog = "in-changelog";
  CHECK_THAT(plan_move(now, {where::time}).refusal, ContainsSubstring("would count twice"));
}

TEST_CASE("a time skips no record unless it is told to") {
  position now = standing_at({50, {{60, 70}}});
  now.at_time = 65;
  CHECK(written_by(plan_move(now, {where::time})) == core::progress{50, {{60, 65}}});
  const partition_move skipping = plan_move(now, {.what = where::time, .skips = true});
  CHECK(written_by(skipping) == core::progress{65});
  CHECK(skipping.skipped == 10);

  now.at_time.reset();  // No record is that late.
  CHECK_FALSE(plan_move(now, {where::time}).commit);

  now = {std::nullopt, 10, 100, 65};
  CHECK_THAT(plan_move(now, {where::time}).refusal, ContainsSubstring("it has no commit"));
  CHECK(plan_move(now, {.what = where::time, .skips = true}).skipped == 55);
}

TEST_CASE("an offset must be in the log, and a commit outside it counts only what the log has") {
  CHECK_THAT(plan_move(standing_at({50}), {.what = where::offset, .offset = 9}).refusal,
             ContainsSubstring("10 to 100"));
  CHECK_FALSE(plan_move(standing_at({50}), {.what = where::offset, .offset = 101, .forced = true}).commit);
  CHECK(plan_move(standing_at({3}), {where::earliest}).skipped == 0);
  CHECK(plan_move(standing_at({300}), {where::earliest}).again == 90);
  CHECK(written_by(plan_move(standing_at({300}), {where::latest})).next == 100);
}

TEST_CASE("a partition with no commit, or with another client's, gets a plain one") {
  const kafka::committed_offset first{10, ""};
  CHECK(plan_move({std::nullopt, 10, 100}, {where::earliest}).commit == first);
  CHECK(plan_move({{{50, "AgAAAYx/foreign"}}, 10, 100}, {where::earliest}).commit == first);
}

TEST_CASE("state in a changelog may skip records, and counts none twice unless forced") {
  position now = standing_at({.next = 50, .state_id = 7});
  now.changelog = "in-changelog-for-g";
  CHECK(written_by(plan_move(now, {where::latest})) == core::progress{.next = 100, .state_id = 7});
  CHECK_THAT(plan_move(now, {where::earliest}).refusal, ContainsSubstring("delete in-changelog-for-g"));
  CHECK(written_by(plan_move(now, {.what = where::earliest, .forced = true})) == core::progress{10});

  now.group_has_entities = true;
  CHECK_THAT(plan_move(now, {where::earliest}).refusal, ContainsSubstring("Entities can only start afresh"));
  now.commit.reset();  // It has expired, and the state has not.
  CHECK_FALSE(plan_move(now, {where::earliest}).commit);
}

TEST_CASE("state that holds its own position is refused either way") {
  const position now = standing_at({.next = 10, .state_id = 7});
  CHECK_THAT(plan_move(now, {where::latest}).refusal, ContainsSubstring("holds the position"));
  // A fresh start needs the state's id gone even where the offset stays.
  CHECK(written_by(plan_move(now, {.what = where::earliest, .forced = true})) == core::progress{10});
}

}  // namespace troupe::rewinding
