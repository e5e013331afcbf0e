// The commit metadata, and the mailbox that must stay within it.
#include "core/offsets/progress.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "core/mailbox/mailbox.hpp"
#include "support/check_property.hpp"

namespace troupe::core {
namespace {

using test::check_property;

std::shared_ptr<const chunk> make_chunk(std::int64_t& offset, int count, const std::function<std::string()>& key,
                                        std::size_t value_size = 0) {
  static const route_options by_key;
  chunk_builder builder;
  for (int index = 0; index < count; ++index, ++offset) {
    builder.add(offset, 0, {}, key(), std::string(value_size, static_cast<char>(offset)));
  }
  return builder.finish(std::make_shared<const topic_partition>(), &by_key);
}

}  // namespace

TEST_CASE("metadata of format 1 is written and read as released") {
  const auto [state, text] = GENERATE(table<progress, std::string>({
      {{100}, ""},
      {{100, {{103, 106}}}, "troupe/1 base=100 done=bA crc=dfd2467b"},
      {{9'000'000'000, {{9'000'000'001, 9'000'000'002}, {9'000'000'010, 9'000'070'000}}},
       "troupe/1 base=9000000000 done=xAAARFmA crc=e0b7d2df"},
      {{100, {}, {.open = true}, log_id{0x0a1b'2c3d, 0xffff'0001}},
       "troupe/1 base=100 open=1 log=0a1b2c3d:ffff0001 crc=b4a3c58f"},
      {{100, {}, {.level = suspicion::noted}}, "troupe/1 base=100 suspect=noted crc=85d73d08"},
      {{100, {}, {.open = true, .level = suspicion::windowed, .window = {{100, 164}}}},
       "troupe/1 base=100 open=1 suspect=windowed run=100:164 crc=19dc9a5a"},
      {{100, {{103, 106}}, {true, suspicion::isolated, 132, 1, {{107, 108}}, {{101, 2}, {107, 1}}}},
       "troupe/1 base=100 done=bA open=1 suspect=132:1 run=107:108 kills=101:2,107:1 crc=c336089c"},
      {{100,
        {},
        {true,
         suspicion::isolated,
         108,
         1,
         {{107, 108}},
         {{101, 2}, {105, 1}, {107, 1}},
         true,
         {107},
         1,
         std::chrono::seconds{4},
         2}},
       "troupe/1 base=100 open=1 suspect=108:1 run=107:108 kills=101:2,105:1,107:1 rerun=1 proven=4 unproven=1 "
       "lived=4:2 crc=fe9304ce"},
  }));
  CHECK(to_metadata(state) == text);
  CHECK(from_metadata(state.next, text).state == state);
  CHECK(from_metadata(state.next, text).problem.empty());
}

TEST_CASE("the first release's verdicts stand, and a record that it accused gets another run") {
  const std::string released =
      "troupe/1 base=100 done=bA open=1 suspect=132:1 run=107:108 kills=101:2,107:1 crc=c336089c";
  const evidence taken = take_over(from_metadata(100, released).state.marks, 2);
  CHECK(taken.kills == std::map<std::int64_t, int>{{101, 2}, {107, 1}});
  CHECK(taken.proven.empty());
}

TEST_CASE("a section that a later release adds is skipped, and a later format is ignored") {
  CHECK(from_metadata(100, "troupe/1 base=100 done=bA new=1 crc=4ac20f2d").state == progress{100, {{103, 106}}});
  CHECK(from_metadata(100, "troupe/2 anything").problem == "has a format that this Troupe does not know");
}

TEST_CASE("any progress survives the metadata, and no change of one byte goes unnoticed") {
  check_property([](std::uint32_t base, const std::vector<std::pair<std::uint16_t, std::uint32_t>>& runs) {
    progress state{base};
    for (const auto& [unfinished, finished] : runs) {
      const std::int64_t begin = (state.finished.empty() ? state.next : state.finished.back().end) + unfinished + 1;
      state.finished.push_back({begin, begin + finished + 1});
    }
    std::string text = to_metadata(state);
    RC_ASSERT(from_metadata(base, text).state == state);
    RC_PRE(!text.empty());
    text[*rc::gen::inRange<std::size_t>(0, text.size())] ^= *rc::gen::nonZero<char>();
    RC_ASSERT(from_metadata(base, text).state == progress{base});
  });
}

TEST_CASE("progress that does not fit loses its newest ranges") {
  progress state{0};
  for (std::int64_t offset = 1; offset < 100'000; offset += 2) state.finished.push_back({offset, offset + 1});
  const std::string text = to_metadata(state);
  CHECK(text.size() < 4'096);
  state.finished.resize(metadata_bits / 2);
  CHECK((from_metadata(0, text).state == state));
}

TEST_CASE("the largest evidence fits the metadata, at the cost of finished ranges") {
  constexpr std::int64_t far = all_offsets.end - 1'000'000;
  progress state{far, {}, {true, suspicion::isolated, far, far, {{far, far + 1}}}, log_id{}};
  for (std::size_t index = 0; index < most_accused; ++index) state.marks.kills[far + static_cast<int>(index)] = 100;
  for (const auto& [offset, kills] : state.marks.kills) state.marks.proven.insert(offset);
  state.marks.rerun_counts = true;
  state.marks.unproven_verdicts = state.marks.broken_waits = largest_count;
  state.marks.lived = std::chrono::seconds{largest_count};
  for (std::int64_t offset = far + 1; offset < far + 100'000; offset += 2)
    state.finished.push_back({offset, offset + 1});
  const std::string text = to_metadata(state);
  CHECK(text.size() < 4'096);
  CHECK((from_metadata(far, text).state.marks == state.marks));
}

TEST_CASE("whichever lanes are stuck, a commit says exactly what is finished") {
  const auto [keys, stuck_keys, run, fills_metadata] = GENERATE(table<int, int, int, bool>(
      {{1, 1, 1, false}, {2, 1, 1, true}, {50, 5, 1, true}, {9, 6, 70, true}, {999, 3, 1, false}}));
  CAPTURE(keys);
  std::mt19937 random{1};
  int key = 0;
  int drawn = 0;
  const auto next_key = [&, keys = keys, run = run] {
    if (drawn++ % run == 0) key = static_cast<int>(random() % static_cast<unsigned>(keys));
    return std::to_string(key);
  };
  mailbox box{std::nullopt};
  std::int64_t end = 0;
  box.receive(make_chunk(end, 60'000, next_key));
  std::vector<bool> handled(60'000);
  while (box.may_have_work()) {
    for (const slot each : box.take(1)) {
      if (std::stoi(std::string{box.records()[each].key()}) < stuck_keys) continue;
      handled[static_cast<std::size_t>(box.records()[each].offset)] = true;
      box.handled(each);
    }
  }

  const progress state = from_metadata(*box.offsets().next(), to_metadata(*box.offsets().snapshot())).state;
  std::vector<bool> committed(60'000);
  std::fill_n(committed.begin(), state.next, true);
  for (const auto [begin, last] : state.finished) std::fill(committed.begin() + begin, committed.begin() + last, true);
  CHECK((committed == handled));
  CHECK(box.has_backlog() == fills_metadata);
}

TEST_CASE("a few stuck records do not keep their chunks in memory, and keep their bytes") {
  const load limit{10'000, 1 << 20};
  mailbox box{std::nullopt};
  std::int64_t end = 0;
  std::vector<slot> stuck;
  for (int round = 0; round < 200; ++round) {
    box.receive(make_chunk(
        end, 100, [&] { return std::to_string(end); }, 1'000));
    const std::vector<slot> taken = box.take(100);
    stuck.push_back(taken.front());
    std::for_each(taken.begin() + 1, taken.end(), [&](slot each) { box.handled(each); });
    box.compact(limit);
    REQUIRE(box.records().pinned().bytes < limit.bytes);
  }
  for (const slot each : stuck) {
    const record_data& kept = box.records()[each];
    REQUIRE(kept.key() == std::to_string(kept.offset));
    REQUIRE(kept.value() == std::string(1'000, static_cast<char>(kept.offset)));
    box.handled(each);
  }
  CHECK(box.records().pinned() == load{});
}

}  // namespace troupe::core
