// Whether the lanes that another owner has parked are still made of the same records.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "actors/partition/messages.hpp"
#include "core/offsets/parked_lanes.hpp"

namespace troupe::core {

/// That owner's `lane_key` may have been another function. So the log is read once, and the records that now belong to
/// each lane are compared with the commit's count and checksum. Until a lane has passed, only its first record may run.
class lane_check {
 public:
  /// Has nothing to check.
  lane_check() = default;
  explicit lane_check(const parked_lanes& inherited);

  /// Where to read on; nothing once all is read.
  [[nodiscard]] std::optional<std::int64_t> position() const;
  /// Takes any part of the log, and ignores one that does not have the position.
  void see(const records_refetched& found);

  /// The lane's records may run only before this offset; nothing if it has passed.
  [[nodiscard]] std::optional<std::int64_t> limit_of(std::uint64_t lane) const;
  /// Whether all is read, and the lane has not passed.
  [[nodiscard]] bool has_failed(std::uint64_t lane) const { return !position() && unproven_.contains(lane); }
  /// Whether any has failed.
  [[nodiscard]] bool has_failures() const { return !position() && !unproven_.empty(); }
  /// Lets a lane that has failed pass, and returns what the log lacks of it.
  offset_tally excuse(std::uint64_t lane) { return unproven_.extract(lane).mapped().missing; }

 private:
  struct expected {
    offset_range within;
    offset_tally missing;
  };

  std::map<std::uint64_t, expected> unproven_;
  offset_range left_;  // To read.
};

}  // namespace troupe::core
