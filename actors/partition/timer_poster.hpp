// Acts on a partition's timers as they fall due.
#pragma once

#include <cstdint>

#include "actors/partition/partition_context.hpp"
#include "actors/partition/pending_effects.hpp"

namespace troupe::core {

/// An entity's timer becomes a tick at the end of the mailbox, and so runs after every message that is there already.
/// A value that has expired is erased. Either commits in the transaction that takes the timer out of the index.
class timer_poster {
 public:
  timer_poster(const partition_context& own, pending_effects& pending);

  void on(sources_passed news);
  void on(timers_read /*unused*/) { is_reading_ = false; }
  /// What it has posted may cost `room` until it is stored. With nothing, it must not write now.
  void advance(std::optional<std::int64_t> room, turn& t);
  [[nodiscard]] time_point next_wake() const { return next_due_; }

  /// Also logs what has held them back for long.
  [[nodiscard]] overdue_timers report(turn& t) const;

 private:
  void read_more(turn& t);
  void post(const std::string& key);

  const partition_context& own_;
  partition_state& state_;
  pending_effects& pending_;
  sources_passed passed_;
  time_point next_due_ = never;
  bool has_asked_ = false;
  bool is_reading_ = false;
};

}  // namespace troupe::core
