// Finds the record of one partition that kills the process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "actors/partition/accusations.hpp"
#include "actors/partition/messages.hpp"
#include "core/mailbox/mailbox.hpp"
#include "core/offsets/evidence.hpp"
#include "core/plan/tuning.hpp"

namespace troupe::core {

/// How long the search waits for a record that has had its call and is unfinished: for its retries, and for its items.
inline constexpr std::chrono::seconds time_for_stragglers{30};

/// Stands between a partition's mailbox and its dispatcher, and lets no record start that the committed evidence does
/// not cover. With no suspicion, that costs one commit after the assignment and nothing for each record.
class quarantine {
 public:
  /// `found` is what the last owner committed. Bars the records in it that are accused or convicted.
  quarantine(const evidence& found, const tuning& limits, int concurrency, mailbox& records);

  /// Tells the isolation arbiter of the partition, and the log of what the evidence means.
  void start(const topic_partition& source, std::size_t route, turn& t);

  /// Whether to ask the dispatcher for a handler.
  [[nodiscard]] bool has_work() const;
  /// Starts records for a handler that is free. It may instead begin what must come first, and start none: a window is
  /// marked only now, so that the mark is not there to be found while no handler could run it.
  [[nodiscard]] std::vector<slot> take(work_wanted request, turn& t);

  /// The fetch has reached the end of the log.
  void caught_up();
  void obey(isolation_order order);
  void hear(route_doubts news) { accused_.hear(news); }
  void committed(std::uint64_t revision);
  /// Takes a barred record whose turn has come, unless it is convicted.
  [[nodiscard]] bool detain(slot which) { return accused_.detain(which); }

  /// A sink has kept the partition's items for too long, and they no longer count against `quiet`.
  void items_are_overdue();

  /// Whether the partition should get its items written at once, since someone waits for it to be `quiet`.
  [[nodiscard]] bool wants_quiet() const { return owes_quiet_ || phase_ == phase::running; }
  /// `quiet` means that none of the user's code is at work on the partition's records. `successes` is how many of
  /// them are finished, less its dead letters and retry copies.
  void advance(bool quiet, bool leaving, std::int64_t successes, turn& t);
  [[nodiscard]] time_point next_wake() const { return is_alone_ ? gives_way_at_ : never; }
  /// True once for each change that must be committed before work goes on.
  [[nodiscard]] bool asks_for_commit();

  /// Adds the evidence to a commit, and returns the revision to pass to `committed` if one is awaited.
  [[nodiscard]] std::optional<std::uint64_t> add_evidence(progress& state, bool closing, turn& t);
  /// Whether nothing starts until a first commit has succeeded.
  [[nodiscard]] bool is_opening() const { return phase_ == phase::opening; }
  [[nodiscard]] bool runs_in_windows() const { return evidence_.level >= suspicion::windowed; }
  [[nodiscard]] const evidence& known() const { return evidence_; }
  /// For the actor that follows a rewind.
  [[nodiscard]] evidence for_rewind() const { return accused_.for_rewind(); }
  /// Why an accused record waits, with the fix; empty if none does.
  [[nodiscard]] std::string problem() const { return accused_.problem(); }

 private:
  enum class phase : std::uint8_t {
    opening,   // The partition's open mark, or the end of its suspicion, is being committed.
    free,      // Records run as they come.
    idle,      // Between windows.
    queueing,  // For a turn from the isolation arbiter.
    marking,   // A window is being committed.
    running,   // Its records may start.
  };

  [[nodiscard]] bool isolated() const { return evidence_.level == suspicion::isolated; }
  [[nodiscard]] std::optional<offset_range> next_window() const;
  void close_window(time_point now);
  void isolate(std::int64_t offset);
  void end_isolation();
  void review(turn& t);
  [[nodiscard]] bool suspects_are_cleared(time_point now);

  mailbox& records_;
  evidence evidence_;
  accusations accused_;
  const duration watch_time_;
  const std::int64_t least_width_;
  std::string name_;

  phase phase_ = phase::opening;
  std::uint64_t revision_ = 1;
  std::uint64_t asked_ = 0;
  std::uint64_t committed_ = 0;

  std::int64_t horizon_;                    // Suspicion ends when the records before it are cleared.
  std::int64_t log_end_ = all_offsets.end;  // When the fetch first got there.
  time_point first_call_ = never;
  time_point all_tried_at_ = never;
  std::int64_t width_;
  time_point window_began_ = never;  // With its first call.

  bool others_go_first_ = false;
  bool held_ = true;
  bool owes_quiet_ = false;
  bool is_alone_ = false;
  time_point gives_way_at_ = never;
};

}  // namespace troupe::core
