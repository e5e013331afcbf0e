// Finds dead-letter and retry topics, and creates the missing ones.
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

 private:
  struct shape {
    std::int32_t partitions;
    int replicas;
  };

  [[nodiscard]] std::optional<shape> find(const std::string& topic);
  [[nodiscard]] std::optional<std::int64_t> size_limit_of(const std::string& topic);
  void create(const std::string& topic, shape wanted, std::optional<std::int64_t> largest_original);
  [[nodiscard]] bool is_embedded_broker();

  properties settings_;
  reporter& reports_;
  client_ptr client_;
};

}  // namespace troupe::kafka
