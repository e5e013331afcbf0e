// The time, as observers need it.
#pragma once

#include <chrono>
#include <troupe/record.hpp>

#include "core/base/time.hpp"

namespace troupe::observe {

/// One instant on both clocks.
struct moment {
  core::time_point steady;
  timestamp wall;

  /// On the real clocks.
  static moment now() {
    return {std::chrono::steady_clock::now(),
            std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now())};
  }
};

}  // namespace troupe::observe
