// Members that join, leave and lose their place, under each group protocol.
#include <fmt/format.h>

#include <atomic>
#include <csignal>
#include <deque>
#include <thread>

#include "support/admin.hpp"
#include "support/catch.hpp"
#include "support/faulty_cluster.hpp"
#include "support/gate.hpp"
#include "support/records.hpp"
#include "support/scribe.hpp"

namespace troupe::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using kafka::broker_error;
using kafka::request;
using setting = std::pair<std::string, std::string>;

// Eager, cooperative and KIP-848.
setting each_protocol() {
  return GENERATE(setting{"partition.assignment.strategy", "range"},
                  setting{"partition.assignment.strategy", "cooperative-sticky"},
                  setting{"group.protocol", "consumer"});
}

settings member_with(const scene& test, const setting& protocol) {
  settings config = test.member();
  if (protocol.second != "consumer") config.set("heartbeat.interval.ms", "200");
  return config.set(protocol.first, protocol.second).set("topic.metadata.refresh.interval.ms", "200");
}

// Its revokes wait for as long as a test lasts, and show in the log.
settings patient_member_with(const scene& test, const setting& protocol) {
  settings config = member_with(test, protocol).set("debug", "cgrp,metadata");
  return config.set("troupe.drain.timeout.ms", "200000").set("troupe.shutdown.timeout.ms", "280000");
}

auto waiting_at(gate& door) {
  return [&door](const record&, context& ctx) { return door.pass(ctx.stop_token()) ? done : retry("stopped"); };
}

// A new client, since an old one may not know of new partitions yet.
void produce_to_each(const std::string& topic, int partitions) {
  std::vector<output> records;
  records.reserve(static_cast<std::size_t>(partitions));
  for (int number = 0; number < partitions; ++number) records.push_back({.topic = topic, .partition = number});
  kafka::cluster_client{kafka_bootstrap()}.produce(records);
}

}  // namespace

TEST_CASE("a lost partition's running handler is asked to stop, and its record runs again") {
  faulty_cluster test;
  test.produce(1);
  std::atomic<int> calls = 0;
  std::atomic<int> losses = 0;
  consumer app{test.member()};
  app.on_lost([&](std::span<const topic_partition>) { ++losses; });
  app.route("in", [&](const record&, context& ctx) {
    if (++calls > 1) return;
    test.broker.push_errors(request::heartbeat, broker_error::illegal_generation);
    while (!ctx.stop_token().stop_requested()) std::this_thread::sleep_for(1ms);
  });
  app.start();
  REQUIRE(test.commits(1));
  CHECK(calls == 2);
  CHECK(eventually([&] { return losses == 1; }));
}

TEST_CASE("a member that was frozen past its session stops its calls, and the new owner's progress stands") {
  scene test;
  test.produce(2, 2, [](int number) { return number == 0 ? "fine" : "hang-once"; });
  const strings session{"-X", "session.timeout.ms=2000", "-X", "heartbeat.interval.ms=200"};
  process zombie = start_scribe(test, "zombie", session);
  REQUIRE(commits(test.cluster, test.name, {test.name, 0}, 1));
  zombie.signal(SIGSTOP);
  consumer heir{test.member()};
  heir.route(test.name, ignore);
  heir.start();
  REQUIRE(test.catches_up());
  zombie.signal(SIGCONT);
  CHECK(prints(zombie, "lost " + test.name));
  CHECK(prints(zombie, "asked to stop"));
  zombie.signal(SIGTERM);
  CHECK(zombie.wait() == 0);
  CHECK(test.lag() == 0);
  CHECK(tally{test}.handled == std::set<place>{{0, 0}});
}

TEST_CASE("the lease stops calls while librdkafka says nothing of a loss, and they go on when the group answers") {
  faulty_cluster test;
  test.produce(1);
  gate door;
  std::atomic<int> stops = 0;
  consumer app{test.member().set("session.timeout.ms", "200000").set("troupe.lease.ms", "2000")};
  app.route("in", [&](const record&, context& ctx) {
    return door.pass(ctx.stop_token()) ? done : (++stops, retry("stopped"));
  });
  app.start();
  REQUIRE(eventually([&] { return door.arrivals() > 0; }));
  test.broker.down();
  REQUIRE(eventually([&] { return stops > 0; }));
  CHECK(test.log.shows("another member may own these partitions"));
  door.open();
  test.broker.up();
  CHECK(test.commits(1));
  CHECK(test.log.count("lost in") == 0);
}

