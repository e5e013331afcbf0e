// What a partition shows of itself in snapshots.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "actors/partition/catch_up.hpp"
#include "actors/partition/failure_handler.hpp"
#include "actors/partition/retention_watch.hpp"
#include "actors/partition/stuck_watch.hpp"

namespace troupe::core {

/// Publishes the partition's counts, and says what its oldest and its stuck records wait for.
class status_reporter {
 public:
  /// What only the partition knows.
  struct view {
    load held;
    wait_cause cause_if_ready;  ///< Why a record that could run does not.
    std::size_t unparkable_lanes;
  };

  status_reporter(failure_handler::parts given, const failure_handler& failures, const effect_router& effects,
                  const credit& budget, const catch_up& parked)
      : with_{given}, failures_{failures}, effects_{effects}, credit_{budget}, catch_up_{parked} {}

  void on(offset_was_reset reset);
  [[nodiscard]] retention_watch& retention() { return retention_; }
  /// Brings the next publication forward.
  void publish_by(time_point time) { next_publication_ = time; }
  void publish(view now, overdue_timers overdue, turn& t);
  [[nodiscard]] time_point next_wake() const { return next_publication_; }
  /// The stuck record or parked lane's head at `offset`, or else the oldest.
  [[nodiscard]] slot shown_at(std::int64_t offset) const;

 private:
  [[nodiscard]] std::string problem(turn& t);
  [[nodiscard]] wait_cause cause_of_wait(slot which, view seen, time_point now) const;
  [[nodiscard]] unfinished_record describe(slot which, view seen, time_point now) const;
  [[nodiscard]] std::vector<unfinished_record> describe_stuck(view seen, time_point now);
  [[nodiscard]] std::vector<parked_lane_snapshot> describe_parked(view seen, turn& t);

  failure_handler::parts with_;
  const failure_handler& failures_;
  const effect_router& effects_;
  const credit& credit_;
  const catch_up& catch_up_;
  stuck_watch stuck_;
  retention_watch retention_{with_.own};
  std::uint64_t consumed_ = 0;  // A parked record counts once, though it enters again.
  std::uint64_t offset_resets_ = 0;
  std::uint64_t offsets_skipped_ = 0;
  time_point next_publication_{};
};

}  // namespace troupe::core
