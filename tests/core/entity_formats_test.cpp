// What entities keep in mailboxes and changelogs. Every later Troupe must open the fixtures.
#include <set>

#include "actors/timer_keeper/source_progress.hpp"
#include "core/formats/envelope.hpp"
#include "core/state/nearest_timers.hpp"
#include "core/table/table_rows.hpp"
#include "support/check_property.hpp"
#include "support/hex.hpp"

namespace troupe::core {
namespace {

using namespace std::chrono_literals;
using test::bytes_of;

// Due at 1000 ms, of generation 7, and named "t/1".
const timer_id fixture_timer{timestamp{1s}, 7, "t/1"};
const std::string timer_hex = "00000000000003e8 0000000000000007 00000003742f31";

}  // namespace

TEST_CASE("version 1 of an entity's row, the timer index and the census opens, and is what is written") {
  const std::string row_v1 =
      "troupe-entity/1\n" + bytes_of("000000027b7d 00000001" + timer_hex + "000000016d 0000000131");
  const entity_row row{"{}", {{fixture_timer, "m", "1"}}};
  CHECK(unpack_entity(row_v1) == row);
  CHECK(pack(row) == row_v1);
  CHECK_THROWS_WITH(unpack_entity("troupe-entity/2\n"), Catch::Contains("upgrade Troupe"));

  const std::string index_v1 = "2" + bytes_of(timer_hex + "000000026f31");
  CHECK(unpack_index_key(index_v1) == index_entry{fixture_timer, "o1"});
  CHECK(index_key({fixture_timer, "o1"}) == index_v1);

  const std::string census_v1 = "troupe-census/1\n" + bytes_of("0000000000000003 ffffffffffffffff");
  CHECK(unpack_census(census_v1) == census{3, -1});
  CHECK(pack(census{3, -1}) == census_v1);
  CHECK(std::vector{entity_key("o1"), expiry_key("k"), census_key({}), census_key(0)} ==
        std::vector<std::string>{"4o1", "3k", "0census", "0census/0"});
}

TEST_CASE("version 1 of a mailbox's records opens, and is what is written") {
  const entity_address sender{"stock", "a b\n"};
  const std::string told_v1 = "message/1 paid stock 4\na b\n{}";
  const output told = make_envelope({"box", 12}, "foobar", {"paid", "{}"}, sender);
  CHECK(told.value == told_v1);
  CHECK(told.partition == 6);  // As Java's partitioner has it.
  const auto opened = std::get<envelope>(open_envelope(told_v1));
  CHECK((opened.message_name == "paid" && opened.message == "{}" && opened.sender == sender));

  const std::string forwarded_v1 = "message/1 paid\n\n";
  CHECK(make_envelope({"box", 12}, "foobar", {"paid", "\n"}, std::nullopt).value == forwarded_v1);
  CHECK(std::get<envelope>(open_envelope(forwarded_v1)).message == "\n");

  const std::string tick_v1 = "timer/1 1000 7\nt/1";
  CHECK(make_tick({"box", 12}, {fixture_timer, "foobar"}).value == tick_v1);
  CHECK(std::get<timer_id>(open_envelope(tick_v1)) == fixture_timer);

  for (const char* damaged :
       {"", "{}", "timer/1 x 7\nt", "timer/1", "message/1 paid stock 9\na", "message/1 a b -1\n"}) {
    CHECK_THROWS_AS(open_envelope(damaged), std::invalid_argument);
  }
}

TEST_CASE("the timers in memory are bounded, and give each stored timer once and in order") {
  test::check_property(
      [](const std::vector<std::uint16_t>& steps) {
        std::set<std::string> store;
        std::set<std::string> taken;
        nearest_timers memory;
        const auto write = [&](const std::string& key, bool is_put) {
          is_put ? static_cast<void>(store.insert(key)) : static_cast<void>(store.erase(key));
          taken.erase(key);
          memory.note({key, is_put ? std::optional<std::string>{index_value} : std::nullopt});
        };
        const auto take = [&](std::size_t most) {
          while (memory.needs_reading()) {
            std::vector<std::string> keys{store.lower_bound(*memory.unread_from()), store.end()};
            keys.resize(std::min(keys.size(), nearest_timers::capacity));
            memory.add_read(std::move(keys));
          }
          auto expected = store.begin();
          const auto found = memory.take_before(timestamp::max(), most, [](const std::string&) { return false; });
          for (const std::string& each : found) {
            while (expected != store.end() && taken.contains(*expected)) ++expected;
            RC_ASSERT(expected != store.end() && each == *expected);
            taken.insert(each);
          }
          return found.size();
        };
        std::int64_t generation = 0;
        for (const std::uint16_t step : steps) {
          for (int count = 0; step % 4 < 2 && count < 400; ++count) {
            write(index_key({{timestamp{1ms * ((step + count * 37) % 5'000)}, ++generation}, "a"}), true);
          }
          if (step % 4 == 2) take(step % 700);
          for (const std::string& each : step % 8 == 3 ? taken : std::set<std::string>{}) write(each, false);
          if (step % 8 == 7 && !store.empty()) write(std::string{*store.begin()}, false);
          RC_ASSERT(memory.count_before(timestamp::max()) <= nearest_timers::capacity);
        }
        while (take(1'000) > 0) {
        }
        RC_ASSERT(taken == store);
      },
      25);
}

TEST_CASE("a source that the brokers stop naming holds timers back until it counts as deleted") {
  source_progress sources;
  sources.add(timestamp{1s}, {{{"in", 0}, {.end = 5, .committed = 5}}});
  for (const auto time : {100s, 129s}) {
    sources.add(timestamp{time}, {});
    CHECK(sources.of_all().until == timestamp{1s});
  }
  sources.add(timestamp{130s}, {});
  CHECK(sources.of_all().until == timestamp{130s});
}

TEST_CASE("of a key that is in two partitions of a table, the later record counts in whatever order they are read") {
  table_rows rows;
  CHECK_THROWS_AS(rows.find("moved"), detail::unreadable);
  rows.apply({"moved", "new", 1, timestamp{2s}});
  rows.apply({"erased", std::nullopt, 1, timestamp{2s}});
  for (const char* key : {"moved", "erased"}) rows.apply({key, "old", 0, timestamp{1s}});
  CHECK(rows.bytes() == 128 + 8);
  rows.confirm({});

  CHECK(rows.find("moved") == "new");
  CHECK_FALSE(rows.find("erased"));
  CHECK(rows.describe({}).rows == 1);
}

}  // namespace troupe::core
