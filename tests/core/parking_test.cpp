// Parked lanes and waits in a commit's metadata.
#include "core/formats/stored_formats.hpp"
#include "core/mailbox/chunk.hpp"
#include "support/check_property.hpp"
#include "support/hex.hpp"

namespace troupe::core {
namespace {

due_time at_second(std::int64_t second) { return due_time{std::chrono::seconds{second}}; }

// The lane 7 has 100 and 130 parked. All else is finished up to 200, and from 203 to 205.
progress with_parked_lane() {
  offset_tally records;
  for (const std::int64_t each : {100, 130}) records.add(each);
  return {.next = 100, .parked = parking{lane_source::lane_key, {{7, 100, 131, records, true}}, 200, {{203, 206}}}};
}

}  // namespace

TEST_CASE("version 1 of parked lanes, waits and a route's hold is written and read as released") {
  progress state = with_parked_lane();
  state.waits = {{100, 2, wait_reason::retry, at_second(1'800'000'000)},
                 {201, 0, wait_reason::unavailable, at_second(1'800'000'060)},
                 {202, 1, wait_reason::held}};
  state.held_until = at_second(1'800'000'060);
  const std::string text =
      "troupe/1 base=100 passed=bA waits=AYDoiIdDAAgBZAHZBAAGAA parked=AQFkBwAfBYe1kCg hold=18000000600 crc=ade5be11";
  CHECK(to_metadata(state) == text);
  CHECK(from_metadata(100, text).state == state);
  CHECK(lane_hash("tenant") == 0x9FCBF6C95446U);
}

TEST_CASE("version 3 of a store's checkpoint has parked lanes") {
  const std::string stored =
      "troupe-state/3\n" +
      test::bytes_of("00000000 00000000 ffffffff 00000000 0000000000000064 00000000 00000000 0000003f") +
      "troupe/1 base=100 passed=bA parked=AQFkBwAfBYe1kCg crc=a287e32f";
  CHECK(unpack_store_checkpoint(stored).state == with_parked_lane());
  CHECK(pack(store_checkpoint{with_parked_lane()}) == stored);
  CHECK(unpack_progress(pack(with_parked_lane())) == with_parked_lane());
}

TEST_CASE("a record among parked ones is finished only if it is known to be of another lane") {
  const progress state = with_parked_lane();
  CHECK(!state.covers(110));
  CHECK(!state.covers(130, 7));
  CHECK(state.covers(110, 8));
  CHECK(state.covers(150));
  CHECK(!state.covers(201, 8));
}

TEST_CASE("a tool's commit gets the parked lanes back from the state, as far as it has not gone past them") {
  progress moved{120};
  CHECK(!moved.includes(with_parked_lane()));
  moved.add(with_parked_lane());
  CHECK(moved.includes(with_parked_lane()));
  CHECK(!with_parked_lane().includes(moved));
  CHECK(!moved.covers(130, 7));
  CHECK(moved.passed() == with_parked_lane().passed());
}

TEST_CASE("two commits together call no record finished that both have parked or not reached") {
  progress whole = with_parked_lane();
  whole.parked->lanes.push_back({9, 150, 160, {2, 0}, true});
  progress cut = whole;
  cut.truncate(120);
  cut.add(whole);
  CHECK(!cut.covers(130, 7));
  CHECK(!cut.covers(150, 9));
  CHECK(cut.covers(150, 8));
}

TEST_CASE("however much is parked or waits, the metadata fits, and calls no record finished that is not") {
  test::check_property([](std::uint8_t lanes, std::uint16_t waits, std::uint16_t ranges, std::uint32_t stride) {
    const std::int64_t step = std::int64_t{stride} + 2;
    progress state{.next = 0, .parked = parking{}};
    for (std::int64_t index = 0; index < ranges % 9'000 + 100; ++index)
      state.parked->passed.push_back({index * step + 1, (index + 1) * step});
    for (std::int64_t index = 0; index <= lanes % 64; ++index) {
      state.parked->lanes.push_back(
          {(1ULL << 47U) + static_cast<std::uint64_t>(index), index * step + 1, state.end(), {step, 1}, true});
    }
    for (std::int64_t index = 0; index < waits % 2'000; ++index)
      state.waits.push_back({index * step + 1, 1, {}, at_second(1'800'000'000 + index)});
    const std::string text = to_metadata(state);
    const parsed_progress read = from_metadata(0, text);
    RC_ASSERT(text.size() < 4'096U);
    RC_ASSERT(read.problem.empty());
    RC_ASSERT(state.includes(read.state));
    RC_ASSERT(read.state.waits.size() >= std::min(state.waits.size(), state.parked->lanes.size()));
  });
}

}  // namespace troupe::core
