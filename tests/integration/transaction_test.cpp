// Transactions and changelogs on Apache Kafka.
#include <atomic>
#include <map>
#include <thread>
#include <troupe/testing.hpp>

#include "core/plan/group_topics.hpp"
#include "kafka/consumer/changelogs.hpp"
#include "kafka/tools/batch_writer.hpp"
#include "support/catch.hpp"
#include "support/faulty_cluster.hpp"
#include "support/gate.hpp"
#include "support/guest.hpp"
#include "support/records.hpp"
#include "support/relay.hpp"

namespace troupe::test {
namespace {

using Catch::Matchers::ContainsSubstring;

struct pipeline : scene {
  explicit pipeline(int partitions = 1, const kafka::properties& out_config = {}) : scene{partitions} {
    cluster.create_topic(out, 1, out_config);
  }

  [[nodiscard]] settings transactional(const std::string& brokers = kafka_bootstrap()) const {
    return member(brokers).set("troupe.transactions", "true");
  }
  [[nodiscard]] auto forward() const {
    return [this](const record& given, context& ctx) { ctx.emit(out, given.key(), given.value()); };
  }
  // Whether the committed outputs are the numbers below `count`, each once and each key's in order.
  [[nodiscard]] bool delivered_exactly(std::size_t count) {
    std::vector<stored> all;
    if (!eventually([&] { return (all = cluster.read_topic(out)).size() >= count; })) return false;
    std::map<std::string, int> last;
    std::vector<int> seen(count);
    for (const stored& each : all) {
      const int number = std::stoi(*each.value);
      if (seen.at(static_cast<std::size_t>(number))++ > 0 || std::exchange(last[*each.key], number) > number)
        return false;
    }
    return true;
  }