TEST_CASE("a call that runs for several times max.poll.interval.ms does not cost the member its place") {
  scene test;
  test.produce(1, 1, [](int) { return "v"; });
  gate door;
  settings config = test.member();
  config.set("session.timeout.ms", "3000").set("max.poll.interval.ms", "3000").set("heartbeat.interval.ms", "200");
  consumer app{config.set("troupe.drain.timeout.ms", "1000").set("debug", "cgrp")};
  app.route(test.name, waiting_at(door));
  app.start();
  REQUIRE(eventually([&] { return door.arrivals() > 0; }));
  const auto heartbeats = [&] { return test.log.count("Heartbeat for group"); };
  REQUIRE(eventually([&, goal = heartbeats() + 50] { return heartbeats() >= goal; }));
  door.open();
  REQUIRE(test.catches_up());
  CHECK(door.arrivals() == 1);
  CHECK(test.log.count("assigned " + test.name) == 1);
}

TEST_CASE("a static member's quick restart causes no rebalance") {
  const setting protocol = each_protocol();
  CAPTURE(protocol.second);
  scene test{2};
  std::atomic<int> changes = 0;
  consumer bystander{member_with(test, protocol).set("group.instance.id", "bystander")};
  bystander.route(test.name, ignore);
  for (const auto observe : {&consumer::on_assigned, &consumer::on_revoked, &consumer::on_lost}) {
    (bystander.*observe)([&](std::span<const topic_partition>) { ++changes; });
  }
  bystander.start();
  REQUIRE(eventually([&] { return bystander.snapshot().partitions.size() == 2; }));

  std::vector<int> changes_after_each_life;
  std::set<topic_partition> its_partitions;
  for (int life = 0; life < 3; ++life) {
    consumer app{member_with(test, protocol).set("group.instance.id", "restarted")};
    app.route(test.name, ignore);
    app.start();
    REQUIRE(eventually([&] { return app.snapshot().partitions.size() == 1; }));
    produce_to_each(test.name, 2);
    REQUIRE(test.catches_up());
    its_partitions.insert(app.snapshot().partitions.at(0).source);
    changes_after_each_life.push_back(changes);
  }
  CHECK(changes_after_each_life.back() == changes_after_each_life.front());
  CHECK(its_partitions.size() == 1);
}

TEST_CASE("a static KIP-848 member waits until its id is free") {
  scene test;
  const settings twin = test.member().set("group.protocol", "consumer").set("group.instance.id", "twin");
  consumer first{twin};
  consumer second{twin};
  consumer third{twin};
  for (consumer* each : {&first, &second, &third}) each->route(test.name, ignore);
  first.start();
  REQUIRE(test.log.shows("assigned"));
  second.start();
  third.start();
  REQUIRE(eventually([&] { return test.log.count("still has a member with this group.instance.id") >= 2; }));
  for (consumer* each : {&third, &first}) {
    each->stop();
    CHECK(each->wait() == 0);
  }
  test.produce(1, 1, [](int) { return "v"; });
  CHECK(test.catches_up());
}

TEST_CASE("added partitions, and new topics that match a pattern, are picked up") {
  const setting protocol = each_protocol();
  CAPTURE(protocol.second);
  scene test;
  consumer app{member_with(test, protocol)};
  app.route(pattern{test.name + ".*"}, ignore);
  app.start();
  REQUIRE(test.log.shows("assigned " + test.name));
  const std::string later = test.name + "-later";
  test.cluster.create_topic(later);
  grow_topic(test.name, 3);
  produce_to_each(test.name, 3);
  produce_to_each(later, 1);
  CHECK(commits(test.cluster, test.name, {later, 0}, 1));
  CHECK(test.catches_up());
}

TEST_CASE("each member gets its share of the input, whatever topics Troupe has made", "[heavy]") {
  const setting protocol = each_protocol();
  const bool by_pattern = GENERATE(false, true);
  CAPTURE(protocol.second, by_pattern);
  scene test{6};
  test.cluster.create_topic(test.dead_letters, 6);
  for (const char* tier : {"-retry-0-for-", "-retry-1-for-"})
    test.cluster.create_topic(test.name + tier + test.name, 6);
  std::deque<consumer> members;
  const auto has_share = [&](const consumer& each) {
    const auto is_input = [&](const partition_snapshot& own) { return own.source.topic == test.name; };
    return std::ranges::count_if(each.snapshot().partitions, is_input) == 6 / std::ssize(members);
  };
  while (members.size() < 3) {
    consumer& app = members.emplace_back(member_with(test, protocol));
    const route_options options{.retry_topics = {1s}};
    by_pattern ? app.route(pattern{test.name + ".*"}, ignore, options) : app.route(test.name, ignore, options);
    app.start();
    REQUIRE(eventually([&] { return std::ranges::all_of(members, has_share); }));
  }
}

TEST_CASE("a pattern that matches nothing says so, and takes the first topic that comes") {
  scene test;
  consumer app{member_with(test, each_protocol())};
  app.route(pattern{test.name + "-l[a-z]+"}, ignore);
  app.start();
  REQUIRE(test.log.shows("no topic that this user may see matches its pattern yet"));
  test.cluster.create_topic(test.name + "-later");
  CHECK(test.log.shows("assigned " + test.name + "-later"));
}

