// A partition's part of the budget.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "actors/dispatcher/messages.hpp"

namespace troupe::core {

/// Tells the poller what the partition holds, so that it fetches within its limit. Effects may take half as much as its
/// share, or as its records if those have borrowed. A running record counts with what its effects are likely to cost,
/// and what does not fit must be lent by the route.
class credit {
 public:
  /// What the partition has, as far as effects go.
  struct usage {
    std::int64_t effect_bytes;
    std::size_t running;
  };

  void on(const records_fetched& fetched);
  void on(limit_lowered news) { limit_ = news.limit; }
  /// Its records now cost this.
  void update_effect_room(const load& records) {
    effect_room_ = std::max(share_.bytes, std::min(records.bytes, limit_.bytes)) / 2;
  }
  /// So many records have succeeded, and their effects cost this much.
  void observe(std::int64_t records, std::int64_t bytes);

  /// How many records may start for `request`. Any loan is enough for one.
  [[nodiscard]] std::size_t affordable(const work_wanted& request, usage now);
  /// A hand-off that can end early does so once its effects cost this.
  [[nodiscard]] std::int64_t handoff_allowance() const;
  /// How many records that is enough for.
  [[nodiscard]] std::size_t records_in_allowance() const;
  /// Whether no call may start until some effects are written.
  [[nodiscard]] bool is_overdrawn(std::int64_t effect_bytes) const {
    return effect_bytes > 0 && effect_bytes >= effect_room_;
  }
  [[nodiscard]] std::int64_t effect_room() const { return effect_room_; }
  [[nodiscard]] const load& share() const { return share_; }
  /// What it may hold, as it was last told.
  [[nodiscard]] const load& limit() const { return limit_; }

  /// Tells the dispatcher what it owes, if that has changed. `batch` is how many records it would start together.
  void report_overdraft(usage now, int batch, address<dispatcher_message> dispatcher, turn& t);
  /// Each report wakes the poller, so small ones wait while there is a backlog to work on.
  void report_load(const load& held, bool has_backlog, turn& t);

 private:
  [[nodiscard]] std::int64_t cost() const { return cost_.value_or(0); }
  [[nodiscard]] std::int64_t room_left(usage now) const;

  load share_;
  load limit_;
  std::int64_t effect_room_ = 0;
  load charged_;                      // What the poller believes that this partition holds.
  std::optional<std::int64_t> cost_;  // Of one record's effects, of late.
  overdraft told_;
};

}  // namespace troupe::core
