// What a consumer says and does when the cluster is not as it should be.
#include <atomic>
#include <mutex>

#include "actors/director/messages.hpp"
#include "core/plan/consumer_access.hpp"
#include "support/catch.hpp"
#include "support/faulty_cluster.hpp"
#include "support/guest.hpp"
#include "support/records.hpp"

namespace troupe::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using kafka::broker_error;
using kafka::request;

}  // namespace

TEST_CASE("a member that may not join its group waits for the right, under either protocol") {
  scene test;
  const std::string group = "g" + test.name;
  test.produce(1, 1, numbered);
  allow_guest(right::read, test.name);
  settings config = as_guest(test.member(kafka_sasl_bootstrap()));
  consumer app{config.set("group.id", group).set("group.protocol", GENERATE("classic", "consumer"))};
  app.route(test.name, ignore);
  app.start();
  REQUIRE(test.log.shows("grant it READ on the group"));
  allow_guest(right::read, group);
  CHECK(commits(test.cluster, group, {test.name, 0}, 1));
  CHECK(!app.failure());
}

TEST_CASE("a pattern that matches everything leaves Kafka's own topics out") {
  scene test;
  test.produce(1, 1, numbered);
  allow_guest(right::read, test.name);
  allow_guest(right::read, "__");
  consumer app{as_guest(test.member(kafka_sasl_bootstrap()))};
  app.route(pattern{".*(" + test.name + "|consumer_offsets)"}, ignore);
  app.start();
  REQUIRE(test.catches_up());
  for (const partition_snapshot& each : app.snapshot().partitions) CHECK(each.source.topic == test.name);
}

TEST_CASE("a missing topic gives one message, and is consumed once it exists") {
  scene test;
  const std::string missing = test.name + "-missing";
  std::atomic<int> handled = 0;
  consumer app{test.member().set("topic.metadata.refresh.interval.ms", "100")};
  app.route(missing, [&](const record&) { ++handled; });
  app.start();
  REQUIRE(test.log.shows("a topic does not exist"));
  test.cluster.create_topic(missing);
  test.cluster.produce(std::vector<output>{{.topic = missing}});
  REQUIRE(eventually([&] { return handled == 1; }));
  CHECK(test.log.count("a topic does not exist") == 1);
}

TEST_CASE("a wrong password gives one message, and is never logged") {
  scene test;
  consumer app{as_guest(test.member(kafka_sasl_bootstrap()), "hunter2-wrong")
                   .set("debug", "all")
                   .set("reconnect.backoff.max.ms", "100")};
  app.route(test.name, ignore);
  app.start();
  REQUIRE(eventually([&] { return test.log.count("Send SASL Kafka frame") >= 3; }));
  REQUIRE(test.log.shows("the login failed"));
  CHECK(test.log.count("the login failed") == 1);
  CHECK(test.log.count("hunter2") == 0);
}

TEST_CASE("a user with no rights is told what to grant") {
  scene test;
  consumer app{as_guest(test.member(kafka_sasl_bootstrap()))};
  app.route(test.name, ignore);
  app.start();
  CHECK(test.log.shows("this user may not join the group: grant it READ"));
}

TEST_CASE("a fenced member stops with a failure that names the cause") {
  scene test;
  const settings twin = test.member().set("group.instance.id", "twin");
  consumer first{twin};
  consumer second{twin};
  first.route(test.name, ignore);
  second.route(test.name, ignore);
  first.start();
  REQUIRE(test.log.shows("assigned"));
  second.start();
  CHECK(first.wait() == 1);
  CHECK_THAT(first.failure().value_or(""), ContainsSubstring("another has the same group.instance.id"));
}

TEST_CASE("mistakes in settings and routes are reported together, before connecting") {
  const log_capture log;
  consumer app{log.member_of("group", "127.0.0.1:1").set("enable.auto.commit", "true")};
  app.route("in", ignore, {.concurrency = 0});
  CHECK(app.run() == 2);
  CHECK(log.count("enable.auto.commit") == 1);
  CHECK(log.count("concurrency is 0") == 1);
}

TEST_CASE("a root that fails leaves the group, and run returns 1 with the causes") {
  scene test;
  test.produce(2, 1, [](int) { return "v"; });
  consumer app{test.member(), one_for_one({.restarts = 0})};
  const auto handle = [](const record& r) {
    if (r.offset() == 1) throw std::logic_error{"corrupt"};
  };
  app.route(test.name, handle, {.on_error = errors().on<std::logic_error>(directive::escalate)});
  CHECK(app.run() == 1);
  CHECK_THAT(app.failure().value_or(""), ContainsSubstring("app gave up") && ContainsSubstring("corrupt"));
  CHECK(test.lag() == 1);
  CHECK_NOTHROW(test.cluster.commit(test.name, {test.name, 0}, {1, ""}));  // Only a group with no member allows it.
}

