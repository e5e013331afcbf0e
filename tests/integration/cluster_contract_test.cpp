// What the simulation and the test kit take from Kafka. Each case runs on the fake cluster and on Apache Kafka.
#include <fmt/format.h>

#include <algorithm>

#include "config/resolve.hpp"
#include "kafka/consumer/changelogs.hpp"
#include "support/admin.hpp"
#include "support/catch.hpp"
#include "support/scene.hpp"
#include "testing/cluster/fake_changelogs.hpp"
#include "testing/cluster/fake_fetch.hpp"

namespace troupe::test {
namespace {

using lines = std::vector<std::string>;

timestamp time_of_day() { return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()); }

// Both sides have one topic, and a group of the same name.
struct fake_side {
  struct client {
    void write(const output& record) const { cluster.append(self, record); }
    void send_offsets(const std::string& /*group*/, const std::map<topic_partition, std::int64_t>& offsets) const {
      for (const auto& [source, next] : offsets) cluster.send_offset(self, {source, next});
    }
    [[nodiscard]] bool commit() const { return cluster.commit_transaction(self); }
    void abort() const { cluster.abort_transaction(self); }

    testing::fake_cluster& cluster;
    testing::fake_cluster::producer self;
  };

  explicit fake_side(int partitions) { cluster.create_topic(name, partitions); }

  client connect(const std::string& id) { return {cluster, cluster.init_transactions(id)}; }
  void append(const std::vector<output>& records) {
    for (const output& each : records) cluster.append(each);
  }
  void commit(std::int32_t partition, std::int64_t next) { cluster.commit({{name, partition}, next}); }
  [[nodiscard]] std::int64_t stable_end(std::int32_t partition) const { return cluster.stable_end({name, partition}); }
  [[nodiscard]] std::shared_ptr<core::changelog_reader> changelogs() {
    return std::make_shared<testing::fake_changelogs>(cluster);
  }

