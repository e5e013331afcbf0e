// The parts of the partition actor, each alone.
#include "actors/director/messages.hpp"
#include "actors/group_member/messages.hpp"
#include "actors/lone_part.hpp"
#include "actors/partition/credit.hpp"
#include "actors/partition/drain.hpp"
#include "actors/partition/effect_router.hpp"
#include "actors/partition/rewind.hpp"
#include "core/handoff/blocked_lanes.hpp"

namespace troupe::test {
namespace {

constexpr core::address<core::dispatcher_message> some_dispatcher{core::actor_id{100}};
constexpr core::drain::activity busy{.is_quiet = false, .has_records = true};
constexpr core::drain::activity quiet{.is_quiet = true, .has_records = true};

// One partition's records and effects, with three keys at offsets 0 to 2.
struct lone_partition : lone_part {
  explicit lone_partition(bool transactions, core::carryover carried = {}, route_options options = {})
      : own{plan_with(transactions, std::move(options)), {"in", 0}, given}, rewind{own, std::move(carried)} {
    core::chunk_builder builder;
    for (int offset = 0; offset < 3; ++offset) builder.add(offset, 0, {}, std::to_string(offset), "");
    own.records.receive(builder.finish(own.source, &own.route.options()));
    own.records.reach(3);
  }

  core::plan_ptr plan_with(bool transactions, route_options options) {
    route(
        "in", [](const record& /*any*/) {}, std::move(options));
    return plan({.transactions = transactions});
  }

  // The next record succeeds with one output.
  void handle_next() {
    const core::slot which = own.records.take(1).at(0);
    effects.add(which, core::packed_output{output{"out"}}, core::output_kind::emitted);
    own.records.handled(which);
  }

  core::progress_report report() {
    core::progress_report made{};
    effects.pending()->report(own.records.offsets(), made);
    return made;
  }

  // Returns whether the partition must rewind.
  bool end_transaction(const core::transaction_ended& ended) {
    core::turn& t = at(0s);
    effects.pending()->on(ended, t);
    rewind.on(ended, t);
    return rewind.advance(*effects.pending(), false, t);
  }

