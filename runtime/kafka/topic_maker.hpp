// Finds dead-letter topics, retry topics and changelogs, and creates the missing ones.
#pragma once

#include <optional>
#include <string>

#include "core/ports.hpp"
#include "kafka/reporter.hpp"

namespace troupe::kafka {

/// Has a client of its own that never lets a broker create a topic by itself, since that topic would get the default
/// retention and forget dead letters after a week.
class topic_maker {
 public:
  /// Connects only during `prepare`.
  topic_maker(properties settings, reporter& reports);

  /// Blocks for some seconds at most. A new topic gets its model's partition count and replication, takes records as
  /// large as the model's, and keeps them for ever.
  [[nodiscard]] core::topic_prepared prepare(const core::prepare_topic& request);
  /// Likewise for a compacted topic, which gets more partitions if it lacks this one. Returns how many it has. Throws
  /// `std::runtime_error`, also if the topic would delete old records.
  [[nodiscard]] std::int32_t prepare_changelog(const topic_partition& changelog, const std::string& model,
                                               std::size_t largest_record);

 private:
  struct shape {
    std::int32_t partitions;
    int replicas;
  };

  [[nodiscard]] std::optional<shape> find(const std::string& topic);
  [[nodiscard]] std::optional<std::string> setting_of(const std::string& topic, std::string_view name);
  void create(const std::string& topic, shape wanted, const properties& configuration);
  void grow(const std::string& topic, std::int32_t partitions);

  properties settings_;
  reporter& reports_;
  client_ptr client_;
};

}  // namespace troupe::kafka
