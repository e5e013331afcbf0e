// Time as the core sees it: always an argument, never read from a clock.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <troupe/supervision.hpp>

namespace troupe::core {

using time_point = std::chrono::steady_clock::time_point;
using duration = std::chrono::steady_clock::duration;

/// The time of day, which can jump. It is for due times that pass between processes.
using wall_time = std::chrono::system_clock::time_point;

/// Later than every deadline.
inline constexpr time_point never = time_point::max();

/// `now + wait`, for waits that users give: a negative one is none, and a huge one does not overflow.
time_point later(time_point now, std::chrono::milliseconds wait);

/// The wait after the `failures`th failure in a row. `chance` is any random number.
std::chrono::milliseconds backoff_after(int failures, const backoff& policy, std::uint64_t chance);

/// Such as `250ms` or `1m30s`.
std::string readable(duration span);

}  // namespace troupe::core
