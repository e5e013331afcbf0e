// Up to what time a group has worked through some topics.
#pragma once

#include <cstdint>
#include <deque>
#include <map>

#include "actors/partition/messages.hpp"
#include "core/entity/entity_topics.hpp"

namespace troupe::core {

/// Remembers where each partition ended at some times, until the group has committed that far. It reads no record's
/// timestamp, since a producer may set any.
class source_progress {
 public:
  /// `seen` was asked for after `began`.
  void add(timestamp began, const source_positions& seen);

  [[nodiscard]] sources_passed of_all() const;
  [[nodiscard]] sources_passed of(const topic_partition& source) const;

 private:
  struct sample {
    timestamp time;
    std::int64_t end;
  };
  struct log {
    timestamp passed{};
    timestamp missing_since = timestamp::max();
    std::int64_t committed = 0;
    std::deque<sample> ahead{};  // Oldest first.
  };

  timestamp last_survey_{};
  std::map<topic_partition, log> logs_;
};

}  // namespace troupe::core
