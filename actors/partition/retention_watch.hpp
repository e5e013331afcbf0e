// How near a parked record is to being deleted.
#pragma once

#include <cstdint>
#include <troupe/snapshot.hpp>

#include "actors/partition/partition_context.hpp"

namespace troupe::core {

/// Knows the topic's retention while the partition has parked lanes, and warns before that deletes their records.
class retention_watch {
 public:
  explicit retention_watch(const partition_context& own) : own_{own} {}

  void on(retention_read news) { limits_ = news; }
  /// Learns how large the records are.
  void observe(const chunk& fetched);
  /// Fills in the retention of each, by its `age` and its head's offset. Call it about once a second.
  void judge(std::vector<parked_lane_snapshot>& lanes, turn& t);

 private:
  const partition_context& own_;
  retention_read limits_;
  double record_bytes_ = 0;
  time_point next_question_{};
  time_point next_warning_{};
  bool has_alarmed_ = false;
};

}  // namespace troupe::core