TEST_CASE("a member that shares no assignor with its group says which setting to change") {
  scene test;
  consumer first{member_with(test, {"partition.assignment.strategy", "range"})};
  consumer second{member_with(test, {"partition.assignment.strategy", "roundrobin"})};
  first.route(test.name, ignore);
  second.route(test.name, ignore);
  first.start();
  REQUIRE(test.log.shows("assigned"));
  second.start();
  CHECK(test.log.shows("share no assignor: set partition.assignment.strategy"));
}

TEST_CASE("a member whose assignor the brokers lack says which setting to change") {
  scene test;
  consumer app{test.member().set("group.protocol", "consumer").set("group.remote.assignor", "sticky")};
  app.route(test.name, ignore);
  CHECK(app.run() == 1);
  CHECK_THAT(app.failure().value_or(""), ContainsSubstring("remove group.remote.assignor"));
}

TEST_CASE("a new group on latest skips nothing when its partition moves before the first periodic commit") {
  scene test;
  test.produce(5, 1, [](int) { return "old"; });
  const strings flags{"-X", "auto.offset.reset=latest",   "-X", "troupe.commit.interval.ms=600000",
                      "-X", "session.timeout.ms=1000000", "-X", "max.poll.interval.ms=1000000",
                      "-X", "troupe.lease.ms=2000000",    "-X", "group.instance.id=only"};
  process first = start_scribe(test, "first", flags);
  // Only what comes after the member has looked for the end is its business.
  std::int64_t end = 5;
  REQUIRE(eventually([&] {
    test.produce(1, 1, [](int) { return "new"; });
    ++end;
    return !tally{test}.handled.empty();
  }));
  first.signal(SIGKILL);
  first.wait();
  const std::int64_t start = tally{test}.handled.begin()->second;
  test.produce(3, 1, [](int) { return "new"; });
  end += 3;

  process second = start_scribe(test, "second", flags);
  CHECK(start >= 5);
  CHECK(eventually([&] { return std::ssize(tally{test}.handled) == end - start; }));
}

TEST_CASE("an unassign that is deferred while the metadata changes does not erase the newer assignment") {
  const setting protocol = each_protocol();
  CAPTURE(protocol.second);
  scene test{2};
  produce_to_each(test.name, 2);
  gate door;
  consumer first{patient_member_with(test, protocol)};
  consumer second{member_with(test, protocol)};
  first.route(test.name, waiting_at(door), {.concurrency = 2});
  second.route(test.name, ignore);
  first.start();
  REQUIRE(eventually([&] { return door.arrivals() == 2; }));
  second.start();
  REQUIRE(test.log.shows("revoke of"));
  grow_topic(test.name, 4);
  REQUIRE(test.log.shows(test.name + " with 4 partitions"));
  door.open();

  REQUIRE(
      eventually([&] { return first.snapshot().partitions.size() == 2 && second.snapshot().partitions.size() == 2; }));
  produce_to_each(test.name, 4);
  CHECK(test.catches_up());
}

TEST_CASE("shutdown ends in the middle of a rebalance that waits for another member") {
  const setting protocol = each_protocol();
  CAPTURE(protocol.second);
  scene test{2};
  produce_to_each(test.name, 2);
  gate door;
  consumer draining{patient_member_with(test, protocol)};
  consumer joining{
      member_with(test, protocol).set("troupe.drain.timeout.ms", "1000").set("troupe.shutdown.timeout.ms", "2000")};
  draining.route(test.name, waiting_at(door), {.concurrency = 2});
  joining.route(test.name, waiting_at(door));
  draining.start();
  REQUIRE(eventually([&] { return door.arrivals() == 2; }));
  joining.start();
  REQUIRE(test.log.shows("revoke of"));

  joining.stop();
  CHECK(joining.wait() == 0);
  CHECK(test.log.count("revoked " + test.name) == 0);
  draining.stop();
  REQUIRE(eventually([&] { return test.log.count("stopping") == 2; }));
  door.open();
  CHECK(draining.wait() == 0);
  CHECK(test.lag() == 0);
}

TEST_CASE("shutdown ends while the group has no coordinator") {
  faulty_cluster test;
  test.produce(1);
  consumer app{test.member().set("session.timeout.ms", "200000").set("troupe.shutdown.timeout.ms", "2000")};
  app.route("in", ignore);
  app.start();
  REQUIRE(test.commits(1));
  test.broker.push_errors(request::find_coordinator, broker_error::coordinator_not_available, 100'000);
  for (const request kind : {request::offset_commit, request::heartbeat, request::leave_group}) {
    test.broker.push_errors(kind, broker_error::not_coordinator, 100'000);
  }
  app.stop();
  CHECK(app.wait() == 0);
  CHECK(test.log.count("the last commit did not succeed in time") == 1);
}

}  // namespace troupe::test
