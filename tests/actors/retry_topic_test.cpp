// Records that wait in retry topics.
#include <map>

#include "actors/rig.hpp"
#include "core/formats/java_numbers.hpp"
#include "core/mailbox/budget.hpp"

namespace troupe::test {
namespace {

using namespace std::string_literals;

route_options tiers() { return {.retry = {.attempts = 1}, .retry_topics = {5s, 1min, 10min}}; }
std::string tier(int number) { return "in-retry-" + std::to_string(number) + "-for-test"; }

std::optional<std::string> last_header(const output& stored, const std::string& name) {
  const auto found = std::ranges::find(stored.headers.rbegin(), stored.headers.rend(), name, &header::name);
  return found == stored.headers.rend() ? std::nullopt : found->value;
}

}  // namespace

TEST_CASE("a record passes through each tier, never early, and looks the same at every attempt") {
  rig app;
  const std::vector<header> own{{"trace", "\0\xff"s}, {"kafka_original-topic", "elsewhere"}, {"none", std::nullopt}};
  const timestamp written{123'456ms};
  std::vector<core::time_point> times;
  const auto fail = [&](const record& given, context& ctx) {
    times.push_back(app.scheduler.now());
    CHECK(ctx.attempt() == std::ssize(times));
    CHECK((given.topic() == "in" && given.partition() == 1 && given.offset() == 0 && given.timestamp() == written));
    CHECK((!given.has_key() && given.value() == "\0v"s && given.headers() == own));
    return retry("busy");
  };
  route_options options = tiers();
  options.retry.attempts = 2;
  app.route("in", fail, options);
  app.cluster.create_topic("in", 2);
  app.cluster.append({"in", std::nullopt, "\0v"s, own, 1, written});
  REQUIRE(app.settle(12min));

  REQUIRE(times.size() == 5);
  for (std::size_t hop = 0; hop < 3; ++hop) {
    const auto late = times[hop + 2] - times[hop + 1] - options.retry_topics[hop];
    CHECK((late >= 0ms && late < 10ms));
    CHECK(app.cluster.records(tier(static_cast<int>(hop) + 1)).at(0).headers.size() == own.size() + 12);
  }
  const output letter = app.cluster.records("in-dlt").at(0);
  CHECK((letter.partition == 1 && !letter.key && letter.value == "\0v"s && letter.headers.size() == own.size() + 10));
  CHECK(last_header(letter, "kafka_dlt-original-topic") == "in");
  CHECK(last_header(letter, "troupe_dlt-attempts") == "5");
}

TEST_CASE("a lane goes on while its record waits in a topic, and a crash loses neither") {
  rig app;
  strings handled;
  const auto handle = [&](const record& given, context& ctx) {
    if (given.offset() == 0 && ctx.attempt() < 3) throw std::runtime_error{"busy"};
    handled.emplace_back(given.value());
  };
  app.route("in", handle, tiers());
  app.produce({"a", "a"});
  app.advance(30s);
  CHECK(app.committed() == 2);
  app.crash();
  app.advance(34s);
  CHECK(handled == strings{"a1"});
  REQUIRE(app.settle(3s));
  CHECK(handled == strings{"a1", "a0"});
}

TEST_CASE("a record is not committed until its copy is written") {
  rig app;
  app.route(
      "in", [](const record&, context& ctx) { return ctx.attempt() == 1 ? retry("busy") : done; }, tiers());
  app.cluster.refused_topics.insert(tier(1));
  app.produce({"a"});
  app.advance(1min);
  CHECK(app.committed() == 0);
  CHECK_THAT(app.waiting_for(), ContainsSubstring("its retry copy cannot be written"));
  app.cluster.refused_topics.clear();
  CHECK(app.settle());
}

TEST_CASE("only the head of a retry partition is held in memory", "[heavy]") {
  rig app;
  route_options options = tiers();
  options.retry_topics = {1h};
  app.route(
      "in", [](const record&, context& ctx) { return ctx.attempt() == 1 ? retry("busy") : done; }, options);
  app.produce(distinct_keys(10'000));
  app.advance(1min);
  const snapshot now = app.read_status();
  CHECK(now.partitions.at(0).retry_copies == 10'000);
  CHECK(now.partitions.at(1).held_records > 0);
  CHECK(std::cmp_less_equal(now.partitions.at(1).held_records, core::head_of_a_partition.records));
  CHECK(app.settle(1h));
}

TEST_CASE("a rejection skips the tiers, and a long wait skips those that are too short") {
  rig app;
  const auto handle = [](const record& given, context& ctx) {
    if (given.key() == "bad") return reject("bad");
    return ctx.attempt() > 1 ? done : retry("later", given.key() == "soon" ? 30s : 1h);
  };
  route_options options = tiers();
  options.retry.attempts = 3;
  app.route("in", handle, options);
  app.produce({"bad", "soon", "late"});
  CHECK(!app.settle(59min));
  CHECK(app.settle(2min));
  CHECK(app.values("in-dlt") == strings{"bad0"});
  CHECK(app.values(tier(1)).empty());
  CHECK(app.values(tier(2)) == strings{"soon1"});
  CHECK(app.values(tier(3)) == strings{"late2"});
}

TEST_CASE("a retry copy of format 1 runs at its time, on a route that no longer has its tier") {
  rig app;
  strings seen;
  app.route("in", [&](const record& given, context& ctx) {
    seen.push_back(core::to_string({std::string{given.topic()}, given.partition()}, given.offset()));
    CHECK((ctx.attempt() == 4 && given.timestamp() == timestamp{1'700'000'000'000ms} && given.headers().size() == 1));
    return retry("busy");
  });
  const auto now = std::chrono::floor<std::chrono::milliseconds>(app.scheduler.wall_time());
  REQUIRE(now == timestamp{1'767'229'200'000ms});
  app.cluster.append({tier(2),
                      "k",
                      "v",
                      {{"trace", "t"},
                       {"troupe_retry-version", "1"},
                       {"kafka_original-topic", "in"},
                       {"kafka_original-partition", "\0\0\0\x07"s},
                       {"kafka_original-offset", "\0\0\0\0\0\0\x01\0"s},
                       {"kafka_original-timestamp", "\0\0\x01\x8B\xCF\xE5\x68\0"s},
                       {"kafka_original-timestamp-type", "CreateTime"},
                       {"kafka_dlt-original-consumer-group", "test"},
                       {"retry_topic-attempts", "\0\0\0\x04"s},
                       {"retry_topic-backoff-timestamp", "\x01\x9B\x77\x12\x80\xE0"s},  // A minute from now.
                       {"retry_topic-original-timestamp", "\x01\x8B\xCF\xE5\x68\0"s},
                       {"kafka_exception-fqcn", "troupe::retry"},
                       {"kafka_exception-message", "busy"}},
                      0,
                      now});
  app.advance(59s);
  CHECK(seen.empty());
  REQUIRE(app.settle(3s));
  CHECK(seen == strings{"in[7]@256"});
  CHECK(app.values("in-dlt") == strings{"v"});
}

TEST_CASE("a record that someone else wrote to a retry topic runs at once") {
  rig app;
  strings seen;
  app.route("in", [&](const record& given) { seen.emplace_back(given.topic()); });
  app.cluster.append({tier(0), "k", "v", {{"troupe_retry-version", "1"}, {"kafka_original-offset", ""}}});
  REQUIRE(app.settle(2s));
  CHECK(seen == strings{tier(0)});
}

TEST_CASE("a pattern reads its own group's retry topics as such, and no other group's") {
  rig app;
  std::map<std::string, int> calls;
  const auto handle = [&](const record& given) {
    return ++calls[std::string{given.topic()}] == 1 ? retry("busy") : done;
  };
  app.route(pattern{"in.*"}, handle, tiers());
  app.produce({"a"});
  app.cluster.append({"in-retry-1-for-shipping", "k", "v"});
  REQUIRE(app.settle());
  CHECK(calls == std::map<std::string, int>{{"in", 2}});
}

TEST_CASE("every group has retry topics of its own, whatever its id") {
  for (const std::string group : {"billing", "a b", "a/b", "x-retry-1-for-y", "\xC3\xA9"}) {
    const std::string name = core::retry_topic({"in-retry-2", 3}, group);
    CHECK(core::is_retry_topic(name));
    CHECK(core::group_topics{group}.tier_of(name).value().source == "in-retry-2");
    CHECK(core::group_topics{group}.tier_of(name).value().number == 3);
    CHECK(!core::group_topics{"a-b"}.tier_of(name));
  }
  CHECK(core::retry_topic({std::string(249, 't'), 1}, "g") != core::retry_topic({std::string(248, 't'), 1}, "g"));
  CHECK(core::retry_topic({std::string(235, 't'), 1}, "g") == std::string(235, 't') + "-retry-1-for-g");
  CHECK(core::retry_topic({"in", 1}, "a b") != core::retry_topic({"in", 1}, "a/b"));
  CHECK(!core::group_topics{"g"}.tier_of("in-retry-01-for-g"));
}

TEST_CASE("times in headers have Java's shortest form") {
  CHECK(core::big_integer(1'700'000'000'000) == "\x01\x8B\xCF\xE5\x68\0"s);
  CHECK(core::big_integer(128) == "\0\x80"s);
  CHECK(core::big_integer(-1) == "\xFF");
  for (const std::int64_t number : {INT64_MIN, -129L, -128L, 0L, 127L, INT64_MAX}) {
    CHECK(core::read_number(core::big_integer(number)) == number);
  }
}

TEST_CASE("retry topics that could not work are refused") {
  rig app;
  app.route("in", [](const record&) {}, {.scope = scope::per_partition, .retry_topics = {1min, 5s}});
  app.route("other", [](const record&) {}, {.retry_topics = {24h * 31}});
  CHECK_THROWS_WITH(app.settle(), ContainsSubstring("sort them") && ContainsSubstring("scope::per_partition") &&
                                      ContainsSubstring("over 30 days"));
}

}  // namespace troupe::test
