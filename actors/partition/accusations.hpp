// Decides when an accused record runs again, and whether a death then counts against it.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "actors/partition/messages.hpp"
#include "core/mailbox/mailbox.hpp"
#include "core/offsets/evidence.hpp"
#include "core/plan/tuning.hpp"

namespace troupe::core {

/// A kill from outside looks like a crash. So a record that was running alone at a death waits, while others run, until
/// this owner has clearly outlived the recent ones. The verdict then needs proof that the route's other records get
/// through, except for a few records between two successes.
class accusations {
 public:
  /// Keeps its part of `known` up to date, and bars the records that have kills in it.
  accusations(evidence& known, const tuning& limits, mailbox& records);

  /// The wait begins. Returns what the isolation arbiter must hear.
  [[nodiscard]] doubts start(const topic_partition& source, time_point now);
  void hear(route_doubts news);
  /// `successes` is at most how many of the partition's records have finished well, and catches up with that.
  void advance(std::int64_t successes, turn& t);

  /// Takes a barred record whose turn has come, unless it is convicted.
  [[nodiscard]] bool detain(slot which);
  /// Queues one record whose wait is over, and returns its offset. It must run alone.
  [[nodiscard]] std::optional<std::int64_t> release(time_point now);
  /// Whether some record has yet to be released.
  [[nodiscard]] bool any_waits() const { return !waiting_.empty(); }
  /// Whether this record has been released.
  [[nodiscard]] bool runs_again(std::int64_t offset) const;
  /// Whether a death while it runs alone adds to the kills that it has.
  [[nodiscard]] bool death_counts(std::int64_t offset) const;
  /// No record from here on may run, since the evidence has no room to accuse it.
  [[nodiscard]] std::int64_t end_of_room() const;

  /// Drops what the evidence no longer needs once `state` is committed.
  void forget_finished(const progress& state);
  /// What is known, and the kills that `forget_finished` has dropped: that progress may have been aborted.
  [[nodiscard]] evidence for_rewind() const;
  /// What `evidence::lived` is if this owner dies now.
  [[nodiscard]] std::chrono::seconds lived(time_point now) const;
  /// Why a record waits, with the fix; empty if none does.
  [[nodiscard]] std::string problem() const;

 private:
  void note_success();
  [[nodiscard]] bool may_convict(std::int64_t offset) const;
  [[nodiscard]] duration wait_for(std::int64_t offset) const;
  [[nodiscard]] bool killed_whatever_runs() const;

  evidence& known_;
  std::map<std::int64_t, int> forgotten_;
  mailbox& records_;
  const int verdict_at_;
  const duration commit_interval_;
  const std::int64_t next_in_turn_;  // The offset after the last owner's window.
  topic_partition source_;
  time_point began_ = never;

  std::set<std::int64_t> waiting_;
  std::map<std::int64_t, slot> detained_;  // Those of them that are first in their lanes.
  doubts route_;
  std::int64_t successes_ = 0;
  bool told_of_wait_ = false;
  bool told_of_kills_ = false;
};

}  // namespace troupe::core
