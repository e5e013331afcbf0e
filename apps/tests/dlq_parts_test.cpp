// The filters, counts, ledger and escaping of `troupe dlq`.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <string>

#include "command/dlq/filter.hpp"
#include "command/dlq/ledger.hpp"
#include "command/dlq/tally.hpp"
#include "command/dlq/text.hpp"
#include "config/times.hpp"
#include "support/catch.hpp"

namespace troupe::dlq {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

constexpr timestamp now{1'700'000'000'000ms};

TEST_CASE("control, invisible and invalid characters are escaped, and letters are not") {
  CHECK(escaped("zoë \"€\" 日本") == "zoë \"€\" 日本");
  CHECK(escaped("\x1b[2J\r\n\x7f\0"s) == R"(\x1b[2J\r\n\x7f\x00)");
  CHECK(escaped("\xc2\x9b|\x9b|\xff") == R"(\x9b|\x9b|\xff)");
  CHECK(escaped("\xe2\x80\xae\xe2\x81\xa6\xe2\x80\x8b\xd8\x9c") == R"(\u202e\u2066\u200b\u061c)");
  CHECK(escaped("\xe2\x1b[") == R"(\xe2\x1b[)");
  CHECK(escaped(R"(\x1b\")") == R"(\\x1b\\")");
}

TEST_CASE("JSON keeps bytes exactly, in ASCII") {
  CHECK(json_line(json_bytes(std::nullopt)) == "null");
  CHECK(json_line(json_bytes("")) == R"("")");
  CHECK(json_line(json_bytes("ë\x7f\xc2\x9b")) == R"("\u00eb\u007f\u009b")");
  CHECK(json_line(json_bytes("a\xff")) == R"({"base64":"Yf8="})");
  CHECK(json_line(json_bytes("a\xc3")) == R"({"base64":"YcM="})");
}

TEST_CASE("times are RFC 3339, dates or ages") {
  CHECK(config::parse_time("2023-11-14T23:13:20.5+01:00", now) == now + 500ms);
  CHECK(config::parse_time(time_text(now + 7ms), now) == now + 7ms);
  CHECK(config::parse_time("2023-11-14", now) == now - 22h - 13min - 20s);
  CHECK(config::parse_time("1h30m", now) == now - 90min);
  CHECK(config::parse_time("7d", now) == now - 168h);
  for (const char* bad : {"", "d", "0", "17", "-1h", "1m1d", "inf", "2023-02-30", "2023-11-14T22:13:20"}) {
    CAPTURE(bad);
    CHECK_FALSE(config::parse_time(bad, now));
  }
}

TEST_CASE("offsets include both ends") {
  const filter wanted{
      .stretches = {*parse_stretch("0:5-7"), *parse_stretch("0:20"), *parse_stretch("1:9-"), *parse_stretch("2")}};
  std::string passed;
  for (const position place :
       std::vector<position>{{0, 4}, {0, 5}, {0, 7}, {0, 8}, {0, 20}, {0, 21}, {1, 8}, {1, 900}, {2, 0}, {3, 5}}) {
    if (wanted.accepts({.place = place})) passed += to_string(place) + " ";
  }
  CHECK(passed == "0:5 0:7 0:20 1:900 2:0 ");
  CHECK(wanted.narrow(0, {6, 100}) == core::offset_range{6, 21});
  CHECK(wanted.narrow(3, {6, 100}) == core::offset_range{100, 100});
  for (const char* bad : {"", "-1", "0:", "0:-5", "0:7-5", "0:1-2-3", "a:1", "0:9223372036854775807"}) {
    CAPTURE(bad);
    CHECK_FALSE(parse_stretch(bad));
  }
}

TEST_CASE("a letter must pass every filter") {
  const letter dead{.time = now, .why = {"declined", "order 17 has no funds"}};
  CHECK(filter{.errors = {"timeout", "declined: order * has"}, .since = now, .group = "billing"}.accepts(dead));
  CHECK_FALSE(filter{.errors = {"funds*order"}}.accepts(dead));
  CHECK_FALSE(filter{.errors = {"declined"}, .until = now}.accepts(dead));
  CHECK_FALSE(filter{.keys = {""}}.accepts(dead));  // A null key is not an empty one.
}

TEST_CASE("errors that differ only in numbers share a row, whose text is a filter for them") {
  const letter first{.why = {"http", "503 for order 7f3a-11"}};
  const letter second{.why = {"http", "503 for order 0b-2"}};
  tally errors;
  errors.add({.why = {"http", "no route"}}, false);
  errors.add(first, true);
  errors.add(second, false);
  const auto rows = errors.rows();
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].error.text == "503 for order *");
  CHECK(rows[0].count == 2);
  CHECK(rows[0].replayed == 1);
  CHECK(filter{.errors = {rows[0].error.describe()}}.accepts(second));
}

TEST_CASE("any number of different errors is counted in a bounded number of rows") {
  tally errors;
  for (int number = 0; number < 5'000; ++number) errors.add({.why = {std::to_string(number), "some text"}}, false);
  std::int64_t total = 0;
  for (const error_row& row : errors.rows()) total += row.count;
  CHECK(total == 5'000);
  CHECK(errors.rows().size() == 2 * tally::most_rows + 1);
}

TEST_CASE("the ledger has exactly what was noted and not forgotten") {
  position_set noted;
  position_set forgotten;
  for (std::int64_t offset = 0; offset < 10'000; ++offset) {
    noted.set({2, offset}, offset % 3 != 1);
    forgotten.set({2, offset}, offset % 1'000 == 0);
  }
  ledger book;
  for (const auto& each : ledger::note(noted, {9'999, 7})) REQUIRE(book.apply(each.text));
  for (const auto& each : ledger::forget(forgotten)) REQUIRE(book.apply(each.text));
  for (std::int64_t offset = 0; offset < 11'000; ++offset) {
    REQUIRE(book.has({2, offset}) == (offset < 10'000 && offset % 3 != 1 && offset % 1'000 != 0));
  }
  CHECK_FALSE(book.has({1, 2}));
  CHECK(book.witnesses().at(2).checksum == 7);
}

TEST_CASE("the ledger reads entries of version 1, and no damaged or later one") {
  const auto entry = [](int version, std::string_view offsets) {
    return fmt::format(R"({{"version":{},"partition":0,"replayed":true,"offsets":{},)"
                       R"("witness":{{"offset":9,"crc32":4000000000}}}})",
                       version, offsets);
  };
  ledger book;
  CHECK(book.apply(entry(1, "[[5,6],[9,9]]")));
  CHECK((book.has({0, 6}) && !book.has({0, 7})));
  for (const std::string& bad :
       {""s, "[]"s, entry(2, "[]"), entry(1, "[[5]]"), entry(1, "[[-1,0]]"), entry(1, "[[0,99999999999]]")}) {
    CAPTURE(bad);
    CHECK_FALSE(book.apply(bad));
  }
  // Witnesses outlive the program, so a letter's checksum must not change.
  CHECK(read_letter({.timestamp = now, .key = "k", .value = "v", .headers = {{"h", "x"}}}).checksum == 0x290f1e9eU);
}

}  // namespace
}  // namespace troupe::dlq
