// Going back to the last commit, after a transaction was aborted or a state store has failed.
#pragma once

#include <string>

#include "actors/partition/partition_context.hpp"
#include "actors/partition/pending_effects.hpp"

namespace troupe::core {

/// A rewind ends the partition's actor, and a new one reads the records again. This decides on it, and keeps what the
/// next actor must know: attempt counts, refused outputs, and whether to back off because it keeps happening.
class rewind {
 public:
  /// `carried` is from the last actor, if that rewound.
  rewind(partition_context& own, carryover carried);

  void start(turn& t);
  /// How a record that has failed stands.
  void remember(slot which, past_attempts past) { carried_.attempts[own_.offset_of(which)] = std::move(past); }
  /// It need wait no longer.
  void forget_due(std::int64_t offset) {
    if (const auto found = carried_.attempts.find(offset); found != carried_.attempts.end()) found->second.due.reset();
  }
  /// Null unless a broker has refused one of the record's outputs.
  [[nodiscard]] const past_attempts* refused(slot which);
  void on(const transaction_ended& ended, turn& t);
  /// The next actor is to forget the parked lanes.
  void repeat_parked() { carried_.repeats_parked = true; }
  /// Outputs that were saved with the state cannot be written, for this reason.
  void note_delay(std::string why) { carried_.why = std::move(why); }

  /// Notices what `pending` has made durable; with `thorough`, also records that had no effects. Returns whether the
  /// partition must rewind now, which it does once.
  [[nodiscard]] bool advance(pending_effects& pending, bool thorough, turn& t);
  /// For the next actor.
  [[nodiscard]] carryover carry_over(evidence known) const;

  [[nodiscard]] bool is_under_way() const { return is_under_way_; }
  /// Whether nothing may start yet, after a rewind that this partition has caused.
  [[nodiscard]] bool backs_off(time_point now) const { return now < not_before_; }
  [[nodiscard]] time_point next_wake() const { return not_before_ == time_point{} ? never : not_before_; }
  /// Whether it may fail a transaction again, and so needs one of its own.
  [[nodiscard]] bool is_suspected() const { return carried_.suspected; }
  /// Whether it has rewound, and has not got past that point since.
  [[nodiscard]] bool is_behind() const { return carried_.setbacks > 0; }
  /// Why it waits, or empty.
  [[nodiscard]] const std::string& problem() const { return carried_.why; }

 private:
  void get_past(const progress& durable);

  partition_context& own_;
  carryover carried_;
  bool is_under_way_ = false;
  time_point not_before_{};
};

}  // namespace troupe::core
