// Where a partition starts on Apache Kafka, when its offset is pending or its log is not the one that was read.
#include <fmt/format.h>

#include <csignal>
#include <list>

#include "core/offsets/progress.hpp"
#include "support/admin.hpp"
#include "support/catch.hpp"
#include "support/gate.hpp"
#include "support/process.hpp"
#include "support/scene.hpp"
#include "support/segment.hpp"
#include "support/witness.hpp"
#include "testing/cluster/fake_disk.hpp"

namespace troupe::test {
namespace {

using values = std::multiset<std::string>;

values named(const std::string& prefix, int first, int end) {
  values all;
  while (first < end) all.insert(fmt::format("{} {}", prefix, first++));
  return all;
}

values operator+(values all, values more) {
  all.merge(more);
  return all;
}

// Each record's key is its value.
void write(kafka::cluster_client& cluster, const topic_partition& where, const std::string& prefix, int count) {
  std::vector<output> records;
  for (int number = 0; number < count; ++number) {
    const std::string text = fmt::format("{} {}", prefix, number);
    records.push_back({.topic = where.topic, .key = text, .value = text, .partition = where.partition});
  }
  cluster.produce(records);
}

// One node of Apache Kafka that the test may kill.
class own_broker {
 public:
  explicit own_broker(const std::filesystem::path& scratch) : directory{scratch / "kafka"}, scratch_{scratch} {
    run(command({"format", "--nodes", "1"}), scratch_);
    std::ofstream{directory / "node-1/server.properties", std::ios::app}
        << "broker.session.timeout.ms=3000\nbroker.heartbeat.interval.ms=500\n";
    start();
  }

  void start() {
    node_.emplace(command({"serve", "1"}), scratch_ / fmt::format("node-{}.out", ++starts_));
    REQUIRE(eventually([this] { return node_->printed().find("Kafka Server started") != std::string::npos; }));
  }
  void kill() {
    node_->signal(SIGKILL);
    node_->wait();
  }

  const std::string address = local_listener(300);
  const std::filesystem::path directory;

 private:
  [[nodiscard]] std::vector<std::string> command(std::vector<std::string> words) const {
    words.insert(words.begin(), {"env", "TEST_KAFKA_PORT=" + address.substr(address.find(':') + 1),
                                 "TEST_KAFKA_DIR=" + directory.string(), source_dir() / "tests/kafka/kafka"});
    return words;
  }

