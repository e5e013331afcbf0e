// Brings parked lanes' records back from the log.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "actors/partition/credit.hpp"
#include "actors/partition/lane_check.hpp"
#include "actors/partition/partition_context.hpp"

namespace troupe::core {

/// Asks the poller for one chunk at a time, and gives each parked lane that can move as many of its records as fit its
/// window. Lanes that are near each other in the log share the reading, and the others take turns.
///
/// If the lanes are no longer those that were parked, the records that belonged to them cannot be told from those that
/// are finished. Then all must run again, or if nothing may run twice, wait for an operator.
class catch_up {
 public:
  /// With `may_repeat`, a finished record may run again.
  catch_up(partition_context& own, const credit& budget, bool may_repeat);

  /// Returns how many offsets retention has deleted before they were read.
  [[nodiscard]] std::int64_t on(const records_refetched& found, turn& t);
  /// An operator says that the lane which begins here may go on with what the log has. Returns whether it waited for
  /// that.
  [[nodiscard]] bool excuse(std::int64_t offset);
  /// Asks for what is needed next, unless the partition is `leaving`.
  void advance(bool leaving, turn& t);

  /// False until each lane's first record is seen to be in that lane still, and for good if the lanes have changed.
  [[nodiscard]] bool lets_calls_start() const { return heads_to_see_.empty() && !has_changed(); }
  /// Whether the partition must go back to its committed offset, and forget its parked lanes.
  [[nodiscard]] bool must_repeat() const { return may_repeat_ && (has_changed() || check_.has_failures()); }
  /// Whether the whole partition waits for an operator.
  [[nodiscard]] bool has_changed() const { return has_changed_ || own_.records.lanes_have_changed(); }
  /// Whether this lane does.
  [[nodiscard]] bool doubts(std::uint64_t lane) const { return has_changed() || check_.has_failed(lane); }
  /// Why, with the fix; or empty.
  [[nodiscard]] std::string problem() const;

 private:
  [[nodiscard]] load window_of(const parked_lanes::entry& lane) const;
  // It can be read up to here.
  [[nodiscard]] std::int64_t end_of(const parked_lanes::entry& lane) const {
    return check_.limit_of(lane.id).value_or(lane.end);
  }
  [[nodiscard]] std::optional<std::int64_t> next_read();
  void compare_heads(const records_refetched& found);
  void readmit(const records_refetched& found);

  partition_context& own_;
  const credit& credit_;
  bool may_repeat_;
  lane_check check_;
  std::set<std::int64_t> heads_to_see_;
  bool has_changed_ = false;
  bool has_told_ = false;
  bool is_asking_ = false;
  std::int64_t read_to_ = -1;
  int reads_in_turn_ = 0;
};

}  // namespace troupe::core
