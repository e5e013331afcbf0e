// Which of a partition's lanes are parked, and when.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "actors/partition/credit.hpp"
#include "actors/partition/partition_context.hpp"

namespace troupe::core {

/// What makes the ids of a route's lanes. Nothing if it has no lanes that could be parked.
std::optional<lane_source> lane_source_of(const route_options& route);

/// How much of a parked lane may be in memory while it moves. All of a partition's take a quarter of its share.
load window_of_a_lane(const load& share, std::size_t parked);

/// Parks lanes that wait for long, once the records behind them begin to take the others' room in the budget or the
/// metadata. The heaviest go first.
class lane_parker {
 public:
  lane_parker(partition_context& own, const credit& budget);

  void advance(turn& t);
  /// Lanes that should be parked, and for which there is no place.
  [[nodiscard]] std::size_t unparkable() const { return unparkable_; }

 private:
  struct candidate {
    slot head;
    load keep;
    load weight;
    bool lags;
  };

  [[nodiscard]] std::vector<candidate> candidates(time_point now) const;
  // Whether so much is behind waiting lanes that it is in the way, once it is multiplied by `factor`.
  [[nodiscard]] bool is_in_the_way(const load& weight, std::int64_t factor) const;
  void review(turn& t);
  // False if it would take one more of so many `places`, and there is none.
  [[nodiscard]] bool park(const candidate& chosen, std::size_t places, turn& t);
  void note_unparkable(std::size_t lanes, turn& t);

  partition_context& own_;
  const credit& credit_;
  std::optional<lane_source> source_;
  std::uint64_t reviewed_at_ = 0;  // In `mailbox::changes`.
  load limit_;                     // As it was then.
  std::uint64_t review_cost_ = 0;
  std::size_t unparkable_ = 0;
  time_point next_error_{};
};

}  // namespace troupe::core
