// Whether a route may start a call, and with how many records.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <troupe/snapshot.hpp>

#include "actors/dispatcher/breaker.hpp"
#include "actors/dispatcher/token_bucket.hpp"
#include "core/plan/plan.hpp"

namespace troupe::core {

/// The one gate before every call: the lease, pauses, the dead-letter cap, the breaker, the rate limit and `in_flight`.
/// It is shut until it has the route's controls.
class admission {
 public:
  explicit admission(const route_plan& route) : route_{route}, breaker_{route.options()} {}

  void set_lease(bool held) { lease_held_ = held; }
  void obey(route_controls controls, turn& t);

  /// Whether records of `source` that were reserved may start.
  [[nodiscard]] bool admits(const topic_partition& source, time_point now) const;
  [[nodiscard]] bool is_paused(const topic_partition& source) const;
  /// When `reserve` may be asked, unless something else happens first.
  [[nodiscard]] time_point opens_at() const;

  /// Sets aside the right to start up to `most` records, and returns how many.
  [[nodiscard]] std::size_t reserve(std::size_t most, time_point now);
  /// So many of those did not start.
  void give_back(std::size_t count);
  /// One that was started has ended.
  void complete() { --reserved_in_flight_; }
  /// A record and a handler are ready, and the gate is not open.
  void note_wait(time_point now) { rate_waits_ += obstacle(now) == wait_cause::rate_limit ? 1U : 0U; }

  /// Counts a dead letter that is about to be written. False if the cap forbids it, and the route is then halted.
  [[nodiscard]] bool allow_dead_letter(turn& t);

  [[nodiscard]] breaker& circuit() { return breaker_; }
  [[nodiscard]] const breaker& circuit() const { return breaker_; }
  /// Logs what the breaker has done since the last call. Returns whether `describe` has something new.
  [[nodiscard]] bool tell_changes(turn& t);
  /// The controls and the breaker, and which part of the gate is shut, if any.
  [[nodiscard]] route_published describe(time_point now) const;

 private:
  [[nodiscard]] bool shut() const { return !lease_held_ || !controls_ || controls_->paused || halted_; }
  [[nodiscard]] wait_cause obstacle(time_point now) const;
  [[nodiscard]] bool limits_in_flight() const { return route_.kind() == detail::call_kind::async; }
  [[nodiscard]] std::size_t most_in_flight() const { return static_cast<std::size_t>(route_.options().in_flight); }

  const route_plan& route_;
  bool lease_held_ = true;
  std::optional<route_controls> controls_;
  breaker breaker_;
  token_bucket tokens_;
  std::size_t reserved_in_flight_ = 0;
  std::uint64_t started_ = 0;
  std::uint64_t rate_waits_ = 0;
  std::deque<time_point> dead_letters_;
  bool halted_ = false;
  std::optional<breaker_state> published_;  // Nothing if the snapshot is out of date.
};

}  // namespace troupe::core
