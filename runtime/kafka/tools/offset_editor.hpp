// Finds offsets by time, and sets a group's, for tools.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "kafka/tools/cluster_client.hpp"

namespace troupe::kafka {

struct connection;

/// Joins no group. Calls block and fail as `cluster_client`'s do.
class offset_editor {
 public:
  /// From a consumer's settings.
  offset_editor(properties settings, std::chrono::milliseconds timeout);
  offset_editor(const offset_editor&) = delete;
  offset_editor& operator=(const offset_editor&) = delete;
  ~offset_editor();

  /// The first offset in each partition whose record has this time or a later one. Those with none are left out.
  [[nodiscard]] std::map<topic_partition, std::int64_t> offsets_at(std::span<const topic_partition> partitions,
                                                                   timestamp time);
  /// Commits for `group` in one request, which Kafka refuses while the group has members. Returns the partitions that
  /// were refused, each with the reason.
  [[nodiscard]] std::map<topic_partition, std::string> set(const std::string& group,
                                                           const std::map<topic_partition, committed_offset>& commits);

 private:
  std::unique_ptr<connection> link_;
  std::chrono::milliseconds timeout_;
};

}  // namespace troupe::kafka
