// When a value or an entity expires.
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <troupe/record.hpp>

namespace troupe::core {

/// The time of expiry for something that is used `now`, and that was to expire at `before`. It is set a little late,
/// so that it seldom has to move.
inline timestamp renewed_expiry(std::optional<timestamp> before, timestamp now, std::chrono::milliseconds lifetime) {
  const auto slack = std::min<std::chrono::milliseconds>(lifetime / 16, std::chrono::minutes{1});
  const timestamp earliest = now + lifetime;
  return before && *before >= earliest && *before <= earliest + slack ? *before : earliest + slack;
}

}  // namespace troupe::core
