// A route's rate limit.
#pragma once

#include <cstddef>
#include <troupe/options.hpp>

#include "core/base/time.hpp"

namespace troupe::core {

/// One token is one record. It starts full.
class token_bucket {
 public:
  /// Keeps the tokens that fit the new burst.
  void set(const rate_limit& rate, time_point now);

  /// When a hand-off is worth making: of `wanted` records, if a batch is waiting for so many.
  [[nodiscard]] time_point ready_at(std::size_t wanted) const;
  /// Takes up to `most`, and returns how many.
  [[nodiscard]] std::size_t take(std::size_t most, time_point now);
  void give_back(std::size_t count);

 private:
  [[nodiscard]] bool limited() const { return per_second_ > 0; }
  void refill(time_point now);

  double per_second_ = 0;
  double burst_ = 0;
  double tokens_ = 0;
  time_point filled_at_{};
};

}  // namespace troupe::core