  [[nodiscard]] std::vector<kafka::stored_record> read() const {
    std::vector<kafka::stored_record> all;
    for (std::int32_t partition = 0; partition < cluster.partition_counts().at(name); ++partition) {
      const core::records_fetched fetched =
          testing::fake_fetch{cluster, {name, partition}, 0}.next({1'000, 1 << 20}, {});
      for (const core::record_data& data :
           fetched.records ? fetched.records->records : std::vector<core::record_data>{}) {
        const record each{data};
        const auto bytes = [](bool given, std::string_view text) {
          return given ? std::optional{std::string{text}} : std::nullopt;
        };
        all.push_back({partition, each.offset(), each.timestamp(), bytes(each.has_key(), each.key()),
                       bytes(each.has_value(), each.value()), each.headers()});
      }
    }
    return all;
  }

  // -1 for no offset, and nothing for no answer.
  [[nodiscard]] std::optional<std::int64_t> offset() const {
    const auto answer = testing::read_offsets(cluster, {{{{name, 0}, 0, std::nullopt, "", 0}}});
    return answer.is_stable ? std::optional{answer.partitions.at(0).committed.value_or(-1)} : std::nullopt;
  }

  std::string name = "topic";
  testing::fake_cluster cluster{time_of_day};
};

struct kafka_side : scene {
  explicit kafka_side(int partitions) : scene{partitions} {}

  [[nodiscard]] transactional_client connect(const std::string& id) const { return transactional_client{name + id}; }
  void append(const std::vector<output>& records) { cluster.produce(records); }
  void commit(std::int32_t partition, std::int64_t next) { cluster.commit(name, {name, partition}, {next}); }
  [[nodiscard]] std::int64_t stable_end(std::size_t partition) { return cluster.end_offsets(name).at(partition); }
  [[nodiscard]] std::vector<kafka::stored_record> read() { return cluster.read_topic(name); }

  [[nodiscard]] std::shared_ptr<core::changelog_reader> changelogs() const {
    const config::resolved config = config::resolve(member());
    return kafka::make_changelog_reader(config.consumer, config.producer, 1 << 20,
                                        [](const core::log_line& /*any*/) {});
  }

  [[nodiscard]] std::optional<std::int64_t> offset() const {
    try {
      return kafka::cluster_client{kafka_bootstrap(), 3s}
          .committed(name, name)
          .at(0)
          .value_or(kafka::committed_offset{-1})
          .offset;
    } catch (const kafka::cluster_error&) {
      return std::nullopt;
    }
  }
};

output keyed(const std::string& topic, const std::string& key, std::int32_t partition = 0) {
  return {.topic = topic, .key = key, .value = key, .partition = partition};
}

// Such as `0@3=key`.
lines places(const std::vector<kafka::stored_record>& records) {
  lines all;
  for (const auto& each : records)
    all.push_back(fmt::format("{}@{}={}", each.partition, each.offset, each.key.value_or("null")));
  return all;
}

}  // namespace

#define ON_BOTH_CLUSTERS(name) TEMPLATE_TEST_CASE(name, "", fake_side, kafka_side)

TEST_CASE("the fake cluster puts each key in the partition that Kafka's clients do") {
  const int partitions = GENERATE(6, 7);
  fake_side fake{partitions};
  kafka_side real{partitions};
  const auto fill = [](auto& side) {
    std::vector<output> records{{.topic = side.name, .key = ""}};
    for (int number = 0; number < 300; ++number) {
      const auto length = static_cast<std::size_t>(number % 13);
      records.push_back(
          {.topic = side.name, .key = std::string(length, static_cast<char>(number)) + std::to_string(number)});
      records.push_back({.topic = side.name, .key = std::string(length + 1, static_cast<char>(number))});
    }
    side.append(records);
    return places(side.read());
  };
  CHECK(fill(fake) == fill(real));
}

ON_BOTH_CLUSTERS("a record keeps its nulls, headers and time, or gets the time of writing") {
  TestType side{1};
  const timestamp before = time_of_day();
  const std::vector<header> headers{{"a", "1"}, {"none", std::nullopt}, {"a", ""}};
  side.append({{side.name, std::nullopt, "", headers, 0, before - 1h}, {side.name, "", std::nullopt}});
  const std::vector<kafka::stored_record> read = side.read();
  REQUIRE(places(read) == lines{"0@0=null", "0@1="});
  CHECK(read[0].value == "");
  CHECK(read[0].headers == headers);
  CHECK(read[0].timestamp == before - 1h);
  CHECK(read[1].value == std::nullopt);
  CHECK(read[1].timestamp >= before);
  CHECK(read[1].timestamp <= time_of_day());
}

ON_BOTH_CLUSTERS("an open transaction holds readers up in its partitions, and its marker takes an offset") {
  const bool commits = GENERATE(true, false);
  TestType side{3};
  auto writer = side.connect("w");
  side.append({keyed(side.name, "before")});
  writer.write(keyed(side.name, "inside"));
  writer.write(keyed(side.name, "inside", 1));
  side.append({keyed(side.name, "after"), keyed(side.name, "elsewhere", 2)});
  CHECK(places(side.read()) == lines{"0@0=before", "2@0=elsewhere"});
  CHECK(side.stable_end(0) == 1);

  if (commits) {
    REQUIRE(writer.commit());
  } else {
    writer.abort();
  }
  REQUIRE(eventually([&] { return side.stable_end(0) == 4 && side.stable_end(1) == 2; }));
  CHECK(side.stable_end(2) == 1);
  CHECK(places(side.read()) == (commits ? lines{"0@0=before", "0@1=inside", "0@2=after", "1@0=inside", "2@0=elsewhere"}
                                        : lines{"0@0=before", "0@2=after", "2@0=elsewhere"}));
}

ON_BOTH_CLUSTERS("an offset in an open transaction is neither the old one nor the new one nor none") {
  const auto [commits, earlier] = GENERATE(std::pair{true, -1}, std::pair{false, 40}, std::pair{false, -1});
  TestType side{1};
  if (earlier >= 0) side.commit(0, earlier);
  auto writer = side.connect("w");
  writer.send_offsets(side.name, {{{side.name, 0}, 60}});
  CHECK(side.offset() == std::nullopt);

  if (commits) {
    REQUIRE(writer.commit());
  } else {
    writer.abort();
  }
  const std::int64_t expected = commits ? 60 : earlier;
  CHECK(eventually([&] { return side.offset() == expected; }));
}

ON_BOTH_CLUSTERS("a producer with the same id aborts its predecessor's transaction, and fences it") {
  TestType side{1};
  auto zombie = side.connect("w");
  zombie.write(keyed(side.name, "old"));
  zombie.send_offsets(side.name, {{{side.name, 0}, 60}});
  auto successor = side.connect("w");
  CHECK(eventually([&] { return side.offset() == -1 && side.stable_end(0) == 2; }));
  CHECK_FALSE(zombie.commit());

  successor.write(keyed(side.name, "new"));
  REQUIRE(successor.commit());
  REQUIRE(eventually([&] { return side.stable_end(0) == 4; }));
  CHECK(places(side.read()) == lines{"0@2=new"});
}

ON_BOTH_CLUSTERS("a changelog ends beyond an open transaction, and gives only what has committed") {
  TestType side{2};
  const auto reader = side.changelogs();
  const topic_partition changelog{side.name + "-changelog", 1};
  REQUIRE(eventually([&] {
    try {
      return reader->prepare(changelog, side.name, {}).end == 0;
    } catch (const std::runtime_error&) {
      return false;  // The new topic's leader may not be ready. A state loader tries again too.
    }
  }));
  auto zombie = side.connect("zombie");
  auto owner = side.connect("owner");
  zombie.write(keyed(changelog.topic, "aborted", 1));
  owner.write(keyed(changelog.topic, "kept", 1));
  owner.write({.topic = changelog.topic, .key = "erased", .partition = 1});
  REQUIRE(owner.commit());
  REQUIRE(eventually([&] { return reader->prepare(changelog, side.name, {}).end == 4; }));
  zombie.abort();

  lines changes;
  std::int64_t reached = 0;
  const auto take = [&](std::span<const state_change> given, std::int64_t next) {
    for (const auto& [key, value] : given) changes.push_back(key + "=" + value.value_or("null"));
    reached = next;
  };
  reader->read(changelog, {0, 4}, take, {});
  CHECK(changes == lines{"kept=kept", "erased=null"});
  CHECK(reached >= 4);
}

}  // namespace troupe::test
