// A route's circuit breaker.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <troupe/options.hpp>
#include <troupe/snapshot.hpp>

#include "core/protocol.hpp"

namespace troupe::core {

/// Tells an outage from bad records. During one it lets through only single probes, and what they throw is excused.
class breaker {
 public:
  /// Tells apart calls that began before and after it last opened or closed.
  enum class era : std::uint64_t {};

  /// A change that is worth a line in the log.
  struct news {
    enum class kind : std::uint8_t { opened, closed, lost_patience };
    kind what;
    failure why{};
  };

  explicit breaker(const route_options& route) : route_{route} {}

  /// When the next call may start.
  [[nodiscard]] time_point admits_at() const { return std::max(next_probe_, held_until_); }
  [[nodiscard]] bool closed() const { return !outage_; }
  [[nodiscard]] breaker_state state(time_point now) const;

  [[nodiscard]] era begin_call(time_point now, std::uint64_t chance);
  /// Learns from one record's result. Turns a failure that the outage explains into a wait, which uses no attempt.
  void hear(era began, record_result& record, turn& t) {
    if (!record.result && !outage_ && armed_) [[likely]] {
      ++samples_;
      return;
    }
    weigh(began, record, t);
  }
  /// Gives each change once.
  [[nodiscard]] std::optional<news> take_news();

 private:
  struct outage {
    int probes = 0;
    int good_probes = 0;
    bool probe_is_out = false;
    time_point throwing_since = never;  // With no `unavailable` since.
  };

  void weigh(era began, record_result& record, turn& t);
  void hear_success(bool is_probe);
  void hear_unavailable(era began, const record_result& record, turn& t);
  [[nodiscard]] bool excuses_throw(era began, const record_result& record, turn& t);
  void fail_probe(const record_result& record, turn& t);
  void open(const failure& why, turn& t);
  void close(news why);
  void back_off(const outage& during, time_point now, std::uint64_t chance);
  [[nodiscard]] std::size_t recent_throws();

  const route_options& route_;
  std::optional<outage> outage_;
  era era_{};
  time_point next_probe_{};
  time_point held_until_{};  // As the dependency asked.

  std::uint64_t samples_ = 0;         // Successes, and first attempts that threw.
  std::deque<std::uint64_t> throws_;  // The numbers of the latter.
  bool armed_ = true;                 // False while a flood of bad records lasts.
  std::uint64_t disarmed_at_ = 0;
  std::deque<news> news_;
};

}  // namespace troupe::core
