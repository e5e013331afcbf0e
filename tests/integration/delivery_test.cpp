// Outputs, dead letters, fetching and commits on Apache Kafka.
#include <fmt/format.h>

#include <atomic>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "support/catch.hpp"
#include "support/guest.hpp"
#include "support/process.hpp"
#include "support/records.hpp"
#include "support/scene.hpp"

namespace troupe::test {
namespace {

using namespace std::string_literals;

bool reports(const consumer& app, const std::string& text) {
  return eventually([&] {
    const snapshot now = app.snapshot();
    return !now.partitions.empty() && now.partitions[0].waiting_for.find(text) != std::string::npos;
  });
}

}  // namespace

TEST_CASE("outputs keep their nulls, headers, partition and time, and keys land where Java's do") {
  scene test;
  const std::string out = test.name + "-out";
  test.cluster.create_topic(out, 10);
  test.produce(1, 1, plain);
  const std::vector<header> headers{{"a", "\0"s}, {"a", ""}, {"b", std::nullopt}};
  const timestamp time = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now() - 1h);
  consumer app{test.member()};
  app.route(test.name, [&](const record&, context& ctx) {
    ctx.emit({out, std::nullopt, std::nullopt, headers, 0, time});
    ctx.emit({.topic = out, .key = "", .value = "", .partition = 1});
    ctx.emit(out, "foobar", "v");  // Java's murmur2 gives -790332482, and so partition 6 of 10.
  });
  app.start();
  REQUIRE(test.catches_up());

  const auto written = test.cluster.read_topic(out);
  REQUIRE(written.size() == 3);
  CHECK((written[0].partition == 0 && !written[0].key && !written[0].value && written[0].timestamp == time));
  CHECK(written[0].headers == headers);
  CHECK((written[1].partition == 1 && written[1].key == "" && written[1].value == ""));
  CHECK(written[2].partition == 6);
}

TEST_CASE("a missing dead-letter topic is created with unlimited retention, and gets records byte for byte") {
  scene test{3};
  const std::vector<header> headers{{"trace", "\0\xff"s}, {"empty", ""}, {"none", std::nullopt}};
  test.cluster.produce(
      std::vector<output>{{test.name, std::nullopt, "", headers, 1}, {test.name, "\0"s, std::nullopt, {}, 2}});
  consumer app{test.member()};
  app.route(test.name, [](const record& r) { return reject(std::string{r.header("trace").value_or("no trace")}); });
  app.start();
  REQUIRE(test.catches_up());

  CHECK(test.cluster.topic_config(test.dead_letters).at("retention.ms") == "-1");
  const auto letters = test.cluster.read_topic(test.dead_letters);
  REQUIRE(letters.size() == 2);
  CHECK((letters[0].partition == 1 && !letters[0].key && letters[0].value == ""));
  CHECK(std::vector(letters[0].headers.begin(), letters[0].headers.begin() + 3) == headers);
  CHECK((letters[1].partition == 2 && letters[1].key == "\0"s && !letters[1].value));
  CHECK(letters[1].headers.back() == header{"kafka_dlt-exception-message", "no trace"});
}

TEST_CASE("a dead-letter topic that cannot be created blocks its record and says why, until the topic exists") {
  scene test;
  allow_guest(right::read, test.name);
  allow_guest(right::write, test.name);
  test.produce(3, 3, plain);
  consumer app{as_guest(test.member(kafka_sasl_bootstrap()))};
  app.route(test.name, [](const record& r) { return r.offset() == 1 ? reject("bad") : done; });
  app.start();
  REQUIRE(reports(app, test.dead_letters + " is missing and cannot be created"));
  CHECK(reports(app, "grant this user CREATE"));
  REQUIRE(eventually([&] { return test.lag() == 2; }));

  test.cluster.create_topic(test.dead_letters);
  REQUIRE(test.catches_up());
  CHECK(test.cluster.read_topic(test.dead_letters).size() == 1);
}

