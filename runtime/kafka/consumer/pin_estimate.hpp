// What a partition's prefetched records keep alive besides themselves.
#pragma once

#include <algorithm>
#include <cstdint>

namespace troupe::core {

/// One queued record pins the whole fetch response that it came in, with every other partition's records. So a queue
/// that grows is charged with all that was fetched meanwhile, and is relieved in proportion as it is drained.
class pin_estimate {
 public:
  /// Records have left the queue.
  void taken(std::int64_t records) {
    const std::int64_t left = std::max<std::int64_t>(0, queued_ - records);
    pinned_ = left == 0 ? 0 : pinned_ / queued_ * left;
    queued_ = left;
  }

  /// The estimate, now that the queue has `queued` records.
  [[nodiscard]] std::int64_t pinned_bytes(std::int64_t queued, std::int64_t fetched_meanwhile) {
    if (queued < queued_) taken(queued_ - queued);
    if (queued > queued_) pinned_ += fetched_meanwhile;
    queued_ = queued;
    return pinned_;
  }

 private:
  std::int64_t queued_ = 0;
  std::int64_t pinned_ = 0;
};

}  // namespace troupe::core