  core::partition_start given{core::progress{}};
  core::partition_context own;
  core::effect_router effects{own, given};
  core::rewind rewind;
};

}  // namespace

TEST_CASE("a drain ends as soon as the partition is quiet, and says so once") {
  lone_part around;
  core::drain drain{some_dispatcher, 500ms, false};
  CHECK(drain.advance(quiet, around.at(0s)) == std::nullopt);
  drain.on(core::drain_order{lone_part::start + 5s});
  CHECK(drain.advance(busy, around.at(1s)) == std::nullopt);
  CHECK(drain.advance(quiet, around.at(2s)) == core::drain::result::clean);
  CHECK(around.sent<core::interrupt_partition>(some_dispatcher).empty());
  CHECK(drain.advance(quiet, around.at(3s)) == std::nullopt);
  CHECK(drain.next_wake() == core::never);
}

TEST_CASE("a drain interrupts calls at its earliest deadline, and gives up on them a moment later") {
  lone_part around;
  core::drain drain{some_dispatcher, 500ms, false};
  for (const auto deadline : {5s, 2s, 9s}) drain.on(core::drain_order{lone_part::start + deadline});
  CHECK(drain.advance(busy, around.at(2s)) == std::nullopt);
  CHECK(around.sent<core::interrupt_partition>(some_dispatcher).size() == 1);
  CHECK(drain.next_wake() == lone_part::start + 2500ms);
  CHECK(drain.advance(busy, around.at(2500ms)) == core::drain::result::work_is_left);
}

TEST_CASE("a drain stops the partition's own handler only after its calls") {
  lone_part around;
  core::drain drain{some_dispatcher, 500ms, true};
  drain.on(core::drain_order{lone_part::start + 5s});
  CHECK(drain.advance(busy, around.at(0s)) == std::nullopt);
  CHECK(around.sent<core::retire_handler>(some_dispatcher).empty());
  CHECK(drain.advance(quiet, around.at(1s)) == std::nullopt);
  CHECK(around.sent<core::retire_handler>(some_dispatcher).size() == 1);
  drain.on(core::handler_retired{}, lone_part::start + 2s);
  CHECK(drain.advance(quiet, around.at(2s)) == core::drain::result::clean);
}

TEST_CASE("credit starts only the records whose effects fit half of the share, or a loan") {
  core::credit credit;
  credit.on({.records = nullptr, .next = 0, .share = {100, 2'000}, .limit = {300, 6'000}});
  credit.update_effect_room({});
  CHECK(credit.affordable({50, false}, {0, 0}) == 50);
  credit.observe(4, 400);
  CHECK(credit.affordable({50, false}, {0, 0}) == 10);
  CHECK(credit.affordable({50, false}, {500, 3}) == 2);
  CHECK(credit.affordable({50, false}, {1'000, 0}) == 0);
  CHECK(credit.affordable({50, false, 0, 1}, {900, 1}) == 1);
  CHECK_FALSE(credit.is_overdrawn(999));
  CHECK(credit.is_overdrawn(1'000));

  credit.update_effect_room({200, 4'000});  // Its records have borrowed.
  CHECK(credit.affordable({50, false}, {0, 0}) == 20);
}

TEST_CASE("credit goes back to the poller in large steps while there is a backlog, and then whole") {
  lone_part around;
  core::credit credit;
  auto fetched = std::make_shared<core::chunk>();
  fetched->cost = {80, 8'000};
  credit.on({.records = fetched, .next = 80, .share = {80, 8'000}, .limit = {80, 8'000}});
  const auto returned = [&](core::load held, bool has_backlog) {
    credit.report_load(held, has_backlog, around.at(0s));
    const auto reports = around.sent<core::load_changed>(core::ports::poller);
    return reports.empty() ? 0 : -reports.at(0).change.records;
  };
  CHECK(returned({75, 7'500}, true) == 0);
  CHECK(returned({70, 7'000}, true) == 10);
  CHECK(returned({69, 6'900}, false) == 1);
  CHECK(returned({69, 6'900}, false) == 0);
}

TEST_CASE("without transactions an output leaves at once, and its record finishes when it is written") {
  lone_partition part{false};
  part.handle_next();
  part.effects.send(part.at(0s));
  const core::receipt origin =
      part.sent<core::outputs_emitted>(core::registered::kafka_sink).at(0).outputs.at(0).origin;
  CHECK(part.own.records.offsets().next() == 0);
  CHECK(part.effects.bytes() == origin.cost);
  part.effects.on({{origin}}, part.at(0s));
  CHECK(part.own.records.offsets().next() == 1);
  CHECK(part.effects.is_idle());
}

TEST_CASE("with transactions an output leaves only together with its record's offset") {
  lone_partition part{true};
  part.handle_next();
  part.effects.send(part.at(0s));
  CHECK(part.sent<core::outputs_emitted>(core::registered::kafka_sink).empty());
  const core::progress_report report = part.report();
  CHECK(report.outputs.size() == 1);
  CHECK(report.state.value().next == 1);
  CHECK(part.effects.bytes() > 0);
  CHECK_FALSE(part.end_transaction({}));
  CHECK(part.effects.bytes() == 0);
}

TEST_CASE("a second abort in a row makes a partition back off, until it gets past that point") {
  core::carryover carried;
  for (const bool suspected : {false, true}) {
    lone_partition part{true, carried};
    part.handle_next();
    part.report();
    REQUIRE(part.end_transaction({"aborted"}));
    CHECK(part.rewind.is_suspected() == suspected);
    carried = part.rewind.carry_over({.open = true});
    CHECK_FALSE(carried.marks.value().open);
  }
  lone_partition part{true, carried};
  part.rewind.start(part.at(0s));
  CHECK(part.rewind.backs_off(lone_part::start));
  part.handle_next();
  part.report();
  CHECK_FALSE(part.end_transaction({}));
  CHECK_FALSE(part.rewind.is_suspected());
}

TEST_CASE("after a rewind, the record whose output was refused goes to no handler") {
  lone_partition first{true};
  first.handle_next();
  first.report();
  REQUIRE(first.end_transaction({"refused", true, 0, {{0, 0, {"invalid", "no key"}}}}));

  lone_partition next{true, first.rewind.carry_over({})};
  CHECK(next.own.records.take(3).size() == 2);
  const core::slot barred = next.own.records.take_barred().at(0);
  CHECK(next.own.offset_of(barred) == 0);
  CHECK(next.rewind.refused(barred)->refusal.value().text == "no key");
}

TEST_CASE("a lane is blocked by any result but a success, and no other lane is") {
  const auto in_lane = [](std::uint64_t lane) {
    core::record_data data{};
    data.lane = lane;
    return data;
  };
  const core::attempt success{core::verdict::done};
  const core::attempt other{GENERATE(core::verdict::retry, core::verdict::reject, core::verdict::unavailable,
                                     core::verdict::split, core::verdict::not_run)};
  core::blocked_lanes lanes;
  lanes.note(in_lane(1), nullptr);
  lanes.note(in_lane(2), &success);
  lanes.note(in_lane(3), &other);
  lanes.note(in_lane(3), &success);
  CHECK_FALSE(lanes.blocks(in_lane(1)));
  CHECK_FALSE(lanes.blocks(in_lane(2)));
  CHECK(lanes.blocks(in_lane(3)));
}

}  // namespace troupe::test