TEST_CASE("a fault in the director ends the consumer with a failure") {
  scene test;
  test.produce(1, 1, [](int) { return "value"; });
  consumer app{test.member()};
  app.route(test.name, [](const record&) {});
  app.start();
  REQUIRE(test.catches_up());
  detail::consumer_access::plan(app)->actors.send(core::registered::director, core::controls_wanted{99});
  REQUIRE(eventually([&] { return app.failure().has_value(); }));
  CHECK(app.wait() == 1);
  CHECK_THAT(app.failure().value_or(""), ContainsSubstring("a fault in Troupe"));
}

TEST_CASE("an outage gives one message and is waited out, outputs included") {
  faulty_cluster test;
  test.produce(1);
  consumer app{test.member().set("reconnect.backoff.max.ms", "100").set("debug", "broker")};
  std::once_flag outage;
  app.route("in", [&](const record&, context& ctx) {
    std::call_once(outage, [&] { test.broker.down(); });
    ctx.emit("out", "k", "v");
  });
  app.start();
  REQUIRE(eventually([&] { return test.log.count("Connection refused") >= 10; }));
  test.broker.up();
  REQUIRE(test.commits(1));
  CHECK_FALSE(test.cluster.read_topic("out").empty());
  CHECK(test.log.count("cannot reach a broker") == 1);
}

TEST_CASE("shutdown ends while the brokers are down") {
  faulty_cluster test;
  test.produce(1);
  consumer app{test.member().set("session.timeout.ms", "200000").set("troupe.shutdown.timeout.ms", "2000")};
  app.route("in", ignore);
  app.start();
  REQUIRE(test.commits(1));
  test.broker.down();
  app.stop();
  CHECK(app.wait() == 0);
  CHECK(test.log.count("the last commit did not succeed in time") == 1);
  test.broker.up();
}

TEST_CASE("a commit that the broker refuses is sent again, and nothing is fatal") {
  faulty_cluster test;
  const broker_error error = GENERATE(broker_error::rebalance_in_progress, broker_error::offset_metadata_too_large);
  test.produce(3);
  consumer app{test.member()};
  app.route("in", ignore);
  test.broker.push_errors(request::offset_commit, error, 5);
  app.start();
  REQUIRE(test.commits(3));
  CHECK(test.log.count("a commit will be sent again") == 1);
  app.stop();
  CHECK(app.wait() == 0);
}

TEST_CASE("outputs are written after the broker has refused them, even with an error that ends the producer") {
  faulty_cluster test;
  const auto out_of_order_sequence = static_cast<broker_error>(45);
  const broker_error error = GENERATE_COPY(broker_error::topic_authorization_failed, out_of_order_sequence);
  test.produce(20);
  test.broker.create_topic("out");
  test.broker.push_errors(request::produce, error, 2);
  consumer app{test.member()};
  app.route("in", [](const record& r, context& ctx) { ctx.emit("out", "k", std::to_string(r.offset())); });
  app.start();
  REQUIRE(test.commits(20));
  std::vector<int> last_copies;
  for (const kafka::stored_record& each : test.cluster.read_topic("out")) {
    std::erase(last_copies, std::stoi(*each.value));
    last_copies.push_back(std::stoi(*each.value));
  }
  CHECK(last_copies.size() == 20);
  CHECK(std::ranges::is_sorted(last_copies));
}

// A broker takes any batch as a producer's first, and librdkafka then reports the one before as written.
TEST_CASE("an output is not lost when a leader refuses a producer's first batch and takes its second") {
  faulty_cluster test;
  test.broker.create_topic("out", 2);
  test.produce(1);
  consumer app{test.member().set("batch.num.messages", "1")};
  app.route("in", [&](const record& given, context& ctx) {
    // Until the topic's limits are known, a lane sends one output at a time.
    if (given.offset() == 0) return ctx.emit({"out", "key", "elsewhere", {}, 0});
    test.broker.push_errors(request::produce, broker_error::not_leader);
    test.broker.set_latency(100ms);  // Both are on their way before either is answered.
    for (const char* value : {"first", "second"}) ctx.emit({"out", "key", value, {}, 1});
  });
  app.start();
  REQUIRE(test.commits(1));
  test.produce(1);
  REQUIRE(test.commits(2));
  std::vector<std::string> written;
  for (const kafka::stored_record& each : test.cluster.read_topic("out")) written.push_back(each.value.value());
  CHECK(written == std::vector<std::string>{"elsewhere", "second", "first", "second"});
}

}  // namespace troupe::test
