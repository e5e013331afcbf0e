// How a partition takes turns with the retry partitions that share its state or its handler.
#pragma once

#include <cstdint>
#include <deque>
#include <set>

#include "actors/partition/messages.hpp"

namespace troupe::core {

/// What a partition is doing, as far as the lock cares.
struct lock_activity {
  bool has_work;  ///< It would start a record, but for the lock.
  bool is_running;
  bool has_writes;  ///< The store lacks some of its state, which an abort could still undo.
};

/// The source partition's side. It has the lock except while it lends it. The lock changes hands only with no call
/// running and all state stored, so a lane never runs twice at once and neither side sees what the other may undo.
class lock_owner {
 public:
  void on(lock_wanted request, turn& t);
  void on(lock_returned /*unused*/, turn& t);
  /// A retry partition has exited. Returns whether it had the lock.
  [[nodiscard]] bool forget(partition_address borrower);
  void advance(const lock_activity& now, turn& t);

  [[nodiscard]] bool lets_start(time_point now) const { return !holder_ && (line_.empty() || now < own_until_); }
  [[nodiscard]] bool is_wanted() const { return !line_.empty(); }
  [[nodiscard]] bool is_lent() const { return static_cast<bool>(holder_); }

 private:
  std::set<partition_address> watched_;
  std::deque<partition_address> line_;
  partition_address holder_;
  time_point own_until_{};  // If it has work.
  time_point lent_at_{};
  time_point writes_awaited_since_ = never;
};

/// A retry partition's side.
class lock_borrower {
 public:
  explicit lock_borrower(partition_address owner) : owner_{owner} {}

  /// Call it when a handler is free, so that the source never stops for a replay that is paused.
  void ask(turn& t);
  void on(lock_granted /*unused*/, turn& t);
  /// Records have started.
  void note_start(time_point now);
  void advance(const lock_activity& now, turn& t);

  [[nodiscard]] bool lets_start(time_point now) const { return phase_ == phase::holding && now < until_; }
  /// Whether a free handler would be of use: to start records, or to `ask`.
  [[nodiscard]] bool wants_handler(time_point now) const { return phase_ == phase::idle || lets_start(now); }
  [[nodiscard]] partition_address owner() const { return owner_; }

 private:
  enum class phase : std::uint8_t { idle, asking, holding };

  partition_address owner_;
  phase phase_ = phase::idle;
  time_point until_{};
};

}  // namespace troupe::core
