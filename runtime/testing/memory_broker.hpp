// Topics and one group's offsets, in memory.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <troupe/record.hpp>
#include <vector>

#include "core/offsets/progress.hpp"

namespace troupe::testing {

/// What outlasts a consumer.
class memory_broker {
 public:
  /// One partition. Offsets may have gaps.
  struct log {
    std::map<std::int64_t, output> records;
    std::int64_t end = 0;
    std::optional<std::int64_t> committed;
    std::string metadata;
    std::optional<core::log_id> id;
  };

  /// Throws `std::invalid_argument` if it exists, or would have no partition.
  void create_topic(const std::string& topic, int partitions);
  /// Creates the topic, with one partition, if it is missing. Returns how many it has.
  std::int32_t ensure_topic(const std::string& topic);
  /// Likewise, with as many partitions as `model` has.
  std::int32_t ensure_topic_like(const std::string& topic, const std::string& model);
  /// Throws `std::out_of_range` if the record names a partition that its topic lacks.
  void append(output record);

  [[nodiscard]] std::vector<output> records(const std::string& topic) const;

  std::map<topic_partition, log> partitions;
  /// Which of the consumer's records it refuses, together with their batch.
  std::function<bool(const output&)> finds_invalid = [](const output& /*any*/) { return false; };

 private:
  struct topic_state {
    std::int32_t partitions = 0;
    std::vector<std::pair<std::int32_t, std::int64_t>> written;
  };

  std::map<std::string, topic_state> topics_;
};

}  // namespace troupe::testing
