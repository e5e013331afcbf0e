// How far a consumer group has got, as the cluster tells it.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <troupe/record.hpp>
#include <vector>

#include "core/offsets/progress.hpp"
#include "kafka/tools/cluster_client.hpp"
#include "kafka/tools/group_inspector.hpp"

namespace troupe::lag {

/// One partition of a topic that the group reads.
struct standing {
  std::optional<std::int64_t> committed{};     ///< The next offset that a new owner would read.
  std::optional<std::int64_t> start{};         ///< The first offset that the log still has.
  std::optional<std::int64_t> end{};           ///< The high watermark.
  std::optional<kafka::group_member> owner{};  ///< Without its list of partitions.
  std::optional<core::progress> progress{};    ///< What Troupe committed with the offset.
  std::vector<std::string> problems{};         ///< Why a figure is missing or odd. Not escaped.

  /// From the oldest unfinished record that is not parked to the end. Unknown unless that lies within the log, since
  /// the reset policy decides then.
  [[nodiscard]] std::optional<std::int64_t> lag() const;
  /// Whether the log is known to hold nothing, so that no reader can be behind in it.
  [[nodiscard]] bool is_empty() const { return end && start == end; }
};

/// A group at one moment.
struct survey {
  std::string group{};                               ///< Its id.
  timestamp time{};                                  ///< When the last answer came.
  std::int64_t members = 0;                          ///< How many it has.
  std::map<topic_partition, standing> partitions{};  ///< All of each topic that it reads.

  /// Whether every end is known.
  [[nodiscard]] bool is_complete() const;
};

/// Only asks: it joins no group, commits nothing and creates no topic.
class surveyor {
 public:
  /// From the settings that reach the cluster. `timeout` is for each answer.
  surveyor(const kafka::properties& settings, std::chrono::milliseconds timeout);

  /// Throws `kafka::cluster_error` if the cluster is out of reach, or does not know `group`.
  [[nodiscard]] survey take(const std::string& group, const std::optional<std::string>& alias);

 private:
  [[nodiscard]] std::map<std::string, int> reach();  // Gives the topics.
  void measure_logs(survey& found);
  [[noreturn]] void refuse_unknown(const std::string& group);

  kafka::cluster_client cluster_;
  kafka::group_inspector groups_;
};

}  // namespace troupe::lag
