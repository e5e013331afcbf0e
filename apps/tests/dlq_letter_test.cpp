// Reading letters of each dialect, and what a replay makes of them.
#include <string>
#include <variant>
#include <vector>

#include "command/dlq/routing.hpp"
#include "core/formats/dead_letter.hpp"
#include "core/formats/java_numbers.hpp"
#include "support/catch.hpp"

namespace troupe::dlq {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using headers = std::vector<header>;

const std::map<std::string, int> topics{{"orders", 4}};
const headers own{{"trace", "a"}, {"trace", std::nullopt}, {"empty", ""}};

// Letters like this are kept for ever, so these bytes must never change.
const headers format_1{{"kafka_dlt-original-topic", "orders"},
                       {"kafka_dlt-original-partition", "\x00\x00\x00\x03"s},
                       {"kafka_dlt-original-offset", "\x00\x00\x00\x01\x00\x00\x00\x82"s},
                       {"kafka_dlt-original-timestamp", "\x00\x00\x01\x8B\xCF\xE5\x68\x00"s},
                       {"kafka_dlt-original-timestamp-type", "LogAppendTime"},
                       {"kafka_dlt-original-consumer-group", "billing"},
                       {"troupe_dlt-version", "1"},
                       {"troupe_dlt-attempts", "12"},
                       {"kafka_dlt-exception-fqcn", "shop::declined"},
                       {"kafka_dlt-exception-message", "no funds"}};
constexpr std::int64_t its_offset = 0x1'0000'0082;
constexpr timestamp its_time{1'700'000'000'000ms};

headers operator+(headers first, const headers& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

headers spring_origin(const std::string& prefix, const std::string& topic, std::int64_t offset) {
  return {{prefix + "original-topic", topic},
          {prefix + "original-partition", core::big_endian(std::int32_t{1})},
          {prefix + "original-offset", core::big_endian(offset)}};
}

headers with(headers all, const std::string& name, const std::optional<std::string>& value) {
  std::ranges::find(all, name, &header::name)->value = value;
  return all;
}

letter read(const headers& all) { return read_letter({.key = "", .headers = all}); }

output replayed(const letter& dead, const routing& rules = {}, int partitions = 4) {
  return make_replay(dead, std::get<destination>(route(dead, rules, topics)), partitions);
}

bool is_held_for(const std::string& reason, const letter& dead, const routing& rules = {}) {
  const auto way = route(dead, rules, topics);
  return std::holds_alternative<obstacle>(way) && std::get<obstacle>(way).reason.find(reason) != std::string::npos;
}

TEST_CASE("a consumer writes dead-letter format 1 byte for byte") {
  const topic_partition source{"orders", 3};
  const detail::record_data original{
      &source, "k\xff\x00", its_offset, 1'700'000'000'000, 0, 1, 2, 0, detail::timestamp_type::log_append_time,
      true,    true};
  const output written =
      core::make_dead_letter(original, "orders-dlt", {"billing", {"shop::declined", "no funds"}, 12});
  CHECK(written.headers == format_1);
  CHECK(written.key == "k");
  CHECK(written.value == "\xff\x00"s);
  CHECK(written.partition == 3);
}

TEST_CASE("a letter of format 1 is replayed to its group with these bytes") {
  const output copy = replayed(read(own + format_1));
  CHECK(copy.topic == "orders-retry-0-for-billing");
  CHECK(copy.partition == 3);
  CHECK(copy.key == "");
  CHECK_FALSE(copy.value);
  CHECK_FALSE(copy.timestamp);
  CHECK(copy.headers == own + headers{{"troupe_dlt-replays", "1"},
                                      {"troupe_retry-version", "1"},
                                      {"kafka_original-topic", "orders"},
                                      {"kafka_original-partition", format_1[1].value},
                                      {"kafka_original-offset", format_1[2].value},
                                      {"kafka_original-timestamp", format_1[3].value},
                                      {"kafka_original-timestamp-type", "LogAppendTime"},
                                      {"kafka_dlt-original-consumer-group", "billing"},
                                      {"retry_topic-attempts", "\x00\x00\x00\x01"s},
                                      {"retry_topic-backoff-timestamp", "\x00"s},
                                      {"retry_topic-original-timestamp", "\x01\x8B\xCF\xE5\x68\x00"s},
                                      {"kafka_exception-fqcn", "shop::declined"},
                                      {"kafka_exception-message", "no funds"}});
  CHECK(read(format_1).source.time == its_time);
  CHECK_FALSE(replayed(read(format_1), {}, 3).partition);
}

TEST_CASE("a record's own headers survive even if they are another letter's") {
  const headers earlier =
      spring_origin("kafka_dlt-", "payments", 5) + headers{{"kafka_dlt-exception-cause-fqcn", "Old"}};
  const letter dead = read(earlier + format_1);
  CHECK(dead.headers == earlier);
  CHECK(dead.source.topic == "orders");
  CHECK(dead.why.type == "shop::declined");
}

TEST_CASE("headers stay the same over many replays, until the limit") {
  const routing rules{.to_source = true, .most_replays = 20};
  headers now = own;
  for (int round = 1; round <= rules.most_replays; ++round) {
    now = replayed(read(now + format_1), rules).headers;
    REQUIRE(now == own + headers{{"troupe_dlt-replays", std::to_string(round)}});
  }
  CHECK(is_held_for("--max-replays", read(now + format_1), rules));
}

TEST_CASE("Spring's last pass counts, and a group is not taken from an earlier one") {
  const letter dead = read(own + format_1 + headers{{"kafka_dlt-exception-cause-fqcn", "java.io.IOException"}} +
                           spring_origin("kafka_dlt-", "orders", 9));
  CHECK(dead.writer == dialect::spring);
  CHECK(dead.source.offset == 9);
  CHECK(dead.why.type == "java.io.IOException");
  CHECK(dead.headers == own);
  CHECK(is_held_for("--group", dead));
  CHECK(replayed(dead, {.group = "audit"}).topic == "orders-retry-0-for-audit");
}

TEST_CASE("the retry chain's attempts do not come back with a replay") {
  const letter dead = read(own + spring_origin("kafka_", "orders", 9) +
                           headers{{"kafka_dlt-original-consumer-group", "billing"},
                                   {"retry_topic-attempts", core::big_endian(std::int32_t{3})},
                                   {"kafka_key-exception-fqcn", "BadKey"},
                                   {"kafka_key-exception-message", "not a UUID"}});
  CHECK(dead.writer == dialect::spring_retry);
  CHECK(dead.group == "billing");
  CHECK(dead.why.describe() == "BadKey: not a UUID");
  CHECK(dead.headers == own);
}

TEST_CASE("Connect's numbers are text, and the last writer decides") {
  const letter dead = read(format_1 + headers{{"__connect.errors.topic", "orders"},
                                              {"__connect.errors.partition", "2"},
                                              {"__connect.errors.offset", "1234"}});
  CHECK(dead.source.partition == 2);
  CHECK(dead.source.offset == 1234);
  CHECK_FALSE(dead.group);
  CHECK(dead.headers == format_1);
}

TEST_CASE("a damaged header holds a letter back") {
  const auto damaged = [](const std::string& name, const std::optional<std::string>& value) {
    return read(with(format_1, name, value));
  };
  CHECK(is_held_for("--source", damaged("kafka_dlt-original-topic", "../orders")));
  CHECK(is_held_for("is missing", damaged("kafka_dlt-original-topic", "gone")));
  CHECK(is_held_for("--to-source", damaged("kafka_dlt-original-partition", "3")));
  CHECK(is_held_for("--to-source", damaged("kafka_dlt-original-offset", std::string(8, '\xff'))));
  CHECK(is_held_for("--to-source", damaged("kafka_dlt-original-offset", std::nullopt)));
  CHECK(is_held_for("--group", damaged("kafka_dlt-original-consumer-group", "")));
  CHECK(is_held_for("later Troupe", damaged("troupe_dlt-version", "2")));
}

TEST_CASE("a replay goes to the topic of the group's alias, which the letter or the user gives") {
  const auto topic_for = [](const std::optional<std::string>& in_letter, const std::optional<std::string>& given) {
    const letter dead = read(in_letter ? format_1 + headers{{"troupe_dlt-alias", in_letter}} : format_1);
    return replayed(dead, {.alias = given}).topic;
  };
  CHECK(topic_for({}, {}) == "orders-retry-0-for-billing");
  CHECK(topic_for("short", {}) == "orders-retry-0-for-short");
  CHECK(topic_for({}, "given") == "orders-retry-0-for-given");
}

TEST_CASE("a long error is cut for the replay, between characters") {
  const output copy = replayed(read(with(format_1, "kafka_dlt-exception-message", std::string(1'023, 'x') + "é...")));
  CHECK(copy.headers.back().value == std::string(1'023, 'x'));
}

TEST_CASE("a record that its route's state has counted is replayed only if it may count again") {
  const topic_partition source{topics.begin()->first, 0};
  const detail::record_data data{&source, "", 0, 0, 0, 0, 0, 0, detail::timestamp_type::create_time, false, false};
  const letter dead = read(core::make_dead_letter(data, "dlt", {"billing", {}, 1, true}).headers);
  CHECK(is_held_for("--count-again", dead));
  CHECK(!is_held_for("", dead, {.count_again = true}));
}

}  // namespace
}  // namespace troupe::dlq
