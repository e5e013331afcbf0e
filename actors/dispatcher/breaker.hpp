// A route's circuit breaker.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <troupe/options.hpp>
#include <troupe/snapshot.hpp>

#include "core/actor/actor.hpp"
#include "core/attempt/record_result.hpp"

namespace troupe::core {

/// Decides whether to call at all. During an outage it lets through only single probes.
class breaker {
 public:
  /// Tells apart calls that began before and after it last opened or closed.
  enum class era : std::uint64_t {};

  /// A change that is worth a line in the log.
  struct change {
    std::optional<failure> opened_for;  ///< Nothing if it has closed.
  };

  explicit breaker(const route_options& route) : route_{route} {}

  /// When the next call may start.
  [[nodiscard]] time_point admits_at() const { return std::max(next_probe_, held_until_); }
  [[nodiscard]] bool closed() const { return !outage_; }
  /// Whether it has been closed ever since a call began.
  [[nodiscard]] bool stayed_closed(era began) const { return !outage_ && began == era_; }
  [[nodiscard]] breaker_state state(time_point now) const;

  [[nodiscard]] era begin_call(time_point now, std::uint64_t chance);
  void hear_success(era began) {
    ++samples_;
    if (outage_) [[unlikely]] {
      hear_good_probe(began);
    }
  }
  /// A record's failure that needs no proof, or a call that ended with no result.
  void hear_answer(era began, const record_result& record, turn& t);
  /// A failure that is not proven to be the record's fault. Returns whether an outage explains it.
  [[nodiscard]] bool hear_unproven(era began, const record_result& record, turn& t);
  /// What the route depends on has asked for no call before this.
  [[nodiscard]] time_point held_until() const { return held_until_; }
  void hold_until(time_point time) { held_until_ = time; }
  /// An operator knows that there is no outage.
  void reset();
  /// Gives each change once.
  [[nodiscard]] std::optional<change> take_change();

 private:
  struct outage {
    int probes = 0;
    int good_probes = 0;
    bool probe_is_out = false;
    bool is_guessed = false;  // The last failure was not an `unavailable`.
  };

  // Returns whether the call was a probe.
  bool end_call(era began);
  void hear_good_probe(era began);
  void hear_unavailable(era began, const record_result& record, turn& t);
  void fail_probe(turn& t);
  void open(const failure& why, turn& t);
  void back_off(const outage& during, time_point now, std::uint64_t chance);
  [[nodiscard]] std::size_t recent_throws();

  const route_options& route_;
  std::optional<outage> outage_;
  era era_{};
  time_point next_probe_{};
  time_point held_until_{};  // As the dependency asked.

  std::uint64_t samples_ = 0;         // Successes, and records' first failures that were unproven.
  std::deque<std::uint64_t> throws_;  // The numbers of the latter.
  std::deque<change> changes_;
};

}  // namespace troupe::core
