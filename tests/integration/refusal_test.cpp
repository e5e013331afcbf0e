// Outputs that Apache Kafka will never take.
#include <map>

#include "support/catch.hpp"
#include "support/faulty_cluster.hpp"
#include "support/guest.hpp"
#include "support/records.hpp"

namespace troupe::test {
namespace {

// The numbers in a topic's values, for each key.
using numbers_by_key = std::map<std::string, std::vector<int>>;

numbers_by_key numbers_in(scene& test, const std::string& topic) {
  numbers_by_key found;
  for (const auto& each : test.cluster.read_topic(topic))
    found[each.key.value_or("")].push_back(std::stoi(*each.value));
  return found;
}

}  // namespace

TEST_CASE("a record whose output is refused is dead-lettered, and all other outputs arrive once and in order") {
  const auto [flaw, user] = GENERATE(table<std::string, std::string>({{"no key", "may read the settings"},
                                                                      {"no key", "guest"},
                                                                      {"timestamp", "may read the settings"},
                                                                      {"size", "may read the settings"}}));
  const std::string transactions = GENERATE("false", "true");
  CAPTURE(flaw, user, transactions);
  scene test{2};
  const std::string out = test.name + "-out";
  test.cluster.create_topic(
      out, 2, {{"cleanup.policy", "compact"}, {"min.compaction.lag.ms", "3600000"}, {"max.message.bytes", "20000"}});
  test.cluster.create_topic(test.dead_letters, 2);
  constexpr int count = 2'000;
  constexpr int keys = 23;
  const auto is_bad = [every = flaw == "size" ? 1'000 : 250](int number) { return number % every == 100; };
  test.produce(count, keys, numbered);

  for (const right each : {right::read, right::write}) allow_guest(each, test.name);
  settings config = user == "guest" ? as_guest(test.member(kafka_sasl_bootstrap())) : test.member();
  consumer app{config.set("troupe.transactions", transactions)};
  const auto handle = [&, flaw = flaw](const record& given, context& ctx) {
    output made{out, std::string{given.key()}, std::string{given.value()}};
    if (is_bad(std::stoi(*made.value))) {
      if (flaw == "no key") made.key.reset();
      if (flaw == "timestamp") made.timestamp = given.timestamp() + 48h;
      if (flaw == "size") made.value = noise(30'000);
    }
    ctx.emit(std::move(made));
  };
  app.route(test.name, handle, {.concurrency = 4});
  app.start();
  REQUIRE(test.catches_up());

  numbers_by_key good;
  numbers_by_key bad;
  for (int number = 0; number < count; ++number) {
    (is_bad(number) ? bad : good)["k" + numbered(number % keys)].push_back(number);
  }
  // A transaction's offsets can be read a moment before its records.
  CHECK(eventually([&] { return numbers_in(test, out) == good && numbers_in(test, test.dead_letters) == bad; }, 20s));
  for (const auto& each : test.cluster.read_topic(test.dead_letters)) {
    CHECK(std::ranges::count(each.headers, header{"kafka_dlt-exception-fqcn", "troupe::invalid_output"}) == 1);
  }
}

TEST_CASE("an output that fits its topic only compressed arrives once, and in its place") {
  scene test;
  const std::string out = test.name + "-out";
  test.cluster.create_topic(out, 1, {{"max.message.bytes", "20000"}});
  test.produce(200, 1, numbered);
  consumer app{test.member()};
  app.route(test.name, [&](const record& given, context& ctx) {
    ctx.emit(out, given.key(), std::string{given.value()} + std::string(given.offset() == 100 ? 50'000 : 0, ' '));
  });
  app.start();
  REQUIRE(test.catches_up());
  CHECK(numbers_in(test, out) == numbers_in(test, test.name));
}

TEST_CASE("a record that holds its lane for a refused output goes on once the topic is mended") {
  scene test;
  const std::string out = test.name + "-out";
  test.cluster.create_topic(out, 1, {{"cleanup.policy", "compact"}, {"min.compaction.lag.ms", "3600000"}});
  test.produce(2, 2, numbered);
  consumer app{test.member().set("troupe.transactions", GENERATE("false", "true"))};
  const auto handle = [&](const record& given, context& ctx) {
    given.offset() == 0 ? ctx.emit({.topic = out, .value = "0"}) : ctx.emit(out, given.key(), given.value());
  };
  app.route(test.name, handle, {.retry = {.backoff = {10ms, 200ms}}, .on_exhausted = on_exhausted::hold_lane});
  app.start();
  REQUIRE(eventually([&] { return numbers_in(test, out) == numbers_by_key{{"k1", {1}}}; }));
  CHECK(test.log.shows("key"));
  CHECK(test.lag() == 2);
  set_topic_config(out, "cleanup.policy", "delete");
  REQUIRE(test.catches_up());
  CHECK(eventually([&] { return numbers_in(test, out) == numbers_by_key{{"", {0}}, {"k1", {1}}}; }, 20s));
}

// A single broker counts as enough replicas, whatever the topic asks for.
TEST_CASE("an output that waits for replicas says so") {
  faulty_cluster test;
  test.broker.create_topic("out");
  test.produce(1);
  test.broker.push_errors(kafka::request::produce, kafka::broker_error{19}, 1'000);
  consumer app{test.member().set("troupe.shutdown.timeout.ms", "2000")};
  app.route("in", [](const record&, context& ctx) { ctx.emit("out", "k", "v"); });
  app.start();
  CHECK(test.log.shows("in[0]@0: its output to out has had no acknowledgement"));
  CHECK(
      eventually([&] { return app.snapshot().partitions.at(0).waiting_for.find("min.insync") != std::string::npos; }));
}

}  // namespace troupe::test