TEST_CASE("a dead letter that is too large loses its error text, and otherwise blocks and says why") {
  scene test;
  test.cluster.create_topic(test.dead_letters, 1, {{"max.message.bytes", "10000"}});
  test.produce(2, 2, [](int number) { return noise(number == 0 ? 9'300 : 9'950); });
  consumer app{test.member().set("troupe.shutdown.timeout.ms", "1000")};
  app.route(test.name, [](const record&) { return reject(noise(20'000).substr(19'100)); });
  app.start();
  REQUIRE(eventually([&] { return test.lag() == 1; }));
  CHECK(reports(app, fmt::format("cannot be written to {}: it is too large", test.dead_letters)));

  const auto letters = test.cluster.read_topic(test.dead_letters);
  REQUIRE(letters.size() == 1);
  CHECK(letters[0].value->size() == 9'300);
  CHECK(letters[0].headers.back() == header{"kafka_dlt-exception-message", ""});
}

TEST_CASE("the largest record that a topic takes fits the dead-letter topic that Troupe creates") {
  scene test{1, {{"max.message.bytes", "3000000"}}};
  kafka::cluster_client{kafka::properties{{"bootstrap.servers", kafka_bootstrap()}, {"message.max.bytes", "4000000"}}}
      .produce(std::vector<output>{{.topic = test.name, .value = std::string(2'999'900, 'v')}});
  consumer app{test.member()};
  app.route(test.name, [](const record&) { return reject("too long to read"); });
  app.start();
  REQUIRE(test.catches_up());
  CHECK(test.cluster.read_topic(test.dead_letters).at(0).headers.back().value == "too long to read");
}

TEST_CASE("with a small mailbox and a slow handler, what is fetched stays within a tenth of what is consumed",
          "[heavy]") {
  scene test{2};
  constexpr int count = 50'000;
  test.produce(count, 100, [](int) { return std::string(1'000, 'v'); });
  consumer app{test.member().set("troupe.budget.records", "50").set("debug", "fetch")};
  app.route(test.name, [](const record&) { std::this_thread::sleep_for(100us); });
  app.start();
  REQUIRE(test.catches_up());

  int fetched = 0;  // librdkafka logs "Enqueue 17 message(s)" for each part of a fetch that it keeps.
  for (const std::string& line : test.log.lines()) {
    if (const auto at = line.find("Enqueue "); at != std::string::npos) fetched += std::stoi(line.substr(at + 8));
  }
  CHECK(fetched >= count);
  CHECK(fetched <= count * 11 / 10);
}

TEST_CASE("partitions that gave up their prefetch go on where they were", "[heavy]") {
  scene test{60};
  constexpr int count = 120'000;
  test.produce(count, 6'000, [](int) { return std::string(1'000, 'v'); });
  std::atomic<bool> up = false;
  std::atomic<int> handled = 0;
  consumer app{test.member().set("troupe.budget.bytes", "8000000").set("debug", "topic")};
  const auto handle = [&](const record&) { return up ? (++handled, done) : unavailable("down"); };
  app.route(test.name, handle, {.retry = {.backoff = {10ms, 10ms}}});
  app.start();
  REQUIRE(test.log.shows("Stopping fetch for " + test.name));
  up = true;
  REQUIRE(test.catches_up());
  CHECK(handled == count);
}

TEST_CASE("a waiting partition gives up a prefetch that is large only by its headers") {
  scene test;
  test.cluster.produce(
      std::vector<output>(1'500, {.topic = test.name, .value = "v", .headers = {{"h", std::string(50'000, 'h')}}}));
  consumer app{test.member().set("troupe.budget.bytes", "1000000").set("debug", "topic")};
  app.route(test.name, [](const record&) { return unavailable("down"); });
  app.start();
  CHECK(eventually([&] { return test.log.count("Stopping fetch for " + test.name) > 0; },
                   25s));  // After 30 s any would be paused.
}

TEST_CASE("full commit metadata is accepted by the broker, and a restart repeats nothing") {
  scene test;
  constexpr int count = 14'000;
  test.produce(count, count, plain);
  std::atomic<int> handled = 0;
  for (const bool healthy : {false, true}) {
    consumer app{test.member()};
    app.route(test.name,
              [&](const record& r) { return healthy || r.offset() % 2 == 1 ? (++handled, done) : retry("later", 2s); },
              {.retry = {.attempts = 1'000}});
    app.start();
    REQUIRE(eventually([&] { return healthy ? test.lag() == 0 : handled >= 5'000; }));
  }
  CHECK(handled == count);
}

TEST_CASE("transaction markers leave no lag") {
  scene test;
  std::ofstream{test.directory / "input"} << "one\ntwo\n";
  run({"kcat", "-P", "-b", kafka_bootstrap(), "-t", test.name, "-X", "transactional.id=" + test.name, "-l",
       test.directory / "input"},
      test.directory);
  REQUIRE(eventually([&] { return test.cluster.end_offsets(test.name)[0] == 3; }));
  std::atomic<int> handled = 0;
  consumer app{test.member()};
  app.route(test.name, [&](const record&) { ++handled; });
  app.start();
  REQUIRE(test.catches_up());
  CHECK(handled == 2);
}

TEST_CASE("a pattern takes new topics and never its own dead letters, and observers see partitions come and go") {
  scene test;
  test.produce(1, 1, plain);
  std::mutex mutex;
  std::vector<std::string> seen;
  const auto note = [&](std::string line) {
    const std::lock_guard lock{mutex};
    seen.push_back(std::move(line));
  };
  consumer app{test.member().set("topic.metadata.refresh.interval.ms", "200")};
  app.route(pattern{test.name + ".*"},
            [&](const record& r) { return note("read " + std::string{r.topic()}), reject("no"); });
  for (const auto& [verb, observe] : {std::pair{"+", &consumer::on_assigned}, {"-", &consumer::on_revoked}}) {
    (app.*observe)([&, verb = verb](std::span<const topic_partition> partitions) {
      for (const topic_partition& each : partitions) note(verb + each.topic);
    });
  }
  app.start();
  REQUIRE(test.catches_up());
  const std::string later = test.name + "-later";
  test.cluster.create_topic(later);
  test.cluster.produce(std::vector<output>{{.topic = later}});
  REQUIRE(commits(test.cluster, test.name, {later, 0}, 1));
  app.stop();
  CHECK(app.wait() == 0);
  CHECK(std::set(seen.begin(), seen.end()) ==
        std::set{"+" + test.name, "+" + later, "read " + test.name, "read " + later, "-" + test.name, "-" + later});
}

}  // namespace troupe::test