  using stored = kafka::stored_record;
  const std::string out = name + "-out";
};

}  // namespace

TEST_CASE("a transaction has the outputs of successful attempts, the dead letters and the offsets") {
  pipeline test{3};
  test.produce(2'001, 50, numbered);
  consumer app{test.transactional()};
  const auto handle = [&](const record& given, context& ctx) {
    test.forward()(given, ctx);
    if (given.value() == "2000" || (given.offset() % 100 == 0 && ctx.attempt() == 1)) throw std::runtime_error{"no"};
  };
  app.route(test.name, handle, {.concurrency = 8});
  app.start();
  REQUIRE(test.catches_up());
  CHECK(test.delivered_exactly(2'000));
  CHECK(eventually([&] { return test.cluster.read_topic(test.dead_letters).size() == 1; }));
}

TEST_CASE("a member that joins during a backlog of transactions evicts nobody") {
  const auto [key, value] = GENERATE(std::pair{"partition.assignment.strategy", "range"},
                                     std::pair{"partition.assignment.strategy", "cooperative-sticky"},
                                     std::pair{"group.protocol", "consumer"});
  CAPTURE(value);
  pipeline test{4};
  test.produce(20'000, 500, numbered);
  consumer first{test.transactional().set(key, value)};
  consumer second{test.transactional().set(key, value)};
  first.route(test.name, test.forward(), {.concurrency = 4, .rate_limit = {200}});
  second.route(test.name, test.forward(), {.concurrency = 4});
  std::atomic<bool> joined = false;
  second.on_assigned([&](auto) { joined = true; });
  first.start();
  REQUIRE(eventually([&] { return test.lag() < 20'000; }));
  second.start();
  REQUIRE(eventually([&] { return joined.load(); }));
  first.set_rate_limit(test.name, {});
  REQUIRE(test.catches_up());
  CHECK(test.delivered_exactly(20'000));
  CHECK(test.log.count("lost " + test.name) == 0);
  CHECK(test.log.count("did not succeed in time") == 0);
}

TEST_CASE("a write that fails aborts its transaction, and after the rewind nothing is lost or doubled") {
  pipeline test{2};
  test.produce(1'000, 20, numbered);
  std::atomic<bool> mended = false;
  consumer app{test.transactional()};
  app.route(test.name, [&](const record& given, context& ctx) {
    test.forward()(given, ctx);
    if (given.value() == "500" && !mended) ctx.emit({.topic = test.out, .value = "nowhere", .partition = 7});
  });
  app.start();
  REQUIRE(test.log.shows("goes back to its last commit, because its transaction was aborted"));
  mended = true;
  REQUIRE(test.catches_up());
  CHECK(test.delivered_exactly(1'000));
}

TEST_CASE("a partition whose output is too large holds back no other") {
  pipeline test{2, {{"max.message.bytes", "20000"}}};
  test.cluster.produce(std::vector<output>{{.topic = test.name, .key = "large", .value = "", .partition = 0}});
  std::vector<output> others;
  for (int number = 0; number < 5'000; ++number) {
    others.push_back({.topic = test.name, .key = "k", .value = numbered(number), .partition = 1});
  }
  test.cluster.produce(others);
  consumer app{test.transactional()};
  app.route(test.name, [&](const record& given, context& ctx) {
    ctx.emit(test.out, given.key(), given.key() == "large" ? noise(30'000) : given.value());
  });
  app.start();
  REQUIRE(test.catches_up());
  CHECK(test.delivered_exactly(5'000));
  CHECK(eventually([&] { return test.cluster.read_topic(test.dead_letters).size() == 1; }));
  CHECK(test.log.shows("raise the topic's max.message.bytes"));
  CHECK(test.log.count("skipped sequence numbers") == 0);
}

TEST_CASE("an input topic that may not be read holds back no other's transactions") {
  pipeline test;
  scene forbidden;
  allow_guest(right::read, test.name);
  allow_guest(right::write, test.name);
  allow_guest(right::write, forbidden.name);
  forbidden.produce(1, 1, numbered);
  const auto start = [&](consumer& app) {
    app.route(test.name, test.forward());
    app.route(forbidden.name, [](const record&) {});
    app.start();
  };
  {
    consumer unhindered{test.transactional()};
    start(unhindered);
    REQUIRE(commits(test.cluster, test.name, {forbidden.name, 0}, 1));
  }
  test.produce(1'000, 20, numbered);
  consumer app{as_guest(test.transactional(kafka_sasl_bootstrap()))};
  start(app);
  REQUIRE(test.catches_up());
  CHECK(test.delivered_exactly(1'000));
  CHECK(test.log.shows("a transaction failed"));
}

TEST_CASE("a transaction that may not write a topic names the right and the topic") {
  scene test;
  scene readable;
  allow_guest(right::read, test.name);
  allow_guest(right::write, test.name);
  allow_guest(right::read, readable.name);
  test.produce(1, 1, numbered);
  consumer app{as_guest(test.member(kafka_sasl_bootstrap()).set("troupe.transactions", "true"))};
  app.route(test.name, [&](const record&, context& ctx) { ctx.forward(readable.name); });
  app.start();
  CHECK(test.log.shows("needs WRITE on " + readable.name));
}

TEST_CASE("a producer that is fenced is replaced, and nothing is lost or doubled") {
  pipeline test;
  test.produce(1'000, 20, numbered);
  gate halfway;
  consumer app{test.transactional().set("group.instance.id", "one")};
  app.route(test.name, [&](const record& given, context& ctx) {
    if (given.offset() == 500) halfway.pass(ctx.stop_token());
    test.forward()(given, ctx);
  });
  app.start();
  REQUIRE(commits(test.cluster, test.name, {test.name, 0}, 500));
  const kafka::batch_writer usurper{{{"bootstrap.servers", kafka_bootstrap()}}, test.name + "-troupe-one", 30s};
  halfway.open();
  REQUIRE(test.catches_up());
  CHECK(test.delivered_exactly(1'000));
  CHECK(test.log.count("a transaction failed") > 0);
}

TEST_CASE("a commit that gets no answer is repeated, and no record runs again") {
  constexpr std::int16_t end_txn = 26;
  pipeline test;
  test.produce(1, 1, numbered);
  relay wire;
  std::atomic<int> calls = 0;
  consumer app{
      test.transactional(relay::bootstrap()).set("transaction.timeout.ms", "60000").set("socket.timeout.ms", "5000")};
  app.route(test.name, [&](const record& given, context& ctx) {
    if (calls++ == 0) wire.swallow_answer_to(end_txn);
    test.forward()(given, ctx);
  });
  app.start();
  REQUIRE(test.catches_up());
  test.produce(1, 1, [](int) { return "1"; });
  REQUIRE(test.catches_up());
  CHECK(wire.swallowed());
  CHECK(test.delivered_exactly(2));
  CHECK(calls == 2);
  CHECK(test.log.count("a transaction failed") == 0);
}

TEST_CASE("a static member that was evicted during a revoke commits nothing stale") {
  pipeline test{2};
  test.produce(200, 20, numbered);
  relay wire;
  gate stuck;
  std::atomic<int> assignments = 0;
  const auto static_member = [&](const char* id, const std::string& brokers) {
    return test.transactional(brokers)
        .set("group.instance.id", id)
        .set("session.timeout.ms", "4000")
        .set("heartbeat.interval.ms", "100")
        .set("troupe.lease.ms", "600000")
        .set("troupe.commit.interval.ms", "1000")
        .set("troupe.drain.timeout.ms", "200000")
        .set("troupe.shutdown.timeout.ms", "210000")
        .set("debug", "cgrp");
  };
  consumer zombie{static_member("zombie", relay::bootstrap())};
  consumer heir{static_member("heir", kafka_bootstrap())};
  zombie.route(test.name,
               [&](const record& given, context& ctx) {
                 stuck.pass(ctx.stop_token());
                 test.forward()(given, ctx);
               },
               {.ordering = ordering::partition, .concurrency = 2});
  heir.route(test.name, test.forward());
  zombie.on_assigned([&](auto) { ++assignments; });
  zombie.start();
  REQUIRE(eventually([&] { return stuck.arrivals() == 2; }));
  heir.start();
  REQUIRE(test.log.shows("delegating incremental revoke of 1 partition"));
  wire.cut();
  REQUIRE(test.catches_up());
  wire.cut(false);
  stuck.open();

  REQUIRE(eventually([&] { return assignments == 2; }));
  CHECK(test.log.count("the group dropped this member during a rebalance") == 1);
  zombie.stop();
  CHECK(zombie.wait() == 0);
  REQUIRE(test.catches_up());
  CHECK(test.delivered_exactly(200));
}

TEST_CASE("with transactions too, a dead letter that is too large goes without its error text") {
  pipeline test;
  test.cluster.create_topic(test.dead_letters, 1, {{"max.message.bytes", "10000"}});
  test.produce(1, 1, [](int) { return noise(9'000); });
  consumer app{test.transactional()};
  app.route(test.name, [](const record&) { return reject(noise(20'000).substr(19'000)); });
  app.start();
  REQUIRE(test.catches_up());
  CHECK(eventually([&] { return test.cluster.read_topic(test.dead_letters).size() == 1; }));
}

TEST_CASE("a restore waits for an open transaction, and takes what committed behind it") {
  pipeline test;
  const topic_partition changelog{core::changelog_topic(test.name, test.name), 0};
  const kafka::properties brokers{{"bootstrap.servers", kafka_bootstrap()}};
  kafka::properties reading = brokers;
  reading["enable.partition.eof"] = "true";
  const auto reader = kafka::make_changelog_reader(reading, brokers, 1'000'000, [](const core::log_line&) {});
  REQUIRE(eventually([&] {
    try {
      return reader->prepare(changelog, test.name, {}).end == 0;
    } catch (const std::runtime_error&) {
      return false;  // The topic has no leader yet.
    }
  }));
  CHECK(test.cluster.topic_config(changelog.topic).at("cleanup.policy") == "compact");
  const auto begin_with = [&](kafka::batch_writer& writer, const char* key) {
    writer.begin();
    std::ignore = writer.send(std::vector<output>{{.topic = changelog.topic, .key = key, .value = "1"}});
  };
  kafka::batch_writer zombie{brokers, test.name + "-zombie", 60s};
  kafka::batch_writer owner{brokers, test.name + "-owner", 60s};
  begin_with(zombie, "aborted");
  begin_with(owner, "committed");
  owner.commit();

  const std::int64_t end = reader->prepare(changelog, test.name, {}).end;
  CHECK(end >= 2);
  zombie.abort();
  std::vector<std::string> keys;
  reader->read(changelog, {0, end},
               [&](std::span<const state_change> changes, std::int64_t) {
                 for (const state_change& each : changes) keys.push_back(each.key);
               },
               {});
  CHECK(keys == std::vector<std::string>{"committed"});
}

TEST_CASE("a member that is restoring stops at once, and one that comes later finds the state") {
  pipeline test;
  const std::string changelog = core::changelog_topic(test.name, test.name);
  const auto start = [&](consumer& app) {
    app.route(test.name,
              [&](const record&, context& ctx) {
                const std::string count = ctx.state().get("count").value_or("0");
                ctx.emit(test.out, "", count);
                ctx.state().put("count", numbered(std::stoi(count) + 1));
              },
              {.state = testing::state_in_memory()});
    app.start();
  };
  const auto count_to = [&](std::size_t total) {
    consumer app{test.transactional()};
    start(app);
    test.produce(100, 1, numbered);
    REQUIRE(test.catches_up());
    CHECK(test.delivered_exactly(total));
  };
  count_to(100);

  kafka::batch_writer zombie{{{"bootstrap.servers", kafka_bootstrap()}}, test.name + "-zombie", 120s};
  zombie.begin();
  std::ignore = zombie.send(std::vector<output>{{.topic = changelog, .key = "k", .value = "1"}});
  consumer waiting{test.transactional()};
  start(waiting);
  REQUIRE(test.log.shows("restoring from " + changelog));
  CHECK(waiting.snapshot().partitions.at(0).loading);
  waiting.stop();
  CHECK(waiting.wait() == 0);
  CHECK(test.log.count("revoked " + test.name) == 2);
  zombie.abort();
  count_to(200);
}

TEST_CASE("a consumer's end waits for a store that is slow to close") {
  struct slow_store final : state_store {
    explicit slow_store(std::atomic<int>& count) : open{count} { ++open; }
    ~slow_store() override {
      std::this_thread::sleep_for(std::chrono::milliseconds{500});
      --open;
    }
    std::string checkpoint() override { return {}; }
    std::optional<std::string> get(std::string_view /*key*/) override { return {}; }
    void write(std::span<const state_change> /*changes*/, std::string_view /*checkpoint*/) override {}
    void clear() override {}
    std::atomic<int>& open;
  };
  pipeline test;
  test.produce(1, 1, numbered);
  std::atomic<int> open = 0;
  consumer app{test.member().set("troupe.shutdown.timeout.ms", "600000")};
  const auto make = [&](const state_scope& /*any*/) { return std::make_unique<slow_store>(open); };
  app.route(test.name, test.forward(), {.state = {make, state_home::store}});
  app.start();
  REQUIRE(test.catches_up());
  CHECK(open == 1);
  app.stop();
  CHECK(app.wait() == 0);
  CHECK(open == 0);
}

TEST_CASE("transactions are refused where they cannot work, before any handler runs") {
  faulty_cluster embedded;
  embedded.produce(1);
  pipeline real;
  real.produce(1, 1, numbered);
  const bool on_kafka = GENERATE(false, true);
  consumer app{on_kafka ? real.transactional().set("transaction.timeout.ms", "86400000")
                        : embedded.member().set("troupe.transactions", "true")};
  std::atomic<int> calls = 0;
  app.route(on_kafka ? real.name : "in", [&](const record&) { ++calls; });
  app.start();
  CHECK(app.wait() == 1);
  CHECK_THAT(app.failure().value_or(""), ContainsSubstring(on_kafka ? "transaction.max.timeout.ms; lower it"
                                                                    : "the embedded broker only pretends"));
  CHECK(calls == 0);
}

}  // namespace troupe::test
