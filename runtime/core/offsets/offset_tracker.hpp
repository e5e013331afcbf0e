// Which of a partition's offsets are finished.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "core/mailbox/slot.hpp"
#include "core/offsets/parked_lanes.hpp"
#include "core/offsets/progress.hpp"

namespace troupe::core {

/// Knows the unfinished records and the parked lanes. Every other offset that the fetch has passed is finished, or
/// never was a record.
class offset_tracker {
 public:
  /// `inherited` is what the group had committed, if anything.
  explicit offset_tracker(const std::optional<progress>& inherited);

  /// Moves the fetch past `offset`. False if an earlier owner finished or parked that record; otherwise call `add`.
  [[nodiscard]] bool arrives(std::int64_t offset);
  void add(slot which, std::int64_t offset) { unfinished_.append(which, {offset}); }
  /// Moves the fetch to `next`, with no record before it left to come.
  void reach(std::int64_t next);
  /// The newest that the fetch has met.
  void set_leader_epoch(std::optional<std::int32_t> epoch) { leader_epoch_ = epoch; }
  /// The record is finished, or `parked` accounts for it from now on.
  void finish(slot which);
  /// Frees its memory. Every record must be finished.
  void shrink() { unfinished_ = {}; }

  /// The oldest offset that is not finished. Unknown until something is committed or fetched.
  [[nodiscard]] std::optional<std::int64_t> next() const;
  /// The oldest that is not parked either.
  [[nodiscard]] std::optional<std::int64_t> next_unparked() const;
  /// How far the fetch has come. Unknown for as long as `next` is.
  [[nodiscard]] std::optional<std::int64_t> position() const { return position_; }
  /// Those that are not parked.
  [[nodiscard]] const offset_list& unfinished() const { return unfinished_; }
  [[nodiscard]] parked_lanes& parked() { return parked_; }
  [[nodiscard]] const parked_lanes& parked() const { return parked_; }
  /// What to commit.
  [[nodiscard]] std::optional<progress> snapshot() const;

 private:
  offset_list unfinished_;
  parked_lanes parked_;
  std::optional<std::int64_t> position_;
  std::optional<std::int32_t> leader_epoch_;
  std::deque<offset_range> inherited_;  // Those that end beyond the position.
  std::int64_t finished_end_ = 0;       // No record from here on is finished.
};

}  // namespace troupe::core
