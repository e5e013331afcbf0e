// The lanes of a partition whose records are left in the log.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/mailbox/chunk.hpp"
#include "core/offsets/parking.hpp"

namespace troupe::core {

/// Accounts for each parked record, whether it is in memory or not. A lane stays here until the last is finished.
/// A reference lasts until a lane is added or leaves.
class parked_lanes {
 public:
  /// A lane, and how much of it is in memory.
  struct entry : parked_lane {
    std::int64_t read_to = 0;        ///< Its records before this are in memory, or finished.
    load held{};                     ///< What those in memory cost.
    std::int64_t finished = 0;       ///< Since it last had to give up memory.
    std::int64_t timestamp_ms = -1;  ///< Of its first record, or of the last that was.

    /// Whether some are only in the log. New ones must then be left there too.
    [[nodiscard]] bool is_behind() const { return read_to < end; }
  };

  parked_lanes() = default;
  explicit parked_lanes(const parking& inherited);

  [[nodiscard]] bool empty() const { return lanes_.empty(); }
  [[nodiscard]] std::span<const entry> all() const { return lanes_; }
  /// Null if it is not parked.
  [[nodiscard]] const entry* find(std::uint64_t id) const {
    const auto found = std::ranges::lower_bound(lanes_, id, {}, &entry::id);
    return found != lanes_.end() && found->id == id ? &*found : nullptr;
  }
  /// What made the lanes' ids.
  [[nodiscard]] lane_source source() const { return source_; }
  /// The oldest offset that may be parked, or `none` if that is older.
  [[nodiscard]] std::int64_t oldest_or(std::int64_t none) const;
  /// What they take of the metadata.
  [[nodiscard]] std::size_t bits(std::int64_t base) const;

  /// Parks a record that is in memory, and newer than its lane's parked ones.
  void add(const record_data& record, lane_source source);
  /// Parks a record that is not kept, of a lane that is parked.
  void pass(const record_data& record);
  /// A record leaves memory, and so do all newer ones of its lane.
  void drop(const record_data& record);
  /// A lane's next record is in memory again.
  void readmit(const record_data& record);
  /// The log has no more of the lane's records before `offset`.
  void read_up_to(std::uint64_t id, std::int64_t offset);
  /// The lane's first is finished. `next` is the one after it, if that is parked and in memory.
  void finish(const record_data& record, const record_data* next);
  /// The log lacks these of the lane's records.
  void forget(std::uint64_t id, const offset_tally& missing) { at(id).records -= missing; }

 private:
  [[nodiscard]] entry& at(std::uint64_t id) { return *std::ranges::lower_bound(lanes_, id, {}, &entry::id); }
  void move_on(entry& lane, const record_data* first);

  lane_source source_ = lane_source::key;
  std::vector<entry> lanes_;  // By id.
};

}  // namespace troupe::core
