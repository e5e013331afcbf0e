// The lag of several partitions together.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "command/lag/survey.hpp"

namespace troupe::lag {

/// Never takes a lag that is unknown for 0.
class total {
 public:
  /// Counts one partition.
  void add(const standing& each);

  /// The sum of the lags that are known; nothing if none is.
  [[nodiscard]] std::optional<std::int64_t> known_lag() const { return known_; }
  /// The same, but nothing if that leaves out a partition that may hold records.
  [[nodiscard]] std::optional<std::int64_t> lag() const { return doubtful_ == 0 ? known_ : std::nullopt; }
  /// Such as `lag 4 in 3 partitions`.
  [[nodiscard]] std::string text() const;

 private:
  std::optional<std::int64_t> known_;
  std::int64_t partitions_ = 0;
  std::int64_t parked_ = 0;
  std::int64_t doubtful_ = 0;
};

}  // namespace troupe::lag
