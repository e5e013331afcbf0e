// How much one fetch may ask for.
#pragma once

#include <cstdint>

#include "core/base/time.hpp"

namespace troupe::core {

/// The brokers count a fetch in compressed bytes, and librdkafka unpacks all of it at once, perhaps to a thousand times
/// that. So fetches begin small, and then follow what they are seen to unpack to.
class fetch_sizer {
 public:
  /// What has been fetched since the last look.
  struct traffic {
    std::int64_t wire_bytes = 0;
    std::int64_t full_responses = 0;  ///< With at least half of what a partition may give.
    std::int64_t unpacked_bytes = 0;  ///< What the records take in memory.

    traffic& operator+=(const traffic& more) {
      wire_bytes += more.wire_bytes;
      full_responses += more.full_responses;
      unpacked_bytes += more.unpacked_bytes;
      return *this;
    }
  };

  /// `largest` is what the settings let a partition give to one fetch, and `room` what that may unpack to.
  fetch_sizer(std::int64_t largest, std::int64_t room);

  /// The settings' sizes are divided by this.
  [[nodiscard]] std::int64_t divisor() const { return divisor_; }
  /// `latest` was fetched with that divisor.
  void observe(const traffic& latest, time_point now);

 private:
  [[nodiscard]] std::int64_t divisor_for(double expansion) const;

  std::int64_t largest_;
  std::int64_t room_;
  std::int64_t divisor_ = 1;
  traffic seen_;
  time_point may_grow_at_{};
};

}  // namespace troupe::core
