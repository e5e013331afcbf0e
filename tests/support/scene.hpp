// A topic and a group of one test's own, on Apache Kafka.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <troupe/troupe.hpp>

#include "kafka/tools/cluster_client.hpp"
#include "support/kafka_address.hpp"
#include "support/log_capture.hpp"
#include "support/waiting.hpp"

namespace troupe::test {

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
