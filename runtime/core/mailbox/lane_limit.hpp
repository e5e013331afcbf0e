// A rate limit for each lane.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <troupe/options.hpp>

#include "core/base/time.hpp"

namespace troupe::core {

/// A token bucket for each lane, kept as the time when it will be full again. A full one takes no memory.
class lane_limit {
 public:
  /// `rate.per_second` is above 0.
  explicit lane_limit(const rate_limit& rate);

  /// Takes a token, or else returns when there will be one.
  [[nodiscard]] std::optional<time_point> take(std::uint64_t lane, time_point now);
  /// The record did not start after all.
  void give_back(std::uint64_t lane);

 private:
  duration interval_;
  duration burst_time_;  // For refilling an empty bucket.
  absl::flat_hash_map<std::uint64_t, time_point> full_at_;
  std::size_t sweep_at_ = 0;
};

}  // namespace troupe::core
