// The line that shows how far a run to the topics' ends has come.
#pragma once

#include <cstdint>
#include <string>

#include "core/base/time.hpp"

namespace troupe::observe {

/// In offsets, of the whole group.
struct run_progress {
  std::int64_t total = 0;
  std::int64_t done = 0;
  std::int64_t parked = 0;     ///< Of the rest.
  std::int64_t following = 0;  ///< Beyond the total, in retry topics and mailboxes.
};

/// Such as `[#####---------------]  25%  250 of 1000, about 30s left`. The run has lasted for `time`.
std::string progress_bar(const run_progress& now, core::duration time);

}  // namespace troupe::observe
