// Keeps out-of-order progress small enough to commit.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/mailbox/slot.hpp"

namespace troupe::core {

/// Bounds the bits that a commit would need, whichever of the records that dispatch has reached stay unhandled.
/// Each is charged for its distance from the one before. When one leaves, two distances merge into one that costs no
/// more, so handling records never uses up room.
class metadata_room {
 public:
  /// Whether dispatch may reach another record.
  [[nodiscard]] bool available() const;
  /// Whether another lane may be parked. That frees room as a rule, so it may when dispatch no longer may.
  [[nodiscard]] bool fits_a_lane() const;
  /// Dispatch has reached a record, which is newer than all others.
  void enter(slot which, std::int64_t offset, std::uint64_t lane);
  /// The record was handled, or parked.
  void leave(slot which);
  /// Parked lanes take this much.
  void reserve(std::size_t bits) { reserved_ = bits; }

 private:
  [[nodiscard]] std::size_t charge(slot which) const;

  offset_list unhandled_;
  slot_table<std::uint8_t> deep_in_run_;  // Follows many records of its own lane, with no other in between.
  std::uint64_t last_lane_ = 0;
  std::size_t run_length_ = 0;
  std::size_t bits_ = 0;
  std::size_t reserved_ = 0;
};

}  // namespace troupe::core
