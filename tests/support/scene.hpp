// A topic and a group of one test's own, on Apache Kafka.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <troupe/troupe.hpp>
#include <vector>

#include "kafka/cluster_client.hpp"
#include "support/kafka_address.hpp"

namespace troupe::test {

using namespace std::chrono_literals;

/// Whether `condition` comes true. The limit only ends a test that has failed.
[[nodiscard]] bool eventually(const std::function<bool()>& condition, std::chrono::seconds limit = 120s);

/// Whether `group` comes to commit `offset`.
[[nodiscard]] bool commits(kafka::cluster_client& cluster, const std::string& group, const topic_partition& partition,
                           std::int64_t offset);

/// Keeps what consumers log.
class log_capture {
 public:
  log_capture();

  /// Settings for a member of `group` that logs here and commits often.
  [[nodiscard]] settings member_of(const std::string& group, const std::string& brokers) const;
  [[nodiscard]] std::vector<std::string> lines() const;
  /// How many lines contain `text`.
  [[nodiscard]] std::ptrdiff_t count(const std::string& text) const;
  [[nodiscard]] bool shows(const std::string& text) const {
    return eventually([&] { return count(text) > 0; });
  }

 private:
  struct sink;
  std::shared_ptr<sink> sink_;
};

/// Deletes its topics and files at the end.
class scene {
 public:
  explicit scene(int partitions = 1, const kafka::properties& topic_config = {});
  scene(const scene&) = delete;
  scene& operator=(const scene&) = delete;
  scene(scene&&) = delete;
  scene& operator=(scene&&) = delete;
  ~scene();

  [[nodiscard]] settings member(const std::string& brokers = kafka_bootstrap()) const {
    return log.member_of(name, brokers);
  }
  /// Writes records numbered from 0, with `keys` different keys.
  void produce(int count, int keys, const std::function<std::string(int)>& value);
  /// The records of the topic that the group has not committed.
  [[nodiscard]] std::int64_t lag();
  [[nodiscard]] bool catches_up() {
    return eventually([this] { return lag() == 0; });
  }

  const std::string name;  ///< Of the topic and the group. Other topics of the test start with it.
  const std::string dead_letters = name + "-dlt";
  const std::filesystem::path directory;
  kafka::cluster_client cluster{kafka_bootstrap()};
  log_capture log;
};

}  // namespace troupe::test