  std::filesystem::path scratch_;
  std::optional<process> node_;
  int starts_ = 0;
};

}  // namespace

TEST_CASE("offsets that are pending in a transaction are waited for, through another rebalance") {
  const std::string policy = GENERATE("earliest", "latest");
  CAPTURE(policy);
  scene test{2};
  for (const int partition : {0, 1}) {
    write(test.cluster, {test.name, partition}, std::to_string(partition), 100);
    test.cluster.commit(test.name, {test.name, partition}, {40, ""});
  }
  transactional_client killed_member{test.name + "-pending"};
  killed_member.send_offsets(test.name, {{{test.name, 0}, 60}, {{test.name, 1}, 60}});

  witness handlers;
  log_capture second_log;
  std::list<consumer> members;
  for (const log_capture* log : {&test.log, &second_log}) {
    settings config = log->member_of(test.name, kafka_bootstrap());
    config.set("troupe.transactions", "true").set("auto.offset.reset", policy).set("heartbeat.interval.ms", "200");
    members.emplace_back(config).route(test.name, handlers.handler());
    members.back().start();
    REQUIRE(log->shows("still waiting for the group's offsets"));
  }
  REQUIRE(killed_member.commit());
  REQUIRE(test.catches_up());
  CHECK(handlers.calls() == named("0", 60, 100) + named("1", 60, 100));
}

TEST_CASE("a commit carries the leader epoch") {
  scene test;
  write(test.cluster, {test.name, 0}, "old", 3);
  consumer app{test.member().set("troupe.transactions", GENERATE("false", "true"))};
  app.route(test.name, [](const record&) {});
  app.start();
  REQUIRE(test.catches_up());
  CHECK(committed_epoch(test.name, {test.name, 0}) == 0);
}

// The broker loses the tail of a log, as after a power cut or an unclean election, and it then grows past its old end.
TEST_CASE("after a log is truncated, what replaces its lost records runs, and nothing runs twice", "[heavy]") {
  const scene test;
  own_broker broker{test.directory};
  const topic_partition source{"cut", 0};
  std::uintmax_t sound_bytes = 0;
  {
    kafka::cluster_client cluster{broker.address};
    cluster.create_topic(source.topic);
    write(cluster, source, "kept", 10);
    sound_bytes = file_size(first_segment(source.topic, broker.directory));
    write(cluster, source, "lost", 10);
  }

  // One group stays, one hands over, one has finished beyond an unfinished record, and one has its progress in a store.
  std::map<std::string, witness> groups;
  std::map<std::string, std::optional<consumer>> members;
  gate stuck;
  testing::fake_disk disk;
  const auto start = [&](const std::string& group) {
    consumer& app = members[group].emplace(test.log.member_of(group, broker.address)
                                               .set("troupe.shutdown.timeout.ms", "5000")
                                               .set("reconnect.backoff.max.ms", "200"));
    const auto handle = [&stuck, &seen = groups[group], waits = group == "ahead"](const record& given, context& ctx) {
      if (waits && given.offset() == 5 && !stuck.pass(ctx.stop_token())) return retry("stopped");
      seen.see(given);
      return done;
    };
    app.route(source.topic, handle,
              {.concurrency = 2, .state = group == "store" ? disk.backend(state_home::store) : state_backend{}});
    app.start();
  };
  for (const std::string group : {"stays", "hands over", "ahead", "store"}) {
    start(group);
    REQUIRE(eventually([&] { return groups[group].calls().size() == (group == "ahead" ? 19 : 20); }));
    if (group != "stays") members[group].reset();
  }
  {
    kafka::cluster_client cluster{broker.address};
    REQUIRE(commits(cluster, "stays", source, 20));
  }

  broker.kill();
  std::filesystem::resize_file(first_segment(source.topic, broker.directory), sound_bytes);
  broker.start();
  kafka::cluster_client cluster{broker.address};
  write(cluster, source, "new", 15);
  for (const std::string group : {"ahead", "stays", "hands over", "store"}) {
    CAPTURE(group);
    std::optional<consumer>& member = members[group];
    if (!member) start(group);
    REQUIRE(eventually([&] { return groups[group].seen().contains("new 14"); }));
    stuck.open();
    REQUIRE(commits(cluster, group, source, 25));
    CHECK(groups[group].calls() == named("kept", 0, 10) + named("lost", 0, 10) + named("new", 0, 15));
    member.reset();
  }

  // A change of leader alone is no truncation, also for a commit that has no epoch, as an earlier Troupe's.
  cluster.commit("earlier", source, {5, core::to_metadata({5, {{6, 20}}})});
  start("earlier");
  REQUIRE(commits(cluster, "earlier", source, 25));
  CHECK(groups["earlier"].calls() == named("kept", 5, 6) + named("new", 10, 15));
  members.clear();
}

TEST_CASE("retry partitions follow their sources, and leave the group in balance") {
  const std::string protocol = GENERATE("classic", "consumer");
  CAPTURE(protocol);
  scene test{6};
  std::list<consumer> members;
  for (const std::size_t share : {6U, 3U}) {
    settings config = test.member().set("group.protocol", protocol);
    if (protocol == "classic") config.set("heartbeat.interval.ms", "200");
    members.emplace_back(config).route(test.name, [](const record&) {}, {.retry_topics = {1s}});
    members.back().start();
    const auto has_its_share = [&](const consumer& member) {
      std::vector<std::int32_t> sources;
      std::vector<std::int32_t> copies;
      for (const partition_snapshot& each : member.snapshot().partitions) {
        (each.source.topic == test.name ? sources : copies).push_back(each.source.partition);
      }
      return sources.size() == share && sources == copies;
    };
    REQUIRE(eventually([&] { return std::ranges::all_of(members, has_its_share); }));
  }
}

}  // namespace troupe::test
