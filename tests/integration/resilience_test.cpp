// Async and batch handlers, retry topics, the breaker and the controls, with real threads and Apache Kafka.
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <troupe/json.hpp>

#include "support/catch.hpp"
#include "support/gate.hpp"
#include "support/records.hpp"
#include "support/scene.hpp"

namespace troupe::test {
namespace {

// Completions that some thread will finish.
class tray {
 public:
  void put(completion pending) {
    const std::lock_guard lock{mutex_};
    held_.push_back(std::move(pending));
  }
  std::vector<completion> take_all() {
    const std::lock_guard lock{mutex_};
    return std::exchange(held_, {});
  }
  [[nodiscard]] std::size_t size() const {
    const std::lock_guard lock{mutex_};
    return held_.size();
  }

 private:
  mutable std::mutex mutex_;
  std::vector<completion> held_;
};

}  // namespace

TEST_CASE("thousands of completions are in flight on two actors, and other threads finish them in key order") {
  scene test{3};
  const std::string out = test.name + "-out";
  test.cluster.create_topic(out);
  test.produce(9'000, 3'000, numbered);
  tray waiting;
  consumer app{test.member()};
  app.route(test.name, [&](const record&, completion pending) { waiting.put(std::move(pending)); },
            {.concurrency = 2, .in_flight = 2'500});
  app.start();
  REQUIRE(eventually([&] { return waiting.size() == 2'500; }));

  const auto finish_all = [&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::yield()) {
      for (const completion& each : waiting.take_all()) {
        each.context().emit(out, each.record().key(), each.record().value());
        each.finish();
      }
    }
  };
  const std::jthread first{finish_all};
  const std::jthread second{finish_all};
  REQUIRE(test.catches_up());

  std::map<std::string, std::vector<int>> by_key;
  for (const auto& each : test.cluster.read_topic(out)) by_key[*each.key].push_back(std::stoi(*each.value));
  CHECK(by_key.size() == 3'000);
  CHECK(std::ranges::all_of(
      by_key, [](const auto& key) { return key.second.size() == 3 && std::ranges::is_sorted(key.second); }));
}

TEST_CASE("a completion that is finished after its consumer is gone commits nothing") {
  scene test;
  test.produce(2, 2, numbered);
  tray waiting;
  {
    consumer app{test.member().set("troupe.shutdown.timeout.ms", "3000").set("troupe.drain.timeout.ms", "500")};
    app.route(test.name, [&](const record&, completion pending) { waiting.put(std::move(pending)); });
    app.start();
    REQUIRE(eventually([&] { return waiting.size() == 2; }));
  }
  for (const completion& each : waiting.take_all()) {
    CHECK(eventually([&] { return each.context().stop_token().stop_requested(); }));
    each.context().emit(test.name, "k", each.record().value());
    each.finish();
  }
  CHECK(test.lag() == 2);
}

TEST_CASE("batches of decoded records lose only those that do not decode or that throw") {
  scene test{3};
  test.produce(5'000, 100, [](int number) { return number == 1'234 ? "{" : numbered(number); });
  std::mutex mutex;
  std::multiset<int> written;
  consumer app{test.member()};
  const auto write = [&](std::span<const int> all) {
    if (std::ranges::count(all, 4'321) > 0) throw std::runtime_error{"constraint"};
    const std::lock_guard lock{mutex};
    written.insert(all.begin(), all.end());
  };
  app.route(test.name, json<int>(), write, {.concurrency = 4});
  app.start();
  REQUIRE(test.catches_up());

  std::set<std::string> dead;
  for (const auto& each : test.cluster.read_topic(test.dead_letters)) dead.insert(*each.value);
  CHECK(dead == std::set<std::string>{"{", "4321"});
  const std::lock_guard lock{mutex};
  CHECK(written.size() == 4'998);
  CHECK(std::set(written.begin(), written.end()).size() == 4'998);
}

TEST_CASE("max.poll.records bounds a batch") {
  scene test;
  test.produce(100, 100, numbered);
  std::atomic<std::size_t> largest = 0;
  consumer app{test.member().set("max.poll.records", "7")};
  app.route(test.name, [&](std::span<const record> all) { largest = std::max(largest.load(), all.size()); });
  app.start();
  REQUIRE(test.catches_up());
  CHECK(largest == 7);
}

TEST_CASE("retry topics are created, read from their start and survive a restart") {
  const std::string protocol = GENERATE("classic", "consumer");
  const bool by_pattern = GENERATE(false, true);
  CAPTURE(protocol, by_pattern);
  scene test{2};
  const auto tier = [&](int number) { return test.name + "-retry-" + numbered(number) + "-for-" + test.name; };
  test.produce(10, 10, numbered);
  for (const int partition : {0, 1}) test.cluster.commit(test.name, {test.name, partition}, {0, ""});
  const auto config = test.member().set("auto.offset.reset", "latest").set("group.protocol", protocol);
  const route_options options{.retry = {.attempts = 1}, .retry_topics = {200ms, 1s}};

  std::mutex mutex;
  std::map<std::string, std::vector<std::chrono::system_clock::time_point>> calls;
  const auto handle = [&](const record& given, context& ctx) {
    const std::lock_guard lock{mutex};
    calls[std::string{given.value()}].push_back(std::chrono::system_clock::now());
    return ctx.attempt() == 3 && given.topic() == test.name ? done : retry("busy");
  };
  const auto declare = [&](consumer& app) {
    by_pattern ? app.route(pattern{test.name + ".*"}, handle, options) : app.route(test.name, handle, options);
  };
  {
    consumer app{config};
    declare(app);
    if (!by_pattern) app.pause(tier(1), 0);
    app.start();
    REQUIRE(test.catches_up());
  }
  consumer app{config};
  declare(app);
  app.start();
  REQUIRE(eventually([&] {
    const std::lock_guard lock{mutex};
    return std::ranges::count_if(calls, [](const auto& each) { return each.second.size() >= 3; }) == 10;
  }));
  app.stop();
  REQUIRE(app.wait() == 0);

  for (const auto& [value, times] : calls) {
    CHECK((times.size() == 3 && times[1] - times[0] >= 200ms && times[2] - times[1] >= 1s));
  }
  CHECK(test.log.count("a topic does not exist") == 0);
  CHECK(test.cluster.end_offsets(tier(2)).size() == 2);
  CHECK(test.cluster.topic_config(tier(1)).at("retention.ms") == "-1");
  CHECK(!test.cluster.describe().topics.contains(test.dead_letters));
}

TEST_CASE("a running route takes up a retry topic that appears, from its start") {
  const std::string protocol = GENERATE("classic", "consumer");
  const bool by_pattern = GENERATE(false, true);
  CAPTURE(protocol, by_pattern);
  scene test;
  test.cluster.commit(test.name, {test.name, 0}, {0, ""});
  test.produce(1, 1, numbered);
  std::atomic<int> calls = 0;
  const auto count = [&](const record&) { ++calls; };
  consumer app{test.member().set("auto.offset.reset", GENERATE("latest", "error")).set("group.protocol", protocol)};
  by_pattern ? app.route(pattern{test.name + "(-retry-0.*)?"}, count) : app.route(test.name, count);
  app.start();
  REQUIRE(test.catches_up());

  const std::string replays = test.name + "-retry-0-for-" + test.name;
  test.cluster.produce(std::vector<output>{{replays, "k", "v"}});
  CHECK(commits(test.cluster, test.name, {replays, 0}, 1));
  CHECK(calls == 2);
}

TEST_CASE("a static member that restarts finds a retry topic that is new, even one of a tier that it lacks") {
  scene test;
  test.produce(1, 1, numbered);
  const auto config = test.member().set("group.instance.id", "only").set("session.timeout.ms", "300000");
  const std::string tier = test.name + "-retry-3-for-" + test.name;
  for (const bool restarted : {false, true}) {
    if (restarted) test.cluster.produce(std::vector<output>{{tier, "k", "v"}});
    consumer app{config};
    app.route(test.name, [](const record&) {});
    app.start();
    CHECK(commits(test.cluster, test.name, {restarted ? tier : test.name, 0}, 1));
  }
}

TEST_CASE("an outage that throws opens the breaker, costs no dead letter, and ends by itself") {
  scene test{6};
  test.produce(20'000, 1'000, numbered);
  std::atomic<int> calls = 0;
  std::atomic<int> failures = 0;
  std::atomic<bool> recovered = false;
  consumer app{test.member()};
  const auto handle = [&](const record&) {
    if (++calls < 5'000 || recovered) return;
    ++failures;
    throw std::runtime_error{"no connection"};
  };
  app.route(test.name, handle, {.concurrency = 64});
  app.start();
  REQUIRE(test.log.shows("circuit breaker is open"));
  const auto is = [&](breaker_state wanted) {
    return eventually([&] { return app.snapshot().routes.at(0).breaker == wanted; });
  };
  REQUIRE(is(breaker_state::open));
  // More probes than a record has attempts.
  for (int probe = 0; probe < 4; ++probe)
    REQUIRE(eventually([&, so_far = failures.load()] { return failures > so_far; }));
  recovered = true;
  REQUIRE(test.catches_up());
  CHECK(is(breaker_state::closed));
  CHECK(failures < 300);
  CHECK(!test.cluster.describe().topics.contains(test.dead_letters));
}

TEST_CASE("a pause from before the start survives a rebalance that hands the partition back") {
  scene test{2};
  test.produce(100, 100, numbered);
  std::atomic<int> paused_calls = 0;
  consumer app{test.member().set("partition.assignment.strategy", "range")};
  app.route(test.name, [&](const record& given) { paused_calls += given.partition(); });
  app.pause(test.name, 1);
  app.send_to_dead_letters(test.name, 1, 0);
  app.start();
  CHECK(test.log.shows("send_to_dead_letters is ignored before the start"));
  const std::vector<std::int64_t> ends = test.cluster.end_offsets(test.name);
  REQUIRE(commits(test.cluster, test.name, {test.name, 0}, ends[0]));
  {
    consumer visitor{test.member().set("partition.assignment.strategy", "range")};
    visitor.route(test.name, [](const record&) {});
    visitor.pause(test.name);
    visitor.start();
    REQUIRE(eventually([&] { return visitor.snapshot().partitions.size() == 1; }));
  }
  REQUIRE(eventually([&] {
    const snapshot now = app.snapshot();
    return now.partitions.size() == 2 && std::cmp_equal(now.partitions[1].held_records, ends[1]);
  }));
  CHECK(paused_calls == 0);
  app.resume(test.name, 1);
  CHECK(test.catches_up());
}

TEST_CASE("one process runs several groups, and one that hangs or stops leaves the other alone") {
  scene test{2};
  test.produce(1'000, 100, numbered);
  gate door;
  consumer hung{test.member().set("group.id", test.name + "-other")};
  hung.route(test.name, [&](const record&, context& ctx) { door.pass(ctx.stop_token()); }, {.concurrency = 4});
  hung.start();
  REQUIRE(eventually([&] { return door.arrivals() > 0; }));

  consumer app{test.member()};
  app.route(test.name, [](const record&) {});
  app.start();
  REQUIRE(test.catches_up());
  hung.stop();
  door.open();
  CHECK(hung.wait() == 0);
  test.produce(1'000, 100, numbered);
  CHECK(test.catches_up());
}

}  // namespace troupe::test
