// Whether a partition is too fast to be fetched together with idle ones.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

#include "core/base/time.hpp"

namespace troupe::core {

/// librdkafka has one fetch out with each broker, and leaves out a partition whose prefetch is full. If the others are
/// idle, the broker holds that fetch for all of `fetch.wait.max.ms`, and a fast partition runs dry meanwhile. Such a
/// partition is fetched apart, by a second client, until it has calmed down.
class pace_watch {
 public:
  /// The time between reviews, if a broker holds a fetch for so long.
  static constexpr duration period_for(duration wait) {
    return std::max<duration>(4 * wait, std::chrono::milliseconds{200});
  }
  /// A partition that is given this much in a period is fast.
  static constexpr std::int64_t fast_bytes = 2 << 20;
  /// Each move delays the partition a little, so a fast one stays apart for this long.
  static constexpr std::chrono::minutes calm_to_return{1};

  /// The partition was given records that cost this.
  void delivered(std::int64_t bytes) { bytes_ += bytes; }

  /// Ends a period in which the brokers held so many of the first client's fetches. Returns whether it is to be apart.
  [[nodiscard]] bool review(int held_fetches, time_point now) {
    const bool is_fast = std::exchange(bytes_, 0) >= fast_bytes;
    // One is usual at the end of a backlog.
    if (is_fast && (held_fetches > 1 || now < apart_until_)) apart_until_ = now + calm_to_return;
    return now < apart_until_;
  }

 private:
  std::int64_t bytes_ = 0;
  time_point apart_until_{};
};

}  // namespace troupe::core
