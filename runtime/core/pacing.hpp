// When a route may start a call, and with how many records.
#pragma once

#include <cstddef>
#include <cstdint>
#include <troupe/options.hpp>

#include "core/attempt.hpp"
#include "core/time.hpp"

namespace troupe::core {

/// Sizes hand-offs to about a millisecond of work, by how long the last one took.
class handoff_sizer {
 public:
  explicit handoff_sizer(std::size_t largest) : largest_{largest} {}

  [[nodiscard]] std::size_t size() const { return size_; }
  void observe(std::size_t records, duration took);

 private:
  std::size_t largest_;
  std::size_t size_ = 1;
};

/// The one gate before every call: the lease, and the route's backoff after `unavailable`.
class admission {
 public:
  /// Tells apart calls that began before and after a backoff.
  enum class era : std::uint64_t {};

  explicit admission(const route_options& route) : route_{route} {}

  [[nodiscard]] bool admits(time_point now) const { return lease_held_ && now >= closed_until_; }
  /// When `admits` turns true by itself.
  [[nodiscard]] time_point opens_at() const { return lease_held_ ? closed_until_ : never; }
  /// While the dependency is down, single records probe it, one in each backoff.
  [[nodiscard]] bool probing() const { return outages_ > 0; }

  void set_lease(bool held) { lease_held_ = held; }
  [[nodiscard]] era begin_call(time_point now, std::uint64_t chance);
  /// `last` is what the call said of its last record.
  void end_call(era began, verdict last, time_point now, std::uint64_t chance);

 private:
  void back_off(time_point now, std::uint64_t chance);

  const route_options& route_;
  bool lease_held_ = true;
  int outages_ = 0;
  time_point closed_until_{};
  std::uint64_t era_ = 0;
};

}  // namespace troupe::core
