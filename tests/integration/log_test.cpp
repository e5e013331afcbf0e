// Logs that change under a consumer on Apache Kafka: cut, compacted, damaged, deleted and made anew.
#include <fmt/format.h>

#include <atomic>
#include <set>

#include "core/offsets/progress.hpp"
#include "kafka/consumer/log_ids.hpp"
#include "support/admin.hpp"
#include "support/catch.hpp"
#include "support/records.hpp"
#include "support/scene.hpp"
#include "support/segment.hpp"
#include "support/witness.hpp"

namespace troupe::test {
namespace {

using Catch::Matchers::ContainsSubstring;

bool counts_resets(const consumer& app, std::uint64_t resets, std::uint64_t skipped) {
  return eventually([&] {
    const snapshot now = app.snapshot();
    return !now.partitions.empty() && now.partitions[0].offset_resets == resets &&
           now.partitions[0].offsets_skipped == skipped;
  });
}

void make_anew(scene& test, int records, int partitions = 1) {
  test.cluster.delete_topic(test.name);
  test.cluster = kafka::cluster_client{kafka_bootstrap()};  // The old one remembers the old topic.
  test.cluster.create_topic(test.name, partitions);
  test.produce(records, records, [](int number) { return fmt::format("new {}", number); });
}

}  // namespace

TEST_CASE("records that retention deleted unread are logged and counted, and the reset policy applies") {
  const auto [policy, skipped] = GENERATE(table<std::string, int>({{"earliest", 30}, {"latest", 90}, {"error", 0}}));
  CAPTURE(policy);
  scene test;
  test.produce(100, 1, plain);
  test.cluster.commit(test.name, {test.name, 0}, {10, ""});
  delete_records_before({test.name, 0}, 40);
  std::atomic<int> handled = 0;
  consumer app{test.member().set("auto.offset.reset", policy)};
  app.route(test.name, [&](const record&) { ++handled; });
  app.start();
  if (policy == "error") {
    CHECK(app.wait() == 1);
    CHECK_THAT(app.failure().value_or(""), ContainsSubstring("auto.offset.reset"));
    CHECK(test.lag() == 90);
    return;
  }
  REQUIRE(test.catches_up());
  CHECK(handled == 90 - skipped);
  CHECK(test.log.count(fmt::format("skips {} offsets, to {}", skipped, 10 + skipped)) == 1);
  CHECK(counts_resets(app, 1, static_cast<std::uint64_t>(skipped)));
}

TEST_CASE("a batch that cannot be read holds its partition until it can, and no other") {
  // In a batch, the format's number is at byte 16 and the checksum follows. Its first value is at 69.
  const auto [sound, damaged_byte] = GENERATE(table<int, unsigned>({{0, 16}, {10, 16}, {10, 17}, {10, 70}}));
  CAPTURE(sound, damaged_byte);
  scene test;
  scene other;
  const std::filesystem::path segment = first_segment(test.name);
  REQUIRE(eventually([&] { return exists(segment); }));
  test.produce(sound, 1, plain);
  const std::uintmax_t position = file_size(segment) + damaged_byte;
  test.produce(10, 1, plain);
  test.produce(10, 1, plain);
  flip_a_bit(segment, position);

  std::atomic<int> handled = 0;
  consumer app{test.member()};
  app.route(test.name, [&](const record&) { ++handled; });
  app.route(other.name, [](const record&) {});
  app.start();
  const std::string complaint = fmt::format("[0]@{}: the batch here cannot be read", sound);
  REQUIRE(eventually([&] { return test.log.count(complaint) >= 2; }));
  other.produce(5, 1, plain);
  REQUIRE(commits(test.cluster, test.name, {other.name, 0}, 5));
  CHECK(eventually([&, before = sound] { return handled == before; }));
  CHECK(test.lag() == 20);

  flip_a_bit(segment, position);
  REQUIRE(test.catches_up());
  CHECK(handled == sound + 20);
}

TEST_CASE("a committed offset beyond the end of the log follows the reset policy") {
  scene test;
  test.produce(5, 1, plain);
  test.cluster.commit(test.name, {test.name, 0}, {1'000, ""});
  const std::string policy = GENERATE("earliest", "error");
  std::atomic<int> handled = 0;
  consumer app{test.member().set("auto.offset.reset", policy)};
  app.route(test.name, [&](const record&) { ++handled; });
  app.start();
  if (policy == "error") {
    CHECK(app.wait() == 1);
    CHECK_THAT(app.failure().value_or(""), ContainsSubstring("auto.offset.reset"));
  } else {
    REQUIRE(test.catches_up());
    CHECK(handled == 5);
    CHECK(test.log.count("goes back 1000 offsets, to 0") == 1);
    CHECK(counts_resets(app, 1, 0));
  }
}

TEST_CASE("the commit moves past an unfinished offset that was compacted away") {
  scene test{1, {{"cleanup.policy", "compact"}, {"segment.ms", "100"}, {"min.cleanable.dirty.ratio", "0"}}};
  const auto write = [&](const char* key) { test.cluster.produce(std::vector<output>{{test.name, key, key}}); };
  for (const char* key : {"first", "stuck", "third"}) write(key);
  {
    consumer app{test.member()};
    app.route(test.name, [](const record& r) { return r.key() == "stuck" ? retry("later", 1h) : done; });
    app.start();
    REQUIRE(eventually([&] {
      const auto found = test.cluster.committed(test.name, test.name)[0];
      return found && core::from_metadata(found->offset, found->metadata).state.covers(2);
    }));
  }
  write("stuck");
  REQUIRE(eventually([&] {
    write("filler");  // Only a segment that is closed gets compacted.
    return test.cluster.read_topic(test.name).at(1).offset == 2;
  }));

  witness calls;
  consumer app{test.member()};
  app.route(test.name, calls.handler());
  app.start();
  REQUIRE(test.catches_up());
  CHECK(calls.seen() == std::set<std::string>{"stuck", "filler"});
  CHECK(test.log.count("out of range") == 0);
}

TEST_CASE("old progress is never applied to a topic that is made anew under a running consumer") {
  const auto [key, value] = GENERATE(table<std::string, std::string>({{"auto.offset.reset", "latest"},
                                                                      {"partition.assignment.strategy", "range"},
                                                                      {"topic.metadata.refresh.interval.ms", "100"},
                                                                      {"group.protocol", "consumer"}}));
  const int records = GENERATE(4, 30);
  CAPTURE(key, records);
  scene test;
  test.produce(10, 10, [](int) { return "old"; });
  test.cluster.commit(test.name, {test.name, 0}, {0, ""});
  witness calls;
  consumer app{test.member().set(key, value)};
  // The record that is stuck makes the metadata say that offsets 3 to 9 are finished.
  app.route(test.name, [note = calls.handler()](const record& r) {
    if (r.value() != "old") note(r);
    return r.value() == "old" && r.offset() == 2 ? retry("later", 1h) : done;
  });
  app.start();
  REQUIRE(commits(test.cluster, test.name, {test.name, 0}, 2));
  make_anew(test, records);
  CHECK(eventually([&] { return std::ssize(calls.seen()) == records; }));
  CHECK(test.catches_up());
}

TEST_CASE("a static member reads all of a topic that is made anew with more partitions or fewer") {
  scene test{2};
  test.produce(10, 10, plain);
  witness calls;
  settings config = test.member().set("group.instance.id", "only");
  consumer app{config.set("session.timeout.ms", "3000").set("heartbeat.interval.ms", "200")};
  app.route(test.name, calls.handler());
  app.start();
  REQUIRE(test.catches_up());
  make_anew(test, 100, GENERATE(1, 4));
  CHECK(eventually([&] { return calls.seen().size() == 101; }));
  CHECK(test.catches_up());
}

TEST_CASE("a new topic is noticed though its id could not be had at the assignment") {
  const core::log_id old = core::log_id::of("cluster", "old");
  kafka::log_register logs;
  core::assignment read{{"in", 0}, 0, 7, core::to_metadata({.next = 7, .log = old}), 1};
  CHECK_FALSE(logs.correct(read));
  CHECK(logs.update({{{"in", core::log_id::of("cluster", "new")}}}) == std::set<std::string>{"in"});
  if (GENERATE(false, true)) read.metadata.clear();  // From a member that knew no id.
  CHECK(logs.correct(read));
  CHECK(read.committed == 0);
}

TEST_CASE("a commit that belongs to an earlier topic of the same name is not applied") {
  scene test;
  test.produce(10, 1, plain);
  const auto consume = [&](const auto& handler) {
    consumer app{test.member()};
    app.route(test.name, handler);
    app.start();
    REQUIRE(test.catches_up());
  };
  consume([](const record&) {});
  const kafka::committed_offset stale = test.cluster.committed(test.name, test.name)[0].value();
  make_anew(test, 30);
  test.cluster.commit(test.name, {test.name, 0}, stale);  // As a member does that has not noticed yet.
  witness calls;
  consume(calls.handler());
  CHECK(calls.seen().size() == 30);
  CHECK(test.log.count("the topic was made anew, so it starts at offset 0") == 1);
}

TEST_CASE("a topic that is deleted does not hold back the others") {
  scene test;
  const std::string doomed = test.name + "-doomed";
  test.cluster.create_topic(doomed);
  test.cluster.produce(std::vector<output>{{.topic = doomed}});
  consumer app{test.member().set("session.timeout.ms", "3000").set("heartbeat.interval.ms", "200")};
  for (const std::string& topic : {test.name, doomed}) app.route(topic, [](const record&) {});
  app.start();
  REQUIRE(commits(test.cluster, test.name, {doomed, 0}, 1));
  test.cluster.delete_topic(doomed);
  // Each round takes a commit interval or more, so together they outlast the lease.
  for (int round = 0; round < 50; ++round) {
    test.produce(1, 1, plain);
    REQUIRE(test.catches_up());
  }
}

}  // namespace troupe::test
