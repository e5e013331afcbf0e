// What a rewind must not forget about a record.
#pragma once

#include <optional>

#include "core/time.hpp"

namespace troupe::core {

/// How many attempts it has used, and when its next is due.
struct past_attempts {
  int used = 0;
  std::optional<time_point> due{};
};

}  // namespace troupe::core
